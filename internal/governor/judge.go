package governor

import (
	"errors"
	"fmt"
	"slices"

	"example.com/remit/internal/analysis/search"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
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
		if rulings[i].takesNoApproval = g.IsUnattended || request.IsAfterTheFact; !rulings[i].takesNoApproval {
			rulings[i] = g.spendApproval(request, rulings[i])
		}
		entries[i] = g.withoutKnown(request.entry(rulings[i]), request, rulings[i].policy)
		// No approval can be made from such a line, and the line of a lasting yes would spell the name out.
		if !rulings[i].Verdict.Passes() && entries[i].AsLogged().HidesAName() {
			rulings[i].hidesAName, rulings[i].Lasting = true, policy.Leave{}
		}
	}
	if len(requests) == 1 && requests[0].LogsAtStart && rulings[0].Verdict.Passes() && rulings[0].Approval == "" {
		rulings[0].Pending = entries[0]
		return rulings, nil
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
	outline, record, err := g.loadOutline(request)
	if err != nil || !record.Known || outline.Caller() != request.Agent {
		return g.Enforce(request)
	}
	var needs []policy.Need
	if !request.Calls[0].MCP.IsSurelyExplain() {
		needs = request.CallNeeds(outline, nil)
	}
	return Ruling{Decision: policy.Decision{Verdict: policy.Allow, Deferred: outline.Defers(needs)}, Needs: needs}, nil
}

// LogFailure records a call that was blocked for want of a decision, and returns the cause.
func (g *Governor) LogFailure(request Request, cause error) error {
	if request.isAbandoned() {
		return cause
	}
	refusal := policy.Refuse(cause)
	entry := request.entry(Ruling{Decision: policy.Reject(request.Agent, refusal), Needs: []policy.Need{refusal}})
	// The call is blocked whether or not this is logged, and the first cause is the one to tell.
	_ = g.log.Append(g.withoutKnownInTime(entry, request))
	return cause
}

func (g *Governor) judge(request Request) (Ruling, error) {
	ruling, record, err := g.loadAndDecide(request)
	if err != nil {
		return Ruling{}, err
	}
	// Elsewhere an agent with no policy is simply one that holds nothing. A
	// client whose hook names one is set up wrongly, and its person should hear that.
	if !record.Known && request.isFromClient() {
		return Ruling{}, g.unknown(request.Agent)
	}
	// The API has no place to tell of drift, and looking for it reads the whole file.
	if ruling.Verdict != policy.Allow && request.Point != audit.API {
		ruling.DriftedFile = g.driftedFile(record)
	}
	return ruling, nil
}

func (g *Governor) loadAndDecide(request Request) (Ruling, *store.Record, error) {
	if len(request.Calls) > 0 || policy.Has(request.Needs, policy.AccessNeed.IsOnPath) {
		p, record, err := g.load(request)
		if err != nil {
			return Ruling{}, nil, err
		}
		if request.home = g.home; request.ClientHolds != nil && p.SandboxMode() == policy.AutoSandbox {
			request.Offer.ClientHolds = request.ClientHolds(p)
		}
		listings := new(search.Listings)
		ruling, inForce := g.decideWithToolchains(p, &request, listings), p
		if opened := openedBy(ruling.Needs, ruling.Objections, ruling.Projects); opened != nil {
			request.Opened = slices.Concat(request.Opened, opened)
			if p, record, err = g.load(request); err != nil {
				return Ruling{}, nil, err
			}
			listings = new(search.Listings)
			ruling = decide(p, request, listings)
		}
		ruling = request.withLasting(p, narrow(p, request, ruling, listings))
		ruling.policy = inForce
		return ruling, record, nil
	}
	outline, record, err := g.loadOutline(request)
	if err != nil {
		return Ruling{}, nil, err
	}
	circumstances := request.Circumstances(outline, request.Needs)
	return Ruling{Decision: outline.Decide(request.Needs, circumstances), Confinement: circumstances.Confinement, Needs: request.Needs, Caller: outline.Caller()}, record, nil
}

// Decide derives a request's needs, searches the trees among them and puts them to the policy.
func Decide(p *policy.Policy, request Request) Ruling {
	return decide(p, request, new(search.Listings))
}

func decide(p *policy.Policy, request Request, listings *search.Listings) Ruling {
	needs := append(request.CallNeeds(&p.Outline, p.Projects()), request.Needs...)
	circumstances := request.Circumstances(&p.Outline, needs)
	markCreations(p, needs)
	request.markOwnServers(needs, circumstances)
	needs = search.Trees(p, needs, circumstances, listings)
	needs = append(needs, request.checkoutNeeds(p, needs, circumstances)...)
	if circumstances.Unbrokered {
		search.Losses(p.Projects(), needs)
	}
	return Ruling{Decision: p.Decide(needs, circumstances), Confinement: circumstances.Confinement, Needs: needs, Caller: p.Caller(), MetByLeave: p.MetByLeave(needs), Projects: p.Projects()}
}
