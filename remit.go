// Package remit lets a host application ask whether an agent may do something.
//
// A [Governor] decides by the policy that the remit command manages, and
// writes each decision to the same audit log. It sees a grant or a revoke on
// its next call, and needs no daemon.
//
// Every method fails closed: with an error comes a Decision that does not allow.
package remit

import (
	"errors"
	"fmt"
	"path/filepath"

	"example.com/remit/internal/audit"
	"example.com/remit/internal/directory"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Governor decides and logs for one home. It is safe for concurrent use.
type Governor struct {
	inner *governor.Governor
}

// Open returns the governor of a home, the folder that holds the store and the
// log. An empty home means the remit command's: $REMIT_HOME, or else remit/ in
// the XDG state folder.
func Open(home string) (*Governor, error) {
	var err error
	if home == "" {
		home, err = governor.DefaultHome()
	} else {
		home, err = filepath.Abs(home)
	}
	if err != nil {
		return nil, err
	}
	return &Governor{governor.Open(home)}, nil
}

// Close releases the store and the log.
func (g *Governor) Close() error { return g.inner.Close() }

// Caller is who asks: an [Agent] or the [Operator]. The zero Caller is neither, and is an error to use.
type Caller struct {
	scope      rebac.Caller
	isOperator bool
}

// Agent returns the agent with this id.
func Agent(id string) Caller { return Caller{scope: rebac.Caller{Agent: id}} }

// Operator returns the person in charge, who may do anything and is not logged.
func Operator() Caller { return Caller{isOperator: true} }

// InSession returns the caller at work in the session with this name and key. Either may be empty.
func (c Caller) InSession(name, key string) Caller {
	c.scope.SessionName, c.scope.SessionKey = name, key
	return c
}

// ErrNoAgent is returned for a Caller whose agent id is empty. A missing id is never taken for the operator.
var ErrNoAgent = errors.New("remit: the agent's id is empty")

// Decision is the answer to one question.
type Decision struct {
	Allowed bool
	// ID names the decision in the audit log.
	ID string
	// Denials lists every unmet need. In observe mode a tool call can have some and still be allowed.
	Denials []Denial
}

// Denial is one unmet need.
type Denial struct {
	// Denied is what was refused, such as "group:daemon" or "path:/app/.env".
	Denied string
	// Message has the form "Permission denied: agent:dev requires execute on group:daemon".
	Message string
	Reason  string
	// Fix is the narrowest command that would permit it. It is empty if none would.
	Fix string
}

// ToolCall is one use of a tool by an agent.
type ToolCall struct {
	// Tool is an SDK tool such as "Bash" or "Read", or "mcp__SERVER__TOOL".
	Tool string
	// Dir is the absolute working directory.
	Dir string
	// Command is the argument of Bash.
	Command string
	// Path is the file that a tool reads or writes, or the folder that Glob or Grep starts from.
	Path string
	// Glob is the pattern of Glob, or the filter of Grep.
	Glob string
	// URL is the argument of WebFetch.
	URL string
}

// UseTool decides a tool call as a client's hook would, in the agent's mode.
// There is no one to prompt, so what ask mode would prompt for is denied.
func (g *Governor) UseTool(caller Caller, call ToolCall) (Decision, error) {
	input := directory.Input{Command: call.Command, URL: call.URL}
	switch call.Tool {
	case "Glob":
		input.Path, input.Pattern = call.Path, call.Glob
	case "Grep":
		input.Path, input.Glob = call.Path, call.Glob
	default:
		input.FilePath = call.Path
	}
	return g.decide(caller, governor.Request{Calls: []directory.Call{{Tool: call.Tool, Input: input, Dir: call.Dir}}})
}

// Can decides whether the caller holds a relation.
func (g *Governor) Can(caller Caller, permission rebac.Permission) (Decision, error) {
	return g.require(caller, permission.String(), rebac.Requirement{permission})
}

// UsePath decides whether the caller has capabilities on the file that an absolute path leads to.
func (g *Governor) UsePath(caller Caller, path string, required rawx.Capabilities) (Decision, error) {
	if !filepath.IsAbs(path) {
		return Decision{}, fmt.Errorf("remit: the path %q is not absolute", path)
	}
	return g.ask(caller, directory.Input{Path: path}, governor.NeedOnPath(required, "/", path))
}

// UseURL decides whether the caller has capabilities on the host or file at a URL.
func (g *Governor) UseURL(caller Caller, url string, required rawx.Capabilities) (Decision, error) {
	return g.ask(caller, directory.Input{URL: url}, governor.NeedOnURL(required, url))
}

// UseEndpoint decides whether the caller has capabilities on an endpoint, such as "mcp:github".
func (g *Governor) UseEndpoint(caller Caller, name string, required rawx.Capabilities) (Decision, error) {
	return g.ask(caller, directory.Input{}, policy.Access(required, rawx.Resource{Kind: rawx.Endpoint, Name: name}))
}

// ask decides a direct question. Modes say what a client does with an answer, so they play no part here.
func (g *Governor) ask(caller Caller, input directory.Input, needs ...policy.Need) (Decision, error) {
	return g.decide(caller, governor.Request{Input: input, Needs: needs, AsIfEnforcing: true})
}

func (g *Governor) decide(caller Caller, request governor.Request) (Decision, error) {
	if caller.isOperator {
		return Decision{Allowed: true}, nil
	}
	if caller.scope.Agent == "" {
		return Decision{}, ErrNoAgent
	}
	request.Point, request.Agent, request.Scope = audit.Library, caller.scope.Agent, &caller.scope
	if request.Session = caller.scope.SessionName; request.Session == "" {
		request.Session = caller.scope.SessionKey
	}
	ruling, err := g.inner.Enforce(request)
	if err != nil {
		return Decision{}, fmt.Errorf("remit: %w", err)
	}
	decision := Decision{Allowed: ruling.Verdict.Passes(), ID: ruling.ID}
	for _, objection := range ruling.Objections {
		decision.Denials = append(decision.Denials, Denial{objection.Denied, objection.Message, objection.Reason, objection.Fix})
	}
	return decision, nil
}
