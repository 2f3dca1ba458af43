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

// Decision is a verdict and the rules behind it.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	// Deferred is set when Remit has no objection to make, yet leaves the last word to the client's own rules.
	Deferred bool `json:"deferred,omitempty"`
	// Relations and Grants are those that met the call's needs.
	Relations []rebac.Permission `json:"relations,omitempty"`
	Grants    []string           `json:"grants,omitempty"`
	// Objections lists every need that was not met.
	Objections []Objection `json:"objections,omitempty"`
}

// Ground is the part of the policy that an objection rests on.
type Ground string

// The grounds, in the order in which the decision consults them.
const (
	Refused         Ground = "refused"
	SelfProtection  Ground = "self-protection"
	NeverRule       Ground = "never"
	MissingRelation Ground = "relation"
	MissingGrant    Ground = "grant"
	ConfirmRule     Ground = "confirm"
)

// IsFinal reports whether objections on this ground deny in every mode.
func (g Ground) IsFinal() bool { return g == Refused || g == SelfProtection || g == NeverRule }

// Objection is one unmet need.
type Objection struct {
	Ground Ground `json:"ground"`
	// Need is the position of the need among the call's needs.
	Need int `json:"need"`
	// Denied is what was refused: "tool:Bash", "path:/app/.env", "command:git push".
	Denied string `json:"denied"`
	// Message is the line "Permission denied: agent:ID requires … on …".
	Message string `json:"message"`
	Reason  string `json:"reason"`
	// Fix is the narrowest command that would permit it, if any would.
	Fix string `json:"fix,omitempty"`
}
