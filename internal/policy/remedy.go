package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Answerable returns the objections to a call that a person can answer after the event, by
// changing the caller's own definition or by a one-time approval. It fails if there is any other.
func (p *Policy) Answerable(needs []Need, circumstances Circumstances) (answerable []Objection, err error) {
	for _, o := range p.Decide(needs, circumstances).Objections {
		switch isCallers := o.layer == p.caller; {
		case isCallers && o.Ground.IsFinal():
			return nil, o.asError("No approval lifts that.")
		case !isCallers && !o.Ground.IsFinal() && p.layers[o.layer].Mode == Observe:
			// It stops nothing.
		case isCallers, o.Ground == ConfirmRule:
			answerable = append(answerable, o)
		case o.Ground == NeverRule || !o.Ground.IsFinal() || p.layers[o.layer].fleet != nil:
			return nil, o.asError("That comes from a policy above agent:" + p.Caller() + "'s own, your own file's, a parent's or the fleet's, and must be changed there.")
		default:
			return nil, o.asError("No approval lifts that.")
		}
	}
	return answerable, nil
}

func (o Objection) asError(advice string) error {
	return fmt.Errorf("%s (%s)\n%s", strings.TrimPrefix(o.Message, "Permission denied: "), o.Reason, advice)
}

// Remedy is the least that the caller's own definition must gain for a call to be permitted.
type Remedy struct {
	Relations []rebac.Permission
	Grants    []Grant
	// Remaining are the objections that the call will still meet: those of `confirm` rules, and of carve-outs below a folder.
	Remaining []Objection
}

// Remedy returns what would answer the objections to a call for good. It fails if that takes a name which is
// not whole, as isCut tells, or one that would be stored as a wildcard.
func (p *Policy) Remedy(needs []Need, circumstances Circumstances, isCut func(name string) bool) (remedy Remedy, err error) {
	objections, err := p.Answerable(needs, circumstances)
	if err != nil {
		return remedy, err
	}
	isNameable := func(name string) bool { return !strings.Contains(name, "*") && !isCut(name) }
	var granted []rawx.Grant
	closedFile := ""
	for _, o := range objections {
		switch need := needs[o.Need].(type) {
		case RelationNeed:
			narrowest := NarrowestRelation(need.AnyOf)
			if narrowest.Object.Type != rebac.System && !isNameable(narrowest.Object.ID) || narrowest.Validate() != nil {
				return remedy, fmt.Errorf("no relation names just %s", narrowest.Object)
			}
			remedy.Relations = appendNew(remedy.Relations, narrowest)
		case AccessNeed:
			missing := lacking(objections, o)
			for _, earlier := range remedy.Grants {
				if earlier.takesIn(&need, false) {
					missing = rawx.Check([]rawx.Grant{earlier.Grant}, o.resource, missing).Missing
				}
			}
			// A search that meets a carve-out is no reason to lift it for good.
			if need.Tree != nil && !need.isRoot(o.resource) && o.IsCarvedOut() {
				closedFile, missing = o.Denied, 0
			}
			if missing == 0 {
				continue
			}
			if isCut(o.resource.Name) || o.resource.Kind != rawx.Path && !isNameable(o.resource.Name) {
				return remedy, fmt.Errorf("no grant names just %s", o.resource)
			}
			grant := p.layers[p.caller].keepingCarveOuts(need.narrowestGrant(missing, o.resource))
			// A yes to code that would have run confined is no yes to running it anywhere.
			if circumstances.Confinement.holdsFor(p.caller) && !need.Outside && o.resource.Kind == rawx.Path && missing&(rawx.Action|rawx.Execute) != 0 {
				grant.When = Sandboxed
			}
			remedy.Grants, granted = append(remedy.Grants, grant), append(granted, grant.Grant)
		}
	}
	if len(remedy.Relations)+len(remedy.Grants) == 0 && closedFile != "" {
		return remedy, fmt.Errorf("it reaches %s, which the policy carves out", closedFile)
	} else if len(remedy.Relations)+len(remedy.Grants) == 0 {
		return remedy, errors.New("a `confirm` rule asks for a person's yes each time")
	}
	// A write meets its `confirm` rule only once it is granted.
	circumstances.allowance = &allowance{approved: granted}
	after := p.Decide(needs, circumstances)
	remedy.Remaining = slices.DeleteFunc(after.Objections, func(o Objection) bool {
		return o.Ground != ConfirmRule && !o.IsCarvedOut() || o.layer != p.caller && p.layers[o.layer].Mode == Observe
	})
	return remedy, nil
}

// lacking returns every capability that no grant gives on the need and resource of an objection.
func lacking(objections []Objection, like Objection) (missing rawx.Capabilities) {
	for _, o := range objections {
		if o.Ground == MissingGrant && o.Need == like.Need && isSame(o.resource, like.resource) {
			missing |= o.capability
		}
	}
	return missing
}
