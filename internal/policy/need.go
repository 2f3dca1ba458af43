package policy

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Need is one thing that a call requires. Exactly one of AnyOf, Resource,
// Command and Refusal is set. Needs are logged, and are enough to decide the
// call again.
type Need struct {
	// AnyOf is met by holding any one of these permissions.
	AnyOf rebac.Requirement `json:"relation,omitempty"`

	// Capabilities are required on Resource.
	Capabilities rawx.Capabilities `json:"capabilities,omitempty"`
	Resource     rawx.Resource     `json:"resource,omitzero"`
	// Tree extends the need from a folder to the files that the call reaches below it.
	Tree *Tree `json:"tree,omitempty"`
	// Suspected marks a resource that the call only might touch, such as an
	// operand of an unknown program. It is held against `never` and
	// self-protection, and needs no grant.
	Suspected bool `json:"suspected,omitempty"`
	// Discarded is the folder, if any, that the call removes whole. The protected config of a
	// repository or package inside it goes with all that it would have governed.
	Discarded string `json:"discarded,omitempty"`
	// Fills marks a file whose content the call decides. It bears on the sandbox's mounts and on no decision, so it is not logged.
	Fills bool `json:"-"`
	// Explicit marks a host, such as a private address, that a grant of "*" does not cover.
	Explicit bool `json:"explicit,omitempty"`

	// Incidental marks a host that a page contacts by itself. It is refused only by `never` or
	// a carve-out, which with Explicit must name it exactly.
	Incidental bool `json:"incidental,omitempty"`

	// Command is a program run, for `never.commands` and `confirm.commands` to match.
	Command *Command `json:"command,omitempty"`

	// Refusal is why no policy can permit the call.
	Refusal Refusal `json:"refusal,omitempty"`

	// Cause tells why action or execute is needed.
	Cause Cause `json:"cause,omitempty"`
	// Word is the piece of the call, as written, that gave rise to the need.
	Word string `json:"word,omitempty"`
	// Note explains the need to a person, where Cause and Word do not. A Refusal always has one.
	Note string `json:"note,omitempty"`
}

// String says what the need asks for.
func (n Need) String() string {
	var text string
	switch {
	case n.Refusal != "":
		return "refused: " + n.Note
	case n.Command != nil:
		return "run " + n.Command.String()
	case n.AnyOf != nil:
		choices := make([]string, len(n.AnyOf))
		for i, permission := range n.AnyOf {
			choices[i] = fmt.Sprintf("%s on %s", permission.Relation, permission.Object)
		}
		return strings.Join(choices, ", or ")
	case n.Suspected:
		text = "nothing, unless " + n.Resource.String() + " is off limits"
	case n.Tree != nil:
		text = fmt.Sprintf("%s on %s and what it reaches below", n.Capabilities, n.Resource)
	default:
		text = fmt.Sprintf("%s on %s", n.Capabilities, n.Resource)
	}
	if why := cmp.Or(n.Note, string(n.Cause)); why != "" {
		text += " (" + why + ")"
	}
	return text
}

// Refusal is a kind of call that is denied in every mode.
type Refusal string

const (
	// Unreadable is a call that cannot be parsed or resolved, or is past a limit.
	Unreadable Refusal = "unreadable"
	// Spoofing is a change to a REMIT_* or RAVI_* variable.
	Spoofing Refusal = "spoofing"
)

// Cause is why a call needs action or execute.
type Cause string

// The causes.
const (
	ProjectCode    Cause = "project code"
	UnknownProgram Cause = "unknown program"
	UnknownOption  Cause = "unknown option"
	UnknownPath    Cause = "unknown path"
	UnknownSyntax  Cause = "unknown syntax"
	InlineCode     Cause = "inline code"
)

// Relation returns the need to hold any one of the permissions.
func Relation(anyOf ...rebac.Permission) Need { return Need{AnyOf: anyOf} }

// Relations returns a need for each requirement that is not empty.
func Relations(requirements ...rebac.Requirement) (needs []Need) {
	for _, anyOf := range requirements {
		if len(anyOf) > 0 {
			needs = append(needs, Relation(anyOf...))
		}
	}
	return needs
}

// Access returns the need for capabilities on a resource.
func Access(capabilities rawx.Capabilities, resource rawx.Resource) Need {
	return Need{Capabilities: capabilities, Resource: resource}
}

// Refuse returns the need of a call that Remit could not make sense of.
func Refuse(err error) Need { return Need{Refusal: Unreadable, Note: err.Error()} }
