package rebac

import (
	"iter"

	"example.com/remit/internal/relindex"
)

// Set is everything that one subject holds. The zero Set holds nothing. A Set
// never changes, so it is safe for concurrent use.
type Set struct {
	ref
}

// ref is embedded under a name that is not exported.
type ref = relindex.Ref

// NewSet returns the set of the given permissions. Repeats are harmless.
func NewSet(permissions ...Permission) Set {
	keys := make([]relindex.Key, len(permissions))
	for i, p := range permissions {
		keys[i] = relindex.Key{Relation: string(p.Relation), Type: string(p.Object.Type), ID: p.Object.ID}
	}
	return Set{relindex.New(keys)}
}

// IsSuperadmin reports whether the set holds admin on system:*.
func (s Set) IsSuperadmin() bool { return relindex.Of(s.ref).HasSuperadmin() }

// All yields each permission of the set once, in no promised order.
func (s Set) All() iter.Seq[Permission] {
	return func(yield func(Permission) bool) {
		for key := range relindex.Of(s.ref).All() {
			if !yield(Relation(key.Relation).On(Type(key.Type), key.ID)) {
				return
			}
		}
	}
}

// Answer is the result of a check. The zero Answer denies.
type Answer struct {
	// via is the deciding permission, without the "*" of a pattern: adding it would allocate.
	via                Permission
	allowed, isPattern bool
}

// Allowed reports whether the check passed.
func (a Answer) Allowed() bool { return a.allowed }

// Via returns the held permission that passed the check, or the zero Permission if none did.
func (a Answer) Via() Permission {
	if a.isPattern {
		a.via.Object.ID += "*"
	}
	return a.via
}

// Check resolves a question: superadmin, the relation itself, a wildcard, the
// longest pattern, then a tool group. It does not allocate, and takes no longer in a larger set.
func (s Set) Check(asked Permission) Answer {
	index := relindex.Of(s.ref)
	if index.HasSuperadmin() {
		return Answer{via: Superadmin(), allowed: true}
	}
	match, found := index.Find(string(asked.Relation), string(asked.Object.Type), asked.Object.ID)
	if !found && asked.Relation == Use && asked.Object.Type == Tool {
		if group, isGrouped := groupOfTool(asked.Object.ID); isGrouped {
			asked.Object = Entity{ToolGroup, group}
			match, found = index.Find(string(Use), string(ToolGroup), group)
		}
	}
	if !found {
		return Answer{}
	}
	asked.Object.ID = asked.Object.ID[:match.Length]
	return Answer{via: asked, allowed: true, isPattern: match.IsPattern}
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
