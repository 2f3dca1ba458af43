// Package approve turns a logged denial into a one-time approval, or into the narrowest relations and grants that permit the call.
package approve

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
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
	// Expires is when the pass, or the relations and grants, lapse.
	Expires   time.Time          `json:"expires,omitzero"`
	Relations []rebac.Permission `json:"relations,omitempty"`
	Grants    []policy.Grant     `json:"grants,omitempty"`
	// Remaining are the objections that the call will still meet: those of `confirm` rules.
	Remaining []policy.Objection `json:"remaining,omitempty"`
}

// Denial turns a logged denial into a pass for one run of the same call, or
// into the narrowest relations and grants that permit it.
func Denial(g *governor.Governor, id string, term Term) (Approval, error) {
	record, err := g.Log().Find(id)
	if err != nil {
		return Approval{}, err
	}
	approval, err := Plan(g, &record.Entry, term)
	switch {
	case err != nil:
		return Approval{}, err
	case !term.Once:
		return approval, g.Update(approval.apply)
	}
	change := fmt.Sprintf("approve %s once for %s", approval.Denial, approval.Subject)
	if err := g.Log().Append(&audit.Entry{Point: audit.CLI, Agent: g.Actor, Change: change}); err != nil {
		return Approval{}, err
	}
	return approval, g.IssueOnce(&record.Entry, approval.Expires)
}

// Plan returns what Denial would give, or why it would refuse. It changes nothing.
func Plan(g *governor.Governor, denial *audit.Entry, term Term) (Approval, error) {
	switch {
	case denial.Verdict == "":
		return Approval{}, fmt.Errorf("%s is a change of policy, not a denial", denial.ID)
	case denial.Verdict == policy.Allow:
		return Approval{}, fmt.Errorf("%s was allowed, so there is nothing to approve", denial.ID)
	case denial.Verdict == policy.WouldDeny && term.Once:
		return Approval{}, fmt.Errorf("%s was only observed, not stopped, so it needs no pass", denial.ID)
	}
	own, ruling, err := g.Approvable(denial)
	if err != nil {
		return Approval{}, fmt.Errorf("%s cannot be approved: %w", denial.ID, err)
	}
	if len(ruling.Objections) == 0 {
		return Approval{}, fmt.Errorf("the policy now permits %s, so there is nothing to approve", denial.ID)
	}
	approval := Approval{Denial: denial.ID, Subject: store.Agent(own.Agent), Once: term.Once, Expires: term.Expires}
	if term.Once {
		approval.Expires = time.Now().Add(governor.OnceLifetime).UTC().Truncate(time.Second)
		return approval, nil
	}
	if err := approval.meet(own, ruling, denial.Sandbox == audit.Confined); err != nil {
		return Approval{}, fmt.Errorf("%s can only be approved once: %w", denial.ID, err)
	}
	return approval, nil
}

// meet adds what the ruling found missing.
func (a *Approval) meet(own *policy.Policy, ruling governor.Ruling, confined bool) error {
	widened := *own
	widened.Grants = slices.Clip(own.Grants)
	var unmet []policy.Need
	for _, objection := range ruling.Objections {
		var err error
		switch objection.Ground {
		case policy.MissingRelation:
			err = a.addRelation(ruling.Needs[objection.Need].AnyOf)
		case policy.MissingGrant:
			unmet = append(unmet, ruling.Needs[objection.Need])
			err = a.addGrants(&widened, ruling.Needs[objection.Need], confined)
		default:
			a.Remaining = append(a.Remaining, objection)
		}
		if err != nil {
			return err
		}
	}
	// A write meets its `confirm` rule only once it is granted.
	for _, objection := range policy.Decide(&widened, unmet, policy.Circumstances{Confined: confined}).Objections {
		if !slices.ContainsFunc(a.Remaining, func(o policy.Objection) bool { return o.Message == objection.Message }) {
			a.Remaining = append(a.Remaining, objection)
		}
	}
	if len(a.Relations)+len(a.Grants) == 0 {
		return errors.New("a `confirm` rule asks for a person's yes each time")
	}
	return nil
}

func (a *Approval) addRelation(anyOf rebac.Requirement) error {
	narrowest := policy.NarrowestRelation(anyOf)
	if narrowest.Object.Type != rebac.System && !isNameable(narrowest.Object.ID) || narrowest.Validate() != nil {
		return fmt.Errorf("no relation names just %s", narrowest.Object)
	}
	if !slices.Contains(a.Relations, narrowest) {
		a.Relations = append(a.Relations, narrowest)
	}
	return nil
}

// isNameable is false for a name that, chosen by an agent, would be stored as a wildcard, and for one that the log hid.
func isNameable(name string) bool { return !strings.Contains(name, "*") && !audit.IsMasked(name) }

// addGrants adds to the approval, and to p, a grant for each resource of the need that p does not cover.
func (a *Approval) addGrants(p *policy.Policy, need policy.Need, confined bool) error {
	resources := []rawx.Resource{need.Resource}
	if need.Tree != nil {
		resources = append(resources, need.Tree.Found...)
	}
	for i, resource := range resources {
		var missing rawx.Capabilities
		for capability := range need.Capabilities.Each() {
			one := policy.Need{Capabilities: capability, Resource: resource, Explicit: need.Explicit, Incidental: need.Incidental, Discarded: need.Discarded}
			objections := policy.Decide(p, []policy.Need{one}, policy.Circumstances{Confined: confined}).Objections
			if len(objections) > 0 && objections[0].Ground == policy.MissingGrant {
				missing |= capability
			}
		}
		if missing == 0 {
			continue
		}
		if audit.IsMasked(resource.Name) || resource.Kind != rawx.Path && !isNameable(resource.Name) {
			return fmt.Errorf("no grant names just %s", resource)
		}
		grant := policy.Grant{Grant: policy.NarrowestGrant(missing, resource, i == 0 && need.Tree != nil), Expires: a.Expires}
		// A yes to code that would have run confined is no yes to running it anywhere.
		if confined && resource.Kind == rawx.Path && missing&(rawx.Action|rawx.Execute) != 0 {
			grant.When = policy.Sandboxed
		}
		a.Grants, p.Grants = append(a.Grants, grant), append(p.Grants, grant)
	}
	return nil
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
