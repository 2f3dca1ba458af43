package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Need is one thing that a call requires: a [RelationNeed], an [AccessNeed], a [CommandNeed] or a [Refusal].
// A call's needs are enough to decide it again.
type Need interface {
	// String says what the need asks for.
	String() string
	// From returns the need with the piece of the call, as written, that gave rise to it.
	From(word string) Need
}

// RelationNeed is met by holding any one of some permissions.
type RelationNeed struct {
	AnyOf rebac.Requirement
	Word  string
}

// AccessNeed is for capabilities on a resource.
type AccessNeed struct {
	Capabilities rawx.Capabilities
	Resource     rawx.Resource
	// Port is that of a host, or zero if it is not known.
	Port uint16
	// Request is what the host is asked for.
	Request Request
	// IsOpening marks a tunnel whose requests are judged one by one, so that a grant for any of them will do. It is not logged.
	IsOpening bool
	// Login marks a request that is to carry the person's login, which only a grant with `login` meets.
	Login bool
	// Tree extends the need from a folder to the files that the call reaches below it.
	Tree *Tree
	// Suspected marks a resource that the call only might touch, such as an
	// operand of an unknown program. It is held against `never` and
	// self-protection, and needs no grant.
	Suspected bool
	// Discarded is the folder, if any, that the call removes whole. The protected config of a
	// repository or package inside it goes with all that it would have governed.
	Discarded string
	// Fills marks a file whose content the call decides. It bears on the sandbox's mounts and on no verdict.
	Fills bool
	// NameOnly marks a look at a file's name, size and times, which `secrets.files` does not bind.
	NameOnly bool
	// Searched marks a search of a file for some lines. In the sandbox that finds a secret file's stand-in, as a search of its folder does.
	Searched bool
	// Creates marks the write of a secret file that does not exist.
	Creates bool
	// CheckedOut marks git's write of content that people committed. `confirm.writes` does not bind it, nor a `never` on
	// a kind of file, and protected config takes a yes.
	CheckedOut bool
	// Pushed marks a change that a push brings, with content that no person has had. It needs no grant, but a yes if
	// `confirm.writes` covers the file. On a project's folder it stands for changes that could not be read.
	Pushed bool
	// Setting is the "key=value", or the key to remove, that a write to git's config is for. It takes a yes.
	Setting string
	// Explicit marks a host, such as a private address, that a grant of "*" does not cover.
	Explicit bool
	// Incidental marks a host that a page contacts, or a file that a client loads, by itself.
	// It is refused only by `never` or a carve-out, which with Explicit must name it exactly.
	Incidental bool

	// Outside marks the need of a program that leaves the sandbox, for which no `when: sandboxed` grant counts.
	Outside bool
	// Cause tells why action or execute is needed.
	Cause Cause
	Word  string
	// Note explains the need to a person, where Cause and Word do not.
	Note string
}

// CommandNeed is a run of a program, for the rules on commands to match.
type CommandNeed struct {
	Command
	// Discards are the files that it throws away. They are not logged, nor is Unsaved, which a search finds among them.
	Discards []Discard
	Unsaved  []string
	// Loses says what work or history would be gone afterwards, if any.
	Loses string
	// Unlike is a rule, such as "git clean", that the run matches without having the effect that it is known for, as with a dry run.
	// A `confirm` rule of just those words lets it pass.
	Unlike string
	// Checkout is set for a git command whose words are all known, and which may check files out. It is not logged.
	Checkout *Checkout
	// Remotes are the URLs that a git command exchanges commits with. They are not logged.
	Remotes []string
	Word    string
}

// Checkout is a subcommand of git with its arguments, and the folder that it runs in.
type Checkout struct {
	Dir string
	// Options are git's own, and Arguments start with the subcommand.
	Options, Arguments []string
}

// Refusal is a need that no policy meets.
type Refusal struct {
	Kind RefusalKind
	// Note says why.
	Note string
	Word string
}

// RefusalKind is a kind of call that is denied in every mode.
type RefusalKind string

const (
	// Unreadable is a call that cannot be parsed or resolved, or is past a limit.
	Unreadable RefusalKind = "unreadable"
	// Abridged stands in the log for the needs of a call that its line had no room for.
	Abridged RefusalKind = "abridged"
	// Spoofing is a change to a REMIT_* or RAVI_* variable.
	Spoofing RefusalKind = "spoofing"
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
func Relation(anyOf ...rebac.Permission) RelationNeed { return RelationNeed{AnyOf: anyOf} }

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
func Access(capabilities rawx.Capabilities, resource rawx.Resource) AccessNeed {
	return AccessNeed{Capabilities: capabilities, Resource: resource}
}

// Run returns the need of a run of a program.
func Run(command Command) CommandNeed { return CommandNeed{Command: command} }

// Refuse returns the need of a call that Remit could not make sense of.
func Refuse(err error) Refusal { return Refusal{Kind: Unreadable, Note: err.Error()} }

// Only returns the needs of one type.
func Only[N Need](needs []Need) (found []N) {
	for _, need := range needs {
		if typed, is := need.(N); is {
			found = append(found, typed)
		}
	}
	return found
}

// Has reports whether a need of one type passes a test.
func Has[N Need](needs []Need, test func(N) bool) bool {
	return slices.ContainsFunc(needs, func(need Need) bool {
		typed, is := need.(N)
		return is && test(typed)
	})
}

// IsRefused reports whether the needs hold one that no policy meets.
func IsRefused(needs []Need) bool { return Has(needs, func(Refusal) bool { return true }) }

// IsOnPath reports whether the resource is a file or folder.
func (n AccessNeed) IsOnPath() bool { return n.Resource.Kind == rawx.Path }

// RunsCode reports whether the need is for action or execute.
func (n AccessNeed) RunsCode() bool {
	return !n.Suspected && n.Capabilities&(rawx.Action|rawx.Execute) != 0
}

// From implements [Need].
func (n RelationNeed) From(word string) Need { n.Word = word; return n }

// From implements [Need].
func (n AccessNeed) From(word string) Need { n.Word = word; return n }

// From implements [Need].
func (n CommandNeed) From(word string) Need { n.Word = word; return n }

// From implements [Need].
func (n Refusal) From(word string) Need { n.Word = word; return n }

func (n RelationNeed) String() string {
	choices := make([]string, len(n.AnyOf))
	for i, permission := range n.AnyOf {
		choices[i] = fmt.Sprintf("%s on %s", permission.Relation, permission.Object)
	}
	return strings.Join(choices, ", or ")
}

func (n AccessNeed) String() string {
	text := fmt.Sprintf("%s on %s%s", n.Capabilities, n.Resource, n.Request)
	if n.Suspected {
		text = "nothing, unless " + n.Resource.String() + " is off limits"
	} else if n.Tree != nil {
		text += " and what it reaches below"
	}
	if why := cmp.Or(n.Note, string(n.Cause)); why != "" {
		text += " (" + why + ")"
	}
	return text
}

func (n CommandNeed) String() string { return "run " + n.Command.String() }

func (n Refusal) String() string { return "refused: " + n.Note }
