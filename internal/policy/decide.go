package policy

import (
	"slices"

	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Circumstances are the facts about an enforcement point that bear on a decision.
type Circumstances struct {
	// Confined is set when the call will run in the sandbox.
	Confined bool
	// CanPrompt is set when there is a way to ask the person.
	CanPrompt bool
	// AsIfEnforcing sets the agent's mode aside.
	AsIfEnforcing bool
}

// Decide is the one decision. It never stops at the first unmet need, so that
// a denial can list them all.
func Decide(p *Policy, needs []Need, circumstances Circumstances) Decision {
	inquiry := inquiry{Policy: p, confined: circumstances.Confined}
	inquiry.examine(needs)
	decision := inquiry.decision
	slices.SortStableFunc(decision.Objections, func(a, b Objection) int { return a.Ground.rank() - b.Ground.rank() })

	mode := p.Mode
	if circumstances.AsIfEnforcing {
		mode = Enforce
	}
	switch {
	case len(decision.Objections) == 0:
		decision.Verdict = Allow
		decision.Deferred = mode == Observe || mode == Ask && !circumstances.Confined && slices.ContainsFunc(needs, runsCode)
	case decision.Objections[0].Ground.IsFinal():
		decision.Verdict = Deny
	case mode == Observe:
		decision.Verdict, decision.Deferred = WouldDeny, true
	case mode == Ask && circumstances.CanPrompt:
		decision.Verdict = Prompt
	default:
		decision.Verdict = Deny
	}
	if p.FleetVersion != 0 {
		decision.attributeToFleet(p.FleetVersion)
	}
	for _, ceiling := range p.Ceilings {
		decision = stricter(decision, Decide(ceiling, needs, circumstances))
	}
	return decision
}

func runsCode(need Need) bool {
	return !need.Suspected && need.Capabilities&(rawx.Action|rawx.Execute) != 0
}

// stricter joins the decisions of two policies that a call must both pass.
func stricter(own, ceiling Decision) Decision {
	severity := []Verdict{Allow, WouldDeny, Prompt, Deny}
	if slices.Index(severity, ceiling.Verdict) > slices.Index(severity, own.Verdict) {
		own.Verdict = ceiling.Verdict
	}
	own.Deferred = own.Verdict.Passes() && (own.Deferred || ceiling.Deferred)
	own.Objections = append(own.Objections, ceiling.Objections...)
	return own
}

// inquiry holds one policy against the needs of one call.
type inquiry struct {
	*Policy
	confined bool
	decision Decision
	// position is that of the need being examined.
	position int
	grants   []rawx.Grant
}

func (q *inquiry) examine(needs []Need) {
	if q.Void != "" && len(needs) > 0 {
		q.object(Refused, "fleet", "may do nothing on this machine", q.Void, "")
		return
	}
	if q.Held.IsSuperadmin() {
		q.decision.Relations = []rebac.Permission{rebac.Superadmin()}
		return
	}
	for q.position = range needs {
		switch need := &needs[q.position]; {
		case need.Refusal != "":
			q.refuse(need.Refusal, need.Note)
		case !rawx.All.Contains(need.Capabilities):
			q.refuse(Unreadable, "it requires a capability that is none of "+rawx.All.String())
		case need.AnyOf != nil:
			q.examineRelation(need.AnyOf)
		case need.Command != nil:
			q.examineCommand(need.Command)
		case need.Resource.Kind != "":
			q.examineAccess(need, need.Resource)
			if need.Tree != nil {
				for _, file := range need.Tree.Found {
					q.examineAccess(need, file)
				}
			}
		default:
			q.refuse(Unreadable, "one of its needs is of no known kind")
		}
	}
}

func (q *inquiry) examineRelation(anyOf rebac.Requirement) {
	answer, met := q.Held.Meets(anyOf)
	switch {
	case !met:
		q.objectToRelation(anyOf)
	case answer.Allowed():
		q.decision.Relations = appendNew(q.decision.Relations, answer.Via())
	}
}

func (q *inquiry) examineCommand(command *Command) {
	if i := slices.IndexFunc(q.Never.Commands, command.Matches); i >= 0 {
		q.objectToCommand(NeverRule, command, q.Never.Commands[i])
	} else if i := slices.IndexFunc(q.Confirm.Commands, command.Matches); i >= 0 {
		q.objectToCommand(ConfirmRule, command, q.Confirm.Commands[i])
	}
}

func (q *inquiry) examineAccess(need *Need, resource rawx.Resource) {
	if resource.Kind == rawx.Path {
		if forbidden, reason := q.Protection.forbids(need, resource); forbidden != 0 {
			q.objectToAccess(SelfProtection, forbidden, resource, reason, "")
			return
		}
	}
	if pattern, found := q.Never.Covers(resource); found {
		q.objectToAccess(NeverRule, need.Capabilities, resource, "the policy lists "+pattern+" under never", "")
		return
	}
	if !need.Suspected {
		q.examineGrants(need, resource)
	}
}

func (q *inquiry) examineGrants(need *Need, resource rawx.Resource) {
	grants := q.applicableGrants()
	carvesOutByName := func(g rawx.Grant) bool { return slices.Contains(g.Hosts.Deny, resource.Name) }
	switch {
	case need.Explicit && need.Incidental && !slices.ContainsFunc(grants, carvesOutByName):
		return
	case need.Explicit && !need.Incidental:
		grants = slices.DeleteFunc(slices.Clone(grants), func(g rawx.Grant) bool { return !slices.Contains(g.Hosts.Allow, resource.Name) })
	}
	result := rawx.Check(grants, resource, need.Capabilities)
	for _, id := range result.AllowedBy {
		q.decision.Grants = appendNew(q.decision.Grants, id)
	}
	if need.Incidental && len(result.CarvedOutOf) == 0 {
		return
	}
	if !result.Permitted() {
		q.objectToMissing(need, resource, result)
	} else if resource.Kind == rawx.Path && need.Capabilities.Contains(rawx.Write) {
		if i := slices.IndexFunc(q.Confirm.Writes, resource.MatchesAnyName); i >= 0 {
			q.objectToWrite(resource, q.Confirm.Writes[i])
		}
	}
}

func (q *inquiry) applicableGrants() []rawx.Grant {
	if q.grants == nil {
		q.grants = q.GrantsThatApply(q.confined)
	}
	return q.grants
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
