package governor

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/audit"
	"example.com/remit/internal/directory"
	"example.com/remit/internal/policy"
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
	// Scope says which session is the agent's own. If nil, the environment does.
	Scope *rebac.Caller
	// Calls holds several when one call of a client's touches several files or URLs.
	Calls []directory.Call
	// Needs are required besides those of Calls.
	Needs []policy.Need
	// Tool and Input describe, for the log, a request that has no Calls.
	Tool  string
	Input directory.Input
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
}

// Enforce decides a request and logs it. On an error the call must not run.
func (g *Governor) Enforce(request Request) (Ruling, error) {
	rulings, err := g.EnforceAll(request)
	if err != nil {
		return Ruling{}, err
	}
	return rulings[0], nil
}

// EnforceAll is Enforce for several requests, which it logs in one write.
func (g *Governor) EnforceAll(requests ...Request) ([]Ruling, error) {
	if len(requests) > 1 && g.policyFile == "" {
		view := *g
		view.records = g.cache.pinned()
		g = &view
	}
	rulings := make([]Ruling, len(requests))
	entries := make([]*audit.Entry, len(requests))
	for i, request := range requests {
		var err error
		if rulings[i], err = g.judge(request); err != nil {
			return nil, g.LogFailure(request, err)
		}
		rulings[i] = g.spendPass(request, rulings[i])
		entries[i] = request.entry(rulings[i])
	}
	if err := g.log.Append(entries...); err != nil {
		return nil, fmt.Errorf("the call cannot be logged: %w", err)
	}
	for i, entry := range entries {
		rulings[i].ID = entry.ID
	}
	return rulings, nil
}

// Check decides a request as if enforcing, and does not log it.
func (g *Governor) Check(request Request) (Ruling, error) {
	request.AsIfEnforcing = true
	return g.judge(request)
}

// LogFailure records a call that was blocked for want of a decision, and returns the cause.
func (g *Governor) LogFailure(request Request, cause error) error {
	needs := []policy.Need{policy.Refuse(cause)}
	decision := policy.Decide(&policy.Policy{Agent: request.Agent}, needs, policy.Circumstances{})
	// The call is blocked whether or not this is logged, and the first cause is the one to tell.
	_ = g.log.Append(request.entry(Ruling{Decision: decision, Needs: needs}))
	return cause
}

func (g *Governor) judge(request Request) (Ruling, error) {
	withPaths := len(request.Calls) > 0 ||
		slices.ContainsFunc(request.Needs, func(need policy.Need) bool { return need.Resource.Kind == rawx.Path })
	p, record, err := g.load(request.Agent, request.Subagent, withPaths)
	if err != nil {
		return Ruling{}, err
	}
	// Elsewhere an agent with no policy is simply one that holds nothing. A
	// client wired to one is set up wrongly, and its person should hear that.
	if !record.Known && request.isFromClient() {
		return Ruling{}, g.unknown(request.Agent)
	}
	ruling := narrow(p, request, Decide(p, request))
	// The API has no place to tell of drift, and looking for it reads the whole file.
	if ruling.Verdict != policy.Allow && request.Point != audit.API && g.policyFile == "" && len(record.Parts) > 0 {
		if own := record.Parts[0]; own.File != "" && hasDrifted(own.File, own.Digest) {
			ruling.DriftedFile = own.File
		}
	}
	return ruling, nil
}

func (r Request) isFromClient() bool {
	return r.Point == audit.Hook || r.Point == audit.Gateway || r.Point == audit.Sandbox
}

// Decide derives a request's needs, searches the trees among them and puts them to the policy.
func Decide(p *policy.Policy, request Request) Ruling {
	needs := request.NeedsUnder(p)
	sandbox := confinement(p, request, needs)
	circumstances := policy.Circumstances{
		Confined: sandbox == audit.Confined, CanPrompt: request.CanPrompt, AsIfEnforcing: request.AsIfEnforcing,
	}
	needs = searchTrees(p, append(needs, request.Needs...), circumstances)
	ruling := Ruling{Decision: policy.Decide(p, needs, circumstances), Needs: needs, Mode: p.Mode, Sandbox: sandbox}
	if request.CanConfine && circumstances.Confined {
		ruling.HeldBack = heldBack(p, needs)
	}
	return ruling
}

// NeedsUnder derives the needs of the request's calls. The policy lends only its folders and its descriptions of programs.
func (r Request) NeedsUnder(p *policy.Policy) (needs []policy.Need) {
	for _, call := range r.Calls {
		environment := r.environment(p)
		needs = append(needs, directory.Needs(call, environment)...)
		if classes, differ := p.FleetToolClasses(); differ && strings.HasPrefix(call.Tool, "mcp__") {
			environment.ToolClasses = classes
			needs = append(needs, directory.Needs(call, environment)...)
		}
	}
	return needs
}

func (r Request) environment(p *policy.Policy) directory.Environment {
	caller := CallerFromEnv(r.Agent, r.Session)
	if r.Scope != nil {
		caller = *r.Scope
	}
	return directory.Environment{Getenv: os.Getenv, Projects: p.Projects, Caller: caller, Programs: p.AgreedPrograms(), ToolClasses: p.ToolClasses}
}

// CallerFromEnv returns the agent in its session. A host application names the
// session in the environment; failing that, the client's own id for it is its key.
func CallerFromEnv(agent, session string) rebac.Caller {
	caller := rebac.Caller{Agent: agent, SessionName: Identity("SESSION_NAME"), SessionKey: Identity("SESSION_KEY")}
	if caller.SessionKey == "" {
		caller.SessionKey = session
	}
	return caller
}

// Identity returns the variable REMIT_name, or else RAVI_name.
func Identity(name string) string {
	if value := os.Getenv("REMIT_" + name); value != "" {
		return value
	}
	return os.Getenv("RAVI_" + name)
}

func (r Request) entry(ruling Ruling) *audit.Entry {
	entry := &audit.Entry{
		Point: r.Point, Agent: r.Agent, Subagent: r.Subagent, Session: r.Session, Tool: r.Tool, Input: r.Input,
		Needs: ruling.Needs, Decision: ruling.Decision, Sandbox: ruling.Sandbox, Trigger: os.Getenv("REMIT_TRIGGER"), Pass: ruling.Pass,
	}
	if len(r.Calls) > 0 {
		entry.Tool, entry.Input, entry.Dir = r.Calls[0].Tool, cmp.Or(ruling.Rewritten, &r.Calls[0].Input).WithoutContents(), r.Calls[0].Dir
	}
	return entry
}
