package governor

import (
	"cmp"
	"os"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Request is one question to the governor.
type Request struct {
	Point audit.Point
	Agent string
	// Subagent is the type of the agent's delegate that makes the call, if one does.
	Subagent string
	Session  string
	// Getenv reads the environment that the call runs in. A request with a call or a path must have one.
	Getenv func(name string) string
	// Scope says which session is the agent's own. If nil, the environment does.
	Scope *rebac.Caller
	// Calls holds several when one call of a client's touches several files or URLs.
	Calls []analysis.Call
	// Needs are required besides those of Calls.
	Needs []policy.Need
	// Tool and Input describe, for the log, a request that has no Calls.
	Tool  string
	Input analysis.Input
	// Approved is what a person has said yes to.
	Approved policy.Approval
	// Opened are the paths that the call would get by a yes. The patterns for secret files hold in the folders among them, as in a granted one.
	Opened []policy.ApprovedPath
	// Model is [policy.Circumstances.Model].
	Model policy.Model
	// OwnMemory are the patterns of the client's memory files, in the home. It loads them by itself, so no one is asked before they are read.
	OwnMemory []string
	// CanPrompt is set when the enforcement point has a way to ask the person.
	CanPrompt bool
	// StopsAtPrompt is set when a call that needs a yes is not held for one. It is logged as denied, which a one-time approval can answer.
	StopsAtPrompt bool
	// HearsOfYes is set when it will learn of their answer, so that a yes can last.
	HearsOfYes bool
	// CanRewrite is set when it can have a narrower search run in place of the call's.
	CanRewrite bool
	// CanConfine is set when the enforcement point can have the call run in the sandbox.
	CanConfine bool
	// Offer says what stands in the way of that, and what else could hold the call.
	Offer policy.Offer
	// ClientHolds, if set, works out [policy.Offer.ClientHolds], which takes the policy's paths.
	ClientHolds func(*policy.Policy) bool
	// Confined is set when the call is in the sandbox whatever the policy says.
	Confined bool
	// Unconfined is set for a program that the sandbox is about to run outside.
	Unconfined bool
	// AsIfEnforcing sets the agent's mode aside, for questions that no client stands behind.
	AsIfEnforcing bool
	// IsAfterTheFact is set for a refusal that has happened already, which no one-time approval can answer.
	IsAfterTheFact bool
	// LogsAtStart is set if a permitted call is to be logged by whoever starts it: see [Ruling.Pending].
	LogsAtStart bool
	// MayLog, if set, is asked once before the request is logged. If it says no, the
	// enforcement point has given up on the call: nothing is logged and no approval is spent.
	MayLog func() bool

	// home is that of the governor which is asked.
	home string
	// isPast is set for a call from the log, which is decided without its session's approvals.
	isPast bool
	// hadCalls is set for one of those that had Calls, of which the log keeps only the needs.
	hadCalls bool
	// shown is [policy.Circumstances.Shown].
	shown rawx.Scope
}

func (r Request) isAbandoned() bool { return r.MayLog != nil && !r.MayLog() }

// isFromClient reports whether the call is a client's, and so meets the agent's mode.
func (r Request) isFromClient() bool {
	return r.Point == audit.Hook || r.Point == audit.Gateway || r.Point == audit.Sandbox
}

// RequestOf returns how a logged call was put to the governor, but for its needs.
func RequestOf(call *audit.Entry) Request {
	request := Request{
		Point: call.Point, Agent: call.Agent, Subagent: call.Subagent, Session: call.Session, Getenv: os.Getenv, isPast: true,
		CanConfine: call.Sandbox != "" || call.Point == audit.Hook && call.Tool == "Bash", Confined: call.Point == audit.Sandbox,
	}
	if call.Point == audit.Sandbox && call.Sandbox == policy.Unconfined {
		request.Confined, request.Unconfined = false, true
	}
	if call.Sandbox == policy.ByClient || call.Sandbox == policy.Unsandboxed {
		request.Offer = policy.Offer{Unsupported: true, ClientHolds: call.Sandbox == policy.ByClient}
	}
	if len(call.Objections) > 0 {
		request.Opened = openedBy(call.Needs.Decode(), call.Objections, nil)
	}
	request.hadCalls = call.Tool != "" && (call.Point == audit.Hook || call.Point == audit.Library || call.Point == audit.API)
	meetsMode := request.isFromClient() || request.hadCalls
	request.CanPrompt, request.AsIfEnforcing = meetsMode, !meetsMode
	return request
}

// CallNeeds derives the needs of the request's calls. The policy lends only its descriptions of programs and tools.
func (r Request) CallNeeds(p *policy.Outline, projects []string) (needs []policy.Need) {
	caller := CallerFromEnv(r.getenv, r.Agent, r.Session)
	if r.Scope != nil {
		caller = *r.Scope
	}
	for _, call := range r.Calls {
		needs = append(needs, p.NeedsByEach(func(described policy.Descriptions) []policy.Need {
			return analysis.Needs(call, analysis.Environment{Getenv: r.Getenv, Projects: projects, Caller: caller, Descriptions: described, LetsOut: p.LetsOut})
		})...)
	}
	return needs
}

// Circumstances returns what the policy is to know of the request, besides its needs.
func (r Request) Circumstances(p *policy.Outline, needs []policy.Need) policy.Circumstances {
	isToolCall := len(r.Calls) > 0 || r.hadCalls
	circumstances := policy.Circumstances{CanPrompt: r.CanPrompt, AsIfEnforcing: r.AsIfEnforcing, Approved: r.Approved, Offer: r.Offer, JudgesText: isToolCall, Shown: r.shown, Model: r.Model}
	switch {
	case r.Confined:
		circumstances.Confinement = policy.InSandbox()
	case r.Unconfined:
		circumstances.Confinement.Sandbox = policy.Unconfined
	case r.CanConfine:
		circumstances.Confinement = p.Confine(needs, circumstances)
	}
	circumstances.Unbrokered = (r.isFromClient() || isToolCall) && (circumstances.Confinement.Sandbox != policy.Confined || r.Offer.Unbrokered)
	return circumstances
}

func (r Request) getenv(name string) string {
	if r.Getenv == nil {
		return ""
	}
	return r.Getenv(name)
}

// entry returns what is logged of a request and its ruling. Of several calls, the first stands for all.
func (r Request) entry(ruling Ruling) *audit.Entry {
	entry := &audit.Entry{
		Point: r.Point, Agent: r.Agent, Subagent: r.Subagent, Session: r.Session, Tool: r.Tool, Input: r.Input,
		Needs: audit.EncodeNeeds(r.Model.AsLogged(ruling.Needs)...), Decision: ruling.Decision, Sandbox: ruling.Sandbox, Trigger: r.getenv("REMIT_TRIGGER"), Approval: ruling.Approval,
	}
	if r.StopsAtPrompt && entry.Verdict == policy.Prompt {
		entry.Verdict = policy.Deny
	}
	entry.IsPastApproval = ruling.takesNoApproval && !ruling.Verdict.Passes()
	if len(r.Calls) > 0 {
		call := r.Calls[0]
		entry.Tool, entry.Dir = call.Tool, call.Dir
		entry.Input = cmp.Or(ruling.Rewritten, &call.Input).WithoutContents()
	}
	return entry
}

// CallerFromEnv returns the agent in its session. A host application names the
// session in the environment; failing that, the client's own id for it is its key.
func CallerFromEnv(getenv func(name string) string, agent, session string) rebac.Caller {
	return rebac.Caller{Agent: agent, SessionName: Identity(getenv, "SESSION_NAME"), SessionKey: cmp.Or(Identity(getenv, "SESSION_KEY"), session)}
}

// Identity returns the variable REMIT_name, or else RAVI_name.
func Identity(getenv func(name string) string, name string) string {
	return cmp.Or(getenv("REMIT_"+name), getenv("RAVI_"+name))
}
