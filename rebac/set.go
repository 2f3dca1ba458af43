package rebac

import (
	"errors"
	"strings"
)

// Set is everything that one subject holds. The zero Set holds nothing. A Set
// never changes, so it is safe for concurrent use.
type Set struct {
	superadmin bool
	exact      table
	// prefixes holds the patterns, each without its "*".
	prefixes table
}

// NewSet returns the set of the given permissions. Repeats are harmless.
func NewSet(permissions ...Permission) Set {
	var exact, prefixes []string
	for _, p := range permissions {
		key := string(appendKey(nil, p))
		if prefix, isPattern := strings.CutSuffix(key, "*"); isPattern {
			prefixes = append(prefixes, prefix)
		} else {
			exact = append(exact, key)
		}
	}
	return newSet(newTable(exact), newTable(prefixes))
}

func newSet(exact, prefixes table) Set {
	set := Set{exact: exact, prefixes: prefixes}
	_, set.superadmin = set.match(Admin.On(System, ""))
	return set
}

// IsSuperadmin reports whether the set holds admin on system:*.
func (s Set) IsSuperadmin() bool { return s.superadmin }

// Step is the step of the resolution order that answered a check.
type Step uint8

// The steps, in the order in which they are tried.
const (
	Denied Step = iota
	BySuperadmin
	ByRelation
	ByWildcard
	ByPattern
	ByToolGroup
)

// Answer is the result of a check.
type Answer struct {
	Step Step
	// via is the deciding permission, without the "*" of a pattern: adding it would allocate.
	via       Permission
	isPattern bool
}

// Allowed reports whether the check passed.
func (a Answer) Allowed() bool { return a.Step != Denied }

// Via returns the held permission that passed the check.
func (a Answer) Via() Permission {
	if a.isPattern {
		a.via.Object.ID += "*"
	}
	return a.via
}

// Check resolves a question: superadmin, the relation itself, a wildcard, the
// longest pattern, then a tool group. For ids of up to 200 bytes it does not allocate.
func (s Set) Check(asked Permission) Answer {
	if s.superadmin {
		return Answer{Step: BySuperadmin, via: Superadmin()}
	}
	if answer, found := s.match(asked); found {
		return answer
	}
	if asked.Relation == Use && asked.Object.Type == Tool {
		if group, isGrouped := groupOfTool(asked.Object.ID); isGrouped {
			if answer, found := s.match(Use.On(ToolGroup, group)); found {
				answer.Step = ByToolGroup
				return answer
			}
		}
	}
	return Answer{}
}

// Meets checks the alternatives of a requirement and returns the first answer
// that allows. It returns true, with no answer, for an empty requirement.
func (s Set) Meets(requirement Requirement) (Answer, bool) {
	for _, asked := range requirement {
		if answer := s.Check(asked); answer.Allowed() {
			return answer, true
		}
	}
	return Answer{}, len(requirement) == 0
}

func (s Set) match(asked Permission) (Answer, bool) {
	var buffer [256]byte
	key := appendKey(buffer[:0], asked)
	if s.exact.contains(key) {
		return Answer{Step: ByRelation, via: asked}, true
	}
	idStart := len(key) - len(asked.Object.ID)
	step, length := ByWildcard, idStart
	if !s.prefixes.contains(key[:idStart]) {
		step, length = ByPattern, s.prefixes.longestPrefix(key, idStart)
		if length == 0 {
			return Answer{}, false
		}
	}
	asked.Object.ID = asked.Object.ID[:length-idStart]
	return Answer{Step: step, via: asked, isPattern: true}, true
}

func appendKey(key []byte, p Permission) []byte {
	key = append(append(key, p.Relation...), 0)
	key = append(append(key, p.Object.Type...), 0)
	return append(key, p.Object.ID...)
}

// AppendBinary appends the form that [ViewSet] reads. That form is for caches:
// it may change between releases.
func (s Set) AppendBinary(data []byte) ([]byte, error) {
	return s.prefixes.appendTo(s.exact.appendTo(data)), nil
}

// ViewSet returns the set that [Set.AppendBinary] wrote, in constant time: it
// is searched in place, so data must not change while the set is in use.
func ViewSet(data []byte) (Set, error) {
	exact, rest, exactOK := viewTable(data)
	prefixes, rest, prefixesOK := viewTable(rest)
	if !exactOK || !prefixesOK || len(rest) > 0 {
		return Set{}, errors.New("not an encoded set of permissions")
	}
	return newSet(exact, prefixes), nil
}
