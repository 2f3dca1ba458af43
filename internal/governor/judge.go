package governor

import (
	"errors"
	"fmt"
	"slices"

	"example.com/remit/internal/analysis/search"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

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
		if request.isAbandoned() {
			return nil, errors.New("the call was abandoned before it was decided")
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

// Preview decides a request in the agent's own mode, and does not log it.
func (g *Governor) Preview(request Request) (Ruling, error) { return g.judge(request) }

// HandOver answers, without logging, for a call that a gateway is about to judge. All
// that is left to say is whether, if permitted, it is also for the client's own rules.
// A gateway cannot tell a subagent's calls, so one with a policy of its own is enforced here too.
func (g *Governor) HandOver(request Request) (Ruling, error) {
	p, record, err := g.load(request.Agent, request.Subagent, false)
	if err != nil || !record.Known || slices.Contains(record.Subagents, request.Agent+"/"+request.Subagent) {
		return g.Enforce(request)
	}
	var needs []policy.Need
	if !request.Calls[0].MCP.IsSurelyExplain() {
		needs = request.NeedsUnder(p)
	}
	// A superadmin in the agent's mode meets every need, which leaves only whether the mode defers.
	permitted := &policy.Policy{Held: rebac.NewSet(rebac.Superadmin()), Rules: policy.Rules{Mode: p.Mode}}
	return Ruling{Decision: policy.Decide(permitted, needs, policy.Circumstances{}), Needs: needs, Mode: p.Mode}, nil
}

// LogFailure records a call that was blocked for want of a decision, and returns the cause.
func (g *Governor) LogFailure(request Request, cause error) error {
	if request.isAbandoned() {
		return cause
	}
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
	// client whose hook names one is set up wrongly, and its person should hear that.
	if !record.Known && request.IsFromClient() {
		return Ruling{}, g.unknown(request.Agent)
	}
	ruling := narrow(p, request, Decide(p, request))
	// The API has no place to tell of drift, and looking for it reads the whole file.
	if ruling.Verdict != policy.Allow && request.Point != audit.API && g.policyFile == "" && len(record.Parts) > 0 {
		if own := record.Parts[0]; own.File != "" && HasDrifted(own.File, own.Digest) {
			ruling.DriftedFile = own.File
		}
	}
	return ruling, nil
}

// Decide derives a request's needs, searches the trees among them and puts them to the policy.
func Decide(p *policy.Policy, request Request) Ruling {
	needs := request.NeedsUnder(p)
	sandbox := Confinement(p, request, needs)
	circumstances := policy.Circumstances{
		Confined: sandbox == audit.Confined, CanPrompt: request.CanPrompt, AsIfEnforcing: request.AsIfEnforcing,
	}
	needs = search.Trees(p, append(needs, request.Needs...), circumstances)
	ruling := Ruling{Decision: policy.Decide(p, needs, circumstances), Needs: needs, Mode: p.Mode, Sandbox: sandbox}
	if request.CanConfine && circumstances.Confined {
		if ruling.HeldBack = firstUnconfined(p, needs); ruling.HeldBack != "" {
			ruling.Obstacle = obstacle(p, needs)
		}
	}
	return ruling
}
