package authzen

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// evaluation is one question. A member that is absent is nil.
type evaluation struct {
	Subject  *entity  `json:"subject"`
	Action   *action  `json:"action"`
	Resource *entity  `json:"resource"`
	Context  *setting `json:"context"`
}

type entity struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

type action struct {
	Name string `json:"name"`
}

// setting is what Remit reads of a question's context.
type setting struct {
	// Session is copied to the log. The context is free-form, so one that is no string is ignored.
	Session lenientString `json:"session"`
}

// answer is the response to one evaluation.
type answer struct {
	Decision bool        `json:"decision"`
	Context  explanation `json:"context"`
}

type explanation struct {
	// ID names the decision in the audit log.
	ID      string   `json:"id,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Denials []denial `json:"denials,omitempty"`
	Error   *failure `json:"error,omitempty"`
}

type denial struct {
	Denied string `json:"denied"`
	Reason string `json:"reason"`
	Fix    string `json:"fix,omitempty"`
}

type failure struct {
	Status  int    `json:"status"`
	Message string `json:"message"`
}

func (e evaluation) withDefaults(defaults evaluation) evaluation {
	return evaluation{
		cmp.Or(e.Subject, defaults.Subject), cmp.Or(e.Action, defaults.Action),
		cmp.Or(e.Resource, defaults.Resource), cmp.Or(e.Context, defaults.Context),
	}
}

// validate fails if a required member is missing.
func (e evaluation) validate() error {
	switch {
	case e.Subject == nil || e.Subject.Type == "" || e.Subject.ID == "":
		return errors.New(`a subject is required, with a type and an id: {"type": "agent", "id": "dev"}`)
	case e.Action == nil || e.Action.Name == "":
		return errors.New(`an action is required, with a name: {"name": "use"}`)
	case e.Resource == nil || e.Resource.Type == "" || e.Resource.ID == "":
		return errors.New(`a resource is required, with a type and an id: {"type": "tool", "id": "Bash"}`)
	}
	return nil
}

// request turns an evaluation into a question for the governor. Modes say what
// a client does with an answer, so they play no part here.
func (e evaluation) request() (governor.Request, error) {
	if err := e.validate(); err != nil {
		return governor.Request{}, err
	}
	if e.Subject.Type != string(rebac.Agent) {
		return governor.Request{}, fmt.Errorf("the subject's type is %q: only an agent can be decided for", e.Subject.Type)
	}
	request := governor.Request{Point: audit.API, Agent: e.Subject.ID, Getenv: os.Getenv, AsIfEnforcing: true}
	if e.Context != nil {
		request.Session = string(e.Context.Session)
	}
	need, err := e.need()
	request.Needs = []policy.Need{need}
	request.Input.Query = e.Action.Name + " " + e.Resource.Type + ":" + e.Resource.ID
	return request, err
}

func (e evaluation) need() (policy.Need, error) {
	kind, id := rawx.Kind(e.Resource.Type), e.Resource.ID
	if kind != rawx.Host && kind != rawx.Path && kind != rawx.Endpoint {
		return e.relationNeed()
	}
	required, err := rawx.ParseCapabilities(strings.Split(e.Action.Name, ",")...)
	switch {
	case err != nil:
		return nil, err
	case kind == rawx.Endpoint:
		return policy.Access(required, rawx.Resource{Kind: kind, Name: id}), nil
	case kind == rawx.Path && !filepath.IsAbs(id):
		return nil, fmt.Errorf("the path %q is not absolute", id)
	case kind == rawx.Path:
		return governor.NeedOnPath(required, "/", id), nil
	case strings.Contains(id, "://"):
		return governor.NeedOnURL(required, id), nil
	default:
		host, err := rawx.ParseHost(id)
		return policy.Access(required, host), err
	}
}

func (e evaluation) relationNeed() (policy.Need, error) {
	if strings.Contains(e.Resource.Type, ":") {
		return nil, fmt.Errorf("the resource's type %q holds a colon", e.Resource.Type)
	}
	permission, err := rebac.ParsePermission(e.Action.Name, e.Resource.Type+":"+e.Resource.ID)
	return policy.Relation(permission), err
}

func answerTo(ruling governor.Ruling) answer {
	reply := answer{Decision: ruling.Verdict == policy.Allow, Context: explanation{ID: ruling.ID}}
	for _, objection := range ruling.Objections {
		reply.Context.Reason = cmp.Or(reply.Context.Reason, objection.Message)
		reply.Context.Denials = append(reply.Context.Denials, denial{objection.Denied, objection.Reason, objection.Fix})
	}
	return reply
}

// refusal answers an evaluation that could not be put to the policy.
func refusal(err error) answer {
	return answer{Context: explanation{Error: &failure{http.StatusBadRequest, err.Error()}}}
}

// lenientString is empty if its JSON value is of another type.
type lenientString string

func (s *lenientString) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}
