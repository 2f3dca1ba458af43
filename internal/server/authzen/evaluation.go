package authzen

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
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
	Type       string     `json:"type"`
	ID         string     `json:"id"`
	Properties properties `json:"properties"`
}

// properties are free-form. Remit reads those of a resource.
type properties map[string]jsontext.Value

type action struct {
	Name       string     `json:"name"`
	Properties properties `json:"properties"`
}

// setting is what Remit reads of a question's context.
type setting struct {
	// Session and SessionKey name the agent's own session. The context is free-form, so one that is no string is ignored.
	Session    lenientString `json:"session"`
	SessionKey lenientString `json:"session_key"`
}

// answer is the response to one evaluation.
type answer struct {
	Decision bool        `json:"decision"`
	Context  explanation `json:"context"`
}

type explanation struct {
	Verdict policy.Verdict `json:"verdict"`
	// Approvable is set if a person's yes would do, and Deferred if a hook would leave the last word to the client's own rules.
	Approvable bool `json:"approvable,omitzero"`
	Deferred   bool `json:"deferred,omitzero"`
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

// request turns an evaluation into a question for the governor. Modes say
// what a client does with a tool call, so they play no part in any other question.
func (e evaluation) request() (governor.Request, error) {
	if err := e.validate(); err != nil {
		return governor.Request{}, err
	}
	if e.Subject.Type != string(rebac.Agent) {
		return governor.Request{}, fmt.Errorf("the subject's type is %q: only an agent can be decided for", e.Subject.Type)
	}
	caller := rebac.Caller{Agent: e.Subject.ID}
	if e.Context != nil {
		caller.SessionName, caller.SessionKey = string(e.Context.Session), string(e.Context.SessionKey)
	}
	request := governor.Request{
		Point: audit.API, Agent: caller.Agent, Scope: &caller, Session: cmp.Or(caller.SessionName, caller.SessionKey), Getenv: os.Getenv,
	}
	err := e.checkNoStrayArgument()
	switch {
	case err != nil:
	case e.isToolCall():
		request.CanPrompt, request.StopsAtPrompt = true, true
		request.Calls, request.Needs, err = toolCall(e.Resource.ID, e.Resource.Properties)
	default:
		request.AsIfEnforcing, request.Input.Query = true, e.Action.Name+" "+e.Resource.Type+":"+e.Resource.ID
		request.Needs, err = e.needs(caller)
	}
	return request, err
}

func answerTo(ruling governor.Ruling) answer {
	reply := answer{Decision: ruling.Verdict.Passes(), Context: explanation{
		Verdict: ruling.Verdict, Approvable: ruling.IsApprovable(), Deferred: ruling.Deferred, ID: ruling.ID,
	}}
	if i := slices.IndexFunc(ruling.Objections, func(o policy.Objection) bool { return o.Denied == string(policy.Unreadable) }); i >= 0 {
		reply.Context.Error = &failure{http.StatusBadRequest, ruling.Objections[i].Reason}
	}
	for _, objection := range ruling.Objections {
		reply.Context.Reason = cmp.Or(reply.Context.Reason, objection.Message)
		reply.Context.Denials = append(reply.Context.Denials, denial{objection.Denied, objection.Reason, objection.Fix})
	}
	return reply
}

// refusal answers an evaluation that could not be put to the policy.
func refusal(err error) answer {
	return answer{Context: explanation{Verdict: policy.Deny, Error: &failure{http.StatusBadRequest, err.Error()}}}
}

// lenientString is empty if its JSON value is of another type.
type lenientString string

func (s *lenientString) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}
