package governor

import (
	"cmp"
	"os"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rebac"
)

// Request is one question to the governor.
type Request struct {
	Point audit.Point
	Agent string
	// Subagent is the type of the agent's delegate that makes the call, if one does.
	Subagent string
	Session  string
	// Scope says which session is the agent's own. If nil, the environment does.
	Scope *rebac.Caller
	// Calls holds several when one call of a client's touches several files or URLs.
	Calls []analysis.Call
	// Needs are required besides those of Calls.
	Needs []policy.Need
	// Tool and Input describe, for the log, a request that has no Calls.
	Tool  string
	Input analysis.Input
	// CanPrompt is set when the enforcement point has a way to ask the person.
	CanPrompt bool
	// CanRewrite is set when it can have a narrower search run in place of the call's.
	CanRewrite bool
	// CanConfine is set when the enforcement point can have the call run in the sandbox.
	CanConfine bool
	// Confined is set when the call is in the sandbox whatever the policy says.
	Confined bool
	// AsIfEnforcing sets the agent's mode aside, for questions that no client stands behind.
	AsIfEnforcing bool
	// MayLog, if set, is asked once before the request is logged. If it says no, the
	// enforcement point has given up on the call: nothing is logged and no approval is spent.
	MayLog func() bool
}

func (r Request) isAbandoned() bool { return r.MayLog != nil && !r.MayLog() }

// IsFromClient reports whether the call is a client's, and so meets the agent's mode.
func (r Request) IsFromClient() bool {
	return r.Point == audit.Hook || r.Point == audit.Gateway || r.Point == audit.Sandbox
}

// NeedsUnder derives the needs of the request's calls. The policy lends only its folders and its descriptions of programs.
func (r Request) NeedsUnder(p *policy.Policy) (needs []policy.Need) {
	for _, call := range r.Calls {
		environment := r.environment(p)
		needs = append(needs, analysis.Needs(call, environment)...)
		if classes, differ := p.FleetToolClasses(); differ && strings.HasPrefix(call.Tool, "mcp__") {
			environment.ToolClasses = classes
			needs = append(needs, analysis.Needs(call, environment)...)
		}
	}
	return needs
}

func (r Request) environment(p *policy.Policy) analysis.Environment {
	caller := CallerFromEnv(r.Agent, r.Session)
	if r.Scope != nil {
		caller = *r.Scope
	}
	return analysis.Environment{Getenv: os.Getenv, Projects: p.Projects, Caller: caller, Programs: p.AgreedPrograms(), ToolClasses: p.ToolClasses}
}

// entry returns what is logged of a request and its ruling. Of several calls, the first stands for all.
func (r Request) entry(ruling Ruling) *audit.Entry {
	entry := &audit.Entry{
		Point: r.Point, Agent: r.Agent, Subagent: r.Subagent, Session: r.Session, Tool: r.Tool, Input: r.Input,
		Needs: ruling.Needs, Decision: ruling.Decision, Sandbox: ruling.Sandbox, Trigger: os.Getenv("REMIT_TRIGGER"), Approval: ruling.Approval,
	}
	if len(r.Calls) > 0 {
		call := r.Calls[0]
		entry.Tool, entry.Dir = call.Tool, call.Dir
		entry.Input = cmp.Or(ruling.Rewritten, &call.Input).WithoutContents()
	}
	return entry
}

// CallerFromEnv returns the agent in its session. A host application names the
// session in the environment; failing that, the client's own id for it is its key.
func CallerFromEnv(agent, session string) rebac.Caller {
	return rebac.Caller{Agent: agent, SessionName: Identity("SESSION_NAME"), SessionKey: cmp.Or(Identity("SESSION_KEY"), session)}
}

// Identity returns the variable REMIT_name, or else RAVI_name.
func Identity(name string) string { return cmp.Or(os.Getenv("REMIT_"+name), os.Getenv("RAVI_"+name)) }
