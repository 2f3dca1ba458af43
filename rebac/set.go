package rebac

import (
	"encoding/binary"
	"errors"
	"iter"
	"strings"
)

// Set is everything that one subject holds. The zero Set holds nothing. A Set
// never changes, so it is safe for concurrent use.
type Set struct {
	// Behind a pointer, a Set and a question together fit in registers.
	shared *index
}

// index returns the set's tables, which for the zero Set are empty.
func (s Set) index() *index {
	if s.shared == nil {
		return &emptyIndex
	}
	return s.shared
}

var emptyIndex index

type index struct {
	superadmin bool
	exact      table
	// prefixes holds the patterns, each without its "*".
	prefixes table
	// These have the bit of each pattern set, which spares a check most lookups in prefixes.
	prefixKinds, prefixLengths uint64
}

func kindBit(p *Permission) uint64 { return 1 << (seed(p).with(0) >> 58) }

func lengthBit(length int) uint64 { return 1 << min(uint(length), 63) }

// NewSet returns the set of the given permissions. Repeats are harmless.
func NewSet(permissions ...Permission) Set {
	set := new(index)
	var exact, prefixes []Permission
	for _, p := range permissions {
		if prefix, isPattern := strings.CutSuffix(p.Object.ID, "*"); isPattern {
			prefixes = append(prefixes, p.Relation.On(p.Object.Type, prefix))
			set.prefixKinds |= kindBit(&p)
			set.prefixLengths |= lengthBit(len(prefix))
		} else {
			exact = append(exact, p)
		}
	}
	set.exact, set.prefixes = newTable(exact), newTable(prefixes)
	set.superadmin = set.holdsSuperadmin()
	return Set{set}
}

func (s *index) holdsSuperadmin() bool {
	superadmin := Superadmin()
	return s.prefixes.contains(seed(&superadmin), &superadmin, "")
}

// IsSuperadmin reports whether the set holds admin on system:*.
func (s Set) IsSuperadmin() bool { return s.index().superadmin }

// All yields each permission of the set once.
func (s Set) All() iter.Seq[Permission] {
	set := s.index()
	return func(yield func(Permission) bool) { _ = set.exact.each("", yield) && set.prefixes.each("*", yield) }
}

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
// longest pattern, then a tool group. It does not allocate, and takes no longer in a larger set.
func (s Set) Check(asked Permission) Answer {
	set := s.index()
	if set.superadmin {
		return Answer{Step: BySuperadmin, via: Superadmin()}
	}
	step, length := set.match(&asked)
	isPattern := step != ByRelation
	if step == Denied && asked.Relation == Use && asked.Object.Type == Tool {
		if group, isGrouped := groupOfTool(asked.Object.ID); isGrouped {
			asked.Object = Entity{ToolGroup, group}
			if step, length = set.match(&asked); step != Denied {
				step, isPattern = ByToolGroup, step != ByRelation
			}
		}
	}
	if step == Denied {
		return Answer{}
	}
	asked.Object.ID = asked.Object.ID[:length]
	return Answer{Step: step, via: asked, isPattern: isPattern}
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

// match returns the step that finds a permission in s, and how much of the id that permission spells out.
func (s *index) match(asked *Permission) (step Step, length int) {
	id, h := asked.Object.ID, seed(asked)
	if s.exact.contains(h.withAll(id), asked, id) {
		return ByRelation, len(id)
	}
	if s.prefixKinds&kindBit(asked) == 0 {
		return Denied, 0
	}
	for end := 0; s.prefixLengths >= lengthBit(end); end++ {
		if s.prefixLengths&lengthBit(end) != 0 && s.prefixes.contains(h, asked, id[:end]) {
			if end == 0 {
				return ByWildcard, 0
			}
			step, length = ByPattern, end
		}
		if end == len(id) {
			break
		}
		h = h.with(id[end])
	}
	return step, length
}

// AppendBinary appends the form that [ViewSet] reads. That form is for caches:
// it may change between releases.
func (s Set) AppendBinary(data []byte) ([]byte, error) {
	set := s.index()
	for _, part := range [][]byte{set.exact.slots, set.exact.keys, set.prefixes.slots, set.prefixes.keys} {
		data = appendSized(data, part)
	}
	data = binary.LittleEndian.AppendUint64(data, set.prefixKinds)
	return binary.LittleEndian.AppendUint64(data, set.prefixLengths), nil
}

// ViewSet returns the set that [Set.AppendBinary] wrote, in constant time: it
// is searched in place, so data must not change while the set is in use.
func ViewSet(data []byte) (Set, error) {
	set := new(index)
	for _, part := range []*[]byte{&set.exact.slots, &set.exact.keys, &set.prefixes.slots, &set.prefixes.keys} {
		// Once a part is cut short, no data is left.
		*part, data, _ = cutSized(data)
	}
	const maskSize = 8
	if len(data) != 2*maskSize {
		return Set{}, errors.New("not an encoded set of permissions")
	}
	set.prefixKinds, set.prefixLengths = binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[maskSize:])
	set.superadmin = set.holdsSuperadmin()
	return Set{set}, nil
}
