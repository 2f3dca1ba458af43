package policy

import (
	"fmt"
	"slices"

	"example.com/remit/rebac"
)

// Verdict is what an enforcement point does with a call.
type Verdict string

const (
	// Allow lets the call run.
	Allow Verdict = "allow"
	// Deny blocks it.
	Deny Verdict = "deny"
	// Prompt has the person decide.
	Prompt Verdict = "ask"
	// WouldDeny is a denial that observe mode only logs.
	WouldDeny Verdict = "would-deny"
)

// Passes reports whether Remit lets the call go on without a person's yes.
func (v Verdict) Passes() bool { return v == Allow || v == WouldDeny }

// IsStricterThan orders the verdicts: allow, would-deny, ask, deny.
func (v Verdict) IsStricterThan(other Verdict) bool {
	order := []Verdict{Allow, WouldDeny, Prompt, Deny}
	return slices.Index(order, v) > slices.Index(order, other)
}

// Decision is a verdict and the rules behind it.
type Decision struct {
	Verdict Verdict `json:"verdict,omitempty"`
	// Deferred is set when Remit has no objection to make, yet leaves the last word to the client's own rules.
	Deferred bool `json:"deferred,omitempty"`
	// Relations and Grants are those that met the call's needs.
	Relations []rebac.Permission `json:"relations,omitempty"`
	Grants    []string           `json:"grants,omitempty"`
	// Objections lists every need that was not met.
	Objections []Objection `json:"objections,omitempty"`
	// Waived lists those that an approval answered.
	Waived []Objection `json:"-"`
}

// attributeToFleet marks a decision's objections as ones that no command on this machine answers.
func (d *Decision) attributeToFleet(version uint64) {
	for i := range d.Objections {
		objection := &d.Objections[i]
		objection.Reason = fmt.Sprintf("fleet policy version %d: %s", version, objection.Reason)
		objection.Fix, objection.ByFleet = "", d.Verdict == Deny && objection.Ground != ConfirmRule
	}
}
