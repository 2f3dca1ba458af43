// Package approve turns a logged denial into a one-time approval, or into the narrowest relations and grants that permit the call.
package approve

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Term is how long an approval holds. The zero Term lasts.
type Term struct {
	Once    bool
	Expires time.Time
}

// Approval is what approving a denial gives.
type Approval struct {
	Denial  string       `json:"denial"`
	Subject rebac.Entity `json:"subject"`
	Once    bool         `json:"once,omitempty"`
	// Expires is when a one-time approval, or the relations and grants, lapse.
	Expires   time.Time          `json:"expires,omitzero"`
	Relations []rebac.Permission `json:"relations,omitempty"`
	Grants    []policy.Grant     `json:"grants,omitempty"`
	// Remaining are the objections that the call will still meet: those of `confirm` rules.
	Remaining []policy.Objection `json:"remaining,omitempty"`
	// AnyCode is set if it lets the agent run code that the call does not show.
	AnyCode bool `json:"anyCode,omitempty"`
}

// Denial turns a logged denial into a one-time approval of the same call, or
// into the narrowest relations and grants that permit it.
func Denial(g *governor.Governor, id string, term Term) (Approval, error) {
	record, err := g.Log().Find(id)
	if err != nil {
		return Approval{}, err
	}
	planned, err := Plan(g, &record.Entry, term)
	switch {
	case err != nil:
		return Approval{}, err
	case !term.Once:
		if err := g.Update(planned.apply); err != nil {
			return Approval{}, err
		}
		return planned, approval.OpenRegister(g.Home()).Add(approval.Standing{
			ID: planned.Denial, Kind: approval.Granted, Agent: planned.Subject.ID, Expires: planned.Expires,
			Leave: policy.Leave{Relations: planned.Relations, Grants: planned.Grants},
		})
	}
	change := fmt.Sprintf("approve %s once for %s", planned.Denial, planned.Subject)
	if err := g.Log().Append(&audit.Entry{Point: audit.CLI, Agent: g.Actor, Change: change}); err != nil {
		return Approval{}, err
	}
	return planned, approval.Open(g.Home()).Issue(&record.Entry, planned.Expires)
}

// Plan returns what Denial would give, or why it would refuse. It changes nothing.
func Plan(g *governor.Governor, denial *audit.Entry, term Term) (Approval, error) {
	switch {
	case denial.Verdict == "":
		return Approval{}, fmt.Errorf("%s is a change of policy, not a denial", denial.ID)
	case denial.Verdict == policy.Allow:
		return Approval{}, fmt.Errorf("%s was allowed, so there is nothing to approve", denial.ID)
	case denial.Verdict == policy.WouldDeny && term.Once:
		return Approval{}, fmt.Errorf("%s was only observed, not stopped, so it needs no one-time approval", denial.ID)
	case denial.HidesAName():
		return Approval{}, fmt.Errorf("%s cannot be decided again: the log masked a secret in the name of something that it needs. Grant that yourself, if you mean to", denial.ID)
	case denial.IsPastApproval && term.Once:
		return Approval{}, fmt.Errorf("%s was refused by the kernel or in an unattended run, where no one-time approval reaches", denial.ID)
	}
	request, needs := governor.RequestOf(denial), denial.Needs.Decode()
	p, err := g.PolicyFor(request)
	if err != nil {
		return Approval{}, fmt.Errorf("%s cannot be approved: %w", denial.ID, err)
	}
	logged := request.Circumstances(&p.Outline, needs)
	circumstances := policy.Circumstances{Confinement: logged.Confinement, Unbrokered: logged.Unbrokered}
	if denial.ReadsToolchains() {
		circumstances.Shown = g.Toolchains(p, request.Getenv).Shown()
	}
	objections, err := p.Answerable(needs, circumstances)
	switch {
	case err != nil:
		return Approval{}, fmt.Errorf("%s cannot be approved: %w", denial.ID, err)
	case len(objections) == 0:
		return Approval{}, fmt.Errorf("the policy now permits %s, so there is nothing to approve", denial.ID)
	}
	planned := Approval{Denial: denial.ID, Subject: store.Agent(p.Caller()), Once: term.Once, Expires: term.Expires}
	planned.AnyCode = permitsCode(needs, policy.Unmet(needs, objections))
	if term.Once {
		// The next call is let past just what this one was refused, so nothing else may have come to stand in its way.
		circumstances.Approved = policy.Unmet(needs, denial.Objections)
		if !p.Decide(needs, circumstances).Verdict.Passes() {
			return Approval{}, fmt.Errorf("the policy has changed since %s, and refuses more of it: let the agent try again, and approve that denial", denial.ID)
		}
		planned.Expires = time.Now().Add(approval.Lifetime).UTC().Truncate(time.Second)
		return planned, nil
	}
	remedy, err := p.Remedy(needs, circumstances, audit.IsMasked)
	if err != nil {
		return Approval{}, fmt.Errorf("%s can only be approved once: %w", denial.ID, err)
	}
	planned.Relations, planned.Grants, planned.Remaining = remedy.Relations, remedy.Grants, remedy.Remaining
	for i := range planned.Grants {
		planned.Grants[i].Expires = term.Expires
	}
	return planned, nil
}

// permitsCode reports whether a call is to get the right to run code, or a program that runs some.
func permitsCode(needs, unmet []policy.Need) bool {
	runsCode := func(need policy.AccessNeed) bool {
		return need.RunsCode() && (need.IsOnPath() || need.Capabilities.Contains(rawx.Execute))
	}
	isForProgram := func(need policy.RelationNeed) bool {
		return slices.ContainsFunc(need.AnyOf, func(p rebac.Permission) bool { return p.Object.Type == rebac.Executable })
	}
	return policy.Has(unmet, runsCode) || policy.Has(needs, runsCode) && policy.Has(unmet, isForProgram)
}

func (a *Approval) apply(tx *store.Tx) (description string, err error) {
	for _, permission := range a.Relations {
		relation := store.Relation{Subject: a.Subject, Permission: permission, Source: store.Manual, Expires: a.Expires}
		if _, err := tx.AddRelation(relation); err != nil {
			return "", err
		}
	}
	err = tx.EditManualRules(a.Subject, func(rules *policy.Rules) error {
		for i := range a.Grants {
			grant := &a.Grants[i]
			for slices.ContainsFunc(rules.Grants, func(other policy.Grant) bool { return other.ID == grant.ID }) {
				grant.ID += "-" + a.Denial
			}
			rules.Grants = append(rules.Grants, *grant)
		}
		return nil
	})
	given, encodingErr := json.Marshal(Approval{Denial: a.Denial, Subject: a.Subject, Expires: a.Expires, Relations: a.Relations, Grants: a.Grants})
	return fmt.Sprintf("approve %s for %s: %s", a.Denial, a.Subject, given), errors.Join(err, encodingErr)
}
