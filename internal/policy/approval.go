package policy

import (
	"slices"

	"example.com/remit/rawx"
)

// Approval is a person's yes to some needs. It waives the objections to just those, and of them only the
// ones that a person may answer: never a final one, nor what a parent or a fleet enforces.
type Approval []Need

// Unmet returns the needs that objections were raised to, which are what a yes to them approves.
func Unmet(needs []Need, objections []Objection) (unmet Approval) {
	isObjected := map[int]bool{}
	for _, objection := range objections {
		isObjected[objection.Need] = true
	}
	for i, need := range needs {
		if isObjected[i] {
			unmet = append(unmet, need)
		}
	}
	return unmet
}

// Covers reports whether the approval names all that a need asks for.
func (a Approval) Covers(need Need) bool {
	if len(a) == 0 {
		return false
	}
	switch need := need.(type) {
	case RelationNeed:
		return Has(a, func(named RelationNeed) bool { return slices.Equal(named.AnyOf, need.AnyOf) })
	case CommandNeed:
		return Has(a, func(named CommandNeed) bool { return named.equals(need.Command) })
	case AccessNeed:
		return Has(a, func(named AccessNeed) bool { return named.includes(need) })
	default:
		return false
	}
}

// includes goes by resolved names, since the same words come to mean more when a link is pointed elsewhere.
// Of the refused files below a folder, it includes only those that the person was shown.
func (n AccessNeed) includes(other AccessNeed) bool {
	if !n.Capabilities.Contains(other.Capabilities) || !isSame(n.Resource, other.Resource) || n.Port != 0 && n.Port != other.Port ||
		!n.Request.includes(other.Request) && !other.IsOpening || other.Login && !n.Login ||
		n.Setting != other.Setting || n.CheckedOut && !other.CheckedOut || n.Pushed != other.Pushed || n.NameOnly && !other.NameOnly {
		return false
	}
	return other.Tree == nil || n.Tree != nil && !slices.ContainsFunc(other.Tree.Found, func(file rawx.Resource) bool {
		return !slices.ContainsFunc(n.Tree.Found, func(shown rawx.Resource) bool { return isSame(shown, file) })
	})
}

func isSame(a, b rawx.Resource) bool { return a.Kind == b.Kind && a.Name == b.Name }

// yields reports whether the layer gives way to a person's yes on a ground. One above the
// caller's own does so only where it asks for that: by its mode, or by a `confirm` rule.
func (q *inquiry) yields(ground Ground) bool {
	return !ground.IsFinal() && (q.isCallers || q.Mode != Enforce || ground == ConfirmRule)
}
