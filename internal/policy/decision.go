package policy

import "example.com/remit/rebac"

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
}
