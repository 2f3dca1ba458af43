package audit

import (
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Need is a [policy.Need] as the log, and any other JSON that Remit prints, spells it. Exactly one of
// AnyOf, Resource, Command and Refusal is set. Stored logs hold this form, so no key may change its name or meaning.
type Need struct {
	AnyOf rebac.Requirement `json:"relation,omitempty"`

	Capabilities rawx.Capabilities `json:"capabilities,omitempty"`
	Resource     rawx.Resource     `json:"resource,omitzero"`
	Port         uint16            `json:"port,omitempty"`
	Request      policy.Request    `json:"request,omitzero"`
	Login        bool              `json:"login,omitempty"`
	Tree         *policy.Tree      `json:"tree,omitempty"`
	Suspected    bool              `json:"suspected,omitempty"`
	Discarded    string            `json:"discarded,omitempty"`
	NameOnly     bool              `json:"nameOnly,omitempty"`
	Searched     bool              `json:"searched,omitempty"`
	Creates      bool              `json:"creates,omitempty"`
	CheckedOut   bool              `json:"checkedOut,omitempty"`
	Pushed       bool              `json:"pushed,omitempty"`
	Setting      string            `json:"setting,omitempty"`
	Explicit     bool              `json:"explicit,omitempty"`
	Incidental   bool              `json:"incidental,omitempty"`
	Outside      bool              `json:"outside,omitempty"`

	Command *policy.Command `json:"command,omitempty"`
	Unlike  string          `json:"unlike,omitempty"`
	Loses   string          `json:"loses,omitempty"`

	Refusal policy.RefusalKind `json:"refusal,omitempty"`

	Cause policy.Cause `json:"cause,omitempty"`
	Word  string       `json:"word,omitempty"`
	Note  string       `json:"note,omitempty"`
}

// Needs are those of one call.
type Needs []Need

// EncodeNeeds returns needs as they are logged.
func EncodeNeeds(needs ...policy.Need) Needs {
	encoded := make(Needs, len(needs))
	for i, need := range needs {
		switch n := need.(type) {
		case policy.RelationNeed:
			encoded[i] = Need{AnyOf: n.AnyOf, Word: n.Word}
		case policy.AccessNeed:
			encoded[i] = Need{
				Capabilities: n.Capabilities, Resource: n.Resource, Port: n.Port, Tree: n.Tree, Suspected: n.Suspected, Discarded: n.Discarded,
				Request: n.Request, Login: n.Login, NameOnly: n.NameOnly, Searched: n.Searched, Creates: n.Creates, CheckedOut: n.CheckedOut, Pushed: n.Pushed, Setting: n.Setting,
				Explicit: n.Explicit, Incidental: n.Incidental, Outside: n.Outside, Cause: n.Cause, Word: n.Word, Note: n.Note,
			}
		case policy.CommandNeed:
			encoded[i] = Need{Command: &n.Command, Unlike: n.Unlike, Loses: n.Loses, Word: n.Word}
		case policy.Refusal:
			encoded[i] = Need{Refusal: n.Kind, Word: n.Word, Note: n.Note}
		}
	}
	return encoded
}

// Decode returns the needs, in order, for the policy to decide again.
func (needs Needs) Decode() []policy.Need {
	decoded := make([]policy.Need, len(needs))
	for i, need := range needs {
		decoded[i] = need.Decode()
	}
	return decoded
}

// Decode returns the need. One of no known kind names no resource, which every policy refuses.
func (n Need) Decode() policy.Need {
	switch {
	case n.Refusal != "":
		return policy.Refusal{Kind: n.Refusal, Note: n.Note, Word: n.Word}
	case n.AnyOf != nil:
		return policy.RelationNeed{AnyOf: n.AnyOf, Word: n.Word}
	case n.Command != nil:
		return policy.CommandNeed{Command: *n.Command, Unlike: n.Unlike, Loses: n.Loses, Word: n.Word}
	default:
		return policy.AccessNeed{
			Capabilities: n.Capabilities, Resource: n.Resource, Port: n.Port, Tree: n.Tree, Suspected: n.Suspected, Discarded: n.Discarded,
			Request: n.Request, Login: n.Login, NameOnly: n.NameOnly, Searched: n.Searched, Creates: n.Creates, CheckedOut: n.CheckedOut, Pushed: n.Pushed, Setting: n.Setting,
			Explicit: n.Explicit, Incidental: n.Incidental, Outside: n.Outside, Cause: n.Cause, Word: n.Word, Note: n.Note,
		}
	}
}
