package policy

import (
	"slices"

	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Circumstances are the facts about a call, besides its needs, that bear on a decision.
type Circumstances struct {
	// Confinement is what [Outline.Confine] answered, or [InSandbox], or zero for a call that no sandbox holds.
	Confinement Confinement
	// Offer is what [Outline.Confine] may choose from.
	Offer Offer
	// Unbrokered is set for a call whose changes no broker sees, so that not all of them can be undone.
	Unbrokered bool
	// JudgesText is set where the needs are what a call says, and not what a program is doing.
	JudgesText bool
	// CanPrompt is set when there is a way to ask the person.
	CanPrompt bool
	// AsIfEnforcing sets the agent's mode aside.
	AsIfEnforcing bool
	// Approved is what a person has said yes to.
	Approved Approval
	// Shown is what Remit's sandbox lets a call read with no grant. `never` binds it as it does one.
	Shown rawx.Scope
	// Model is set for the requests of a client that itself runs in the sandbox.
	Model Model

	allowance *allowance
	// grantsOf, if set, returns the grants of a layer that could meet the needs.
	grantsOf func(layer int) []Grant
}

// decide puts the needs to each layer, and returns the strictest verdict. Without protection it refuses every path.
func (o *Outline) decide(needs []Need, circumstances Circumstances, protection *Protection) Decision {
	joined := Decision{Verdict: Allow}
	for position := range o.layers {
		q := inquiry{
			layer: &o.layers[position], position: position, isCallers: position == o.caller,
			protection: protection, circumstances: &circumstances,
		}
		decision := q.decide(needs)
		if position == o.own {
			joined.Relations, joined.Grants = decision.Relations, decision.Grants
		}
		if decision.Verdict.IsStricterThan(joined.Verdict) {
			joined.Verdict = decision.Verdict
		}
		joined.Deferred = joined.Deferred || decision.Deferred
		if position > 0 && o.layers[position-1].isBase {
			joined.Objections, joined.Waived = notRepeated(joined.Objections, decision.Objections), notRepeated(joined.Waived, decision.Waived)
		}
		joined.Objections = append(joined.Objections, decision.Objections...)
		joined.Waived = append(joined.Waived, decision.Waived...)
	}
	// After a person's yes there is nothing left for the client to ask.
	joined.Deferred = joined.Deferred && joined.Verdict.Passes() && len(joined.Waived) == 0
	slices.SortStableFunc(joined.Objections, func(a, b Objection) int { return a.Ground.rank() - b.Ground.rank() })
	return joined
}

// Defers reports whether a call, were it permitted outside a sandbox, would be left to the client's own rules.
func (o *Outline) Defers(needs []Need) bool {
	return slices.ContainsFunc(o.layers, func(l layer) bool { return defers(l.Mode, false, needs) })
}

func defers(mode Mode, confined bool, needs []Need) bool {
	return mode == Observe || mode == Ask && Has(needs, func(need AccessNeed) bool { return need.RunsCode() && (need.Outside || !confined) })
}

// Reject returns the decision on a call that was blocked before any policy could judge it.
func Reject(agent string, refusal Refusal) Decision {
	return NewOutline(Sources{Agent: Definition{Agent: agent}}).Decide([]Need{refusal}, Circumstances{})
}

// unmetVerdict is what a mode makes of an objection that is not final.
func unmetVerdict(mode Mode, canPrompt bool) Verdict {
	switch {
	case mode == Observe:
		return WouldDeny
	case mode == Ask && canPrompt:
		return Prompt
	default:
		return Deny
	}
}

// inquiry holds one layer against the needs of one call.
type inquiry struct {
	*layer
	position      int
	isCallers     bool
	protection    *Protection
	circumstances *Circumstances

	decision Decision
	// need is the position of the need being examined, and isApproved says whether a person said yes to it.
	need       int
	isApproved bool
	grants     []rawx.Grant
}

func (q *inquiry) decide(needs []Need) Decision {
	q.examine(needs)
	decision, mode := q.decision, q.modeIn(*q.circumstances)
	switch {
	case len(decision.Objections) == 0:
		decision.Verdict, decision.Deferred = Allow, defers(mode, q.isConfined(), needs)
	case slices.ContainsFunc(decision.Objections, Objection.IsFinal):
		decision.Verdict = Deny
	default:
		decision.Verdict, decision.Deferred = unmetVerdict(mode, q.circumstances.CanPrompt), mode == Observe
	}
	if q.fleet != nil {
		decision.attributeToFleet(q.fleet.Version)
	}
	return decision
}

func (q *inquiry) isConfined() bool { return q.circumstances.Confinement.holdsFor(q.position) }

func (q *inquiry) examine(needs []Need) {
	if q.void() != "" && len(needs) > 0 {
		q.object(Objection{Ground: Refused, Denied: "fleet", Reason: q.void()}, "may do nothing on this machine")
		return
	}
	if barred := q.circumstances.Confinement.barred; barred != "" && q.isCallers {
		q.object(Objection{Ground: Refused, Denied: "sandbox", Reason: barred}, "may run a shell command only in Remit's sandbox")
	}
	if q.Held.IsSuperadmin() {
		q.decision.Relations = []rebac.Permission{rebac.Superadmin()}
		return
	}
	for q.need = range needs {
		q.isApproved = q.circumstances.Approved.Covers(needs[q.need])
		switch need := needs[q.need].(type) {
		case RelationNeed:
			q.examineRelation(need.AnyOf)
		case AccessNeed:
			if need.Outside {
				q.examineOutside(&need)
			} else {
				q.examineAccess(&need)
			}
		case CommandNeed:
			q.examineCommand(need)
		case Refusal:
			q.refuse(need.Kind, need.Note)
		default:
			q.refuse(Unreadable, "one of its needs is of no known kind")
		}
	}
}

func (q *inquiry) examineRelation(anyOf rebac.Requirement) {
	answer, met := q.Held.Meets(anyOf)
	switch {
	case len(anyOf) == 0:
		q.refuse(Unreadable, "one of its needs names no relation")
	case !met && slices.Contains(q.approvedTools, NarrowestRelation(anyOf)):
	case !met:
		q.objectToRelation(anyOf)
	case answer.Allowed():
		q.decision.Relations = appendNew(q.decision.Relations, answer.Via())
	}
}

func (q *inquiry) examineCommand(need CommandNeed) {
	command := need.Command
	if rule := command.closestRule(q.Never.Commands, ""); rule != "" {
		q.objectToCommand(NeverRule, command, rule)
	} else if rule := command.closestRule(q.Confirm.Commands, need.Unlike); rule != "" {
		q.objectToCommand(ConfirmRule, command, rule)
	} else {
		q.examineLoss(need)
	}
}

// examineOutside sets the sandbox aside for one need.
func (q *inquiry) examineOutside(need *AccessNeed) {
	usual, grants := q.circumstances, q.grants
	q.circumstances, q.grants = new(usual.For(*need)), nil
	q.examineAccess(need)
	q.circumstances, q.grants = usual, grants
}

func (q *inquiry) examineAccess(need *AccessNeed) {
	switch {
	case !rawx.All.Contains(need.Capabilities):
		q.refuse(Unreadable, "it requires a capability that is none of "+rawx.All.String())
	case need.Resource.Kind == "":
		q.refuse(Unreadable, "one of its needs names no resource")
	case need.IsOnPath() && q.protection == nil:
		q.refuse(Unreadable, "internal error: a path was put to a policy that was loaded without its paths")
	case need.Pushed:
		q.examinePushed(need)
	default:
		q.examineResource(need, need.Resource)
		if need.Tree != nil {
			for _, file := range need.Tree.Found {
				q.examineResource(need, file)
			}
		}
	}
}

func (q *inquiry) examineResource(need *AccessNeed, resource rawx.Resource) {
	if resource.Kind == rawx.Path {
		if forbidden, reason := q.protection.forbids(need, resource, q.circumstances.allowance); forbidden != 0 {
			if !q.asksOfProtected(need, resource) {
				q.objectToAccess(Objection{Ground: SelfProtection, Reason: reason}, forbidden, resource)
				return
			}
		}
	}
	if i := q.matched.Never.index(resource); i >= 0 && !need.admits(q.matched.Never, resource) &&
		!q.circumstances.allowance.readsStandIn(q.secrecyAt(i)) && !q.getsNoValue(need, resource, q.secrecyAt(i)) {
		q.examineForbidden(need, resource, i)
		return
	}
	if !need.Suspected && !q.circumstances.Model.Covers(*need) {
		q.examineGrants(need, resource)
	}
}

func (q *inquiry) examineGrants(need *AccessNeed, resource rawx.Resource) {
	grants := q.applicableGrants()
	if resource.Kind == rawx.Host {
		grants = q.grantsFor(need)
	}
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
		if i := slices.IndexFunc(q.matched.Confirm.Writes, resource.MatchesAnyName); i >= 0 && !need.CheckedOut && !q.circumstances.allowance.confirms(resource) {
			q.objectToWrite(resource, q.Confirm.Writes[i])
		} else if need.Setting == "" {
			q.examineGitFile(resource)
		}
	}
}

func (q *inquiry) applicableGrants() []rawx.Grant {
	if q.grants == nil {
		rules := Rules{Grants: q.matched.Grants}
		if q.circumstances.grantsOf != nil {
			rules.Grants = q.circumstances.grantsOf(q.position)
		}
		q.grants = rules.GrantsThatApply(q.isConfined())
		if shown := q.circumstances.Shown; shown.Allow != nil && q.circumstances.Confinement.Sandbox == Confined {
			q.grants = append(q.grants, toolchainsGrant(shown))
		}
		if allowance := q.circumstances.allowance; allowance != nil {
			if q.grants = append(q.grants, allowance.system...); q.yields(MissingGrant) {
				q.grants = append(q.grants, allowance.approved...)
			}
		}
	}
	return q.grants
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
