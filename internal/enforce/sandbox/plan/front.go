package plan

import (
	"encoding/binary"
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
)

// front is the cursors at a folder, arranged for testing its entries. The many folders at which the same cursors stand share one.
type front struct {
	// waiting are at a "**", and so go on into every folder below.
	waiting []cursor
	// ready are at a segment that an entry must match.
	ready []cursor
	// named has the positions of those at a name, by that name, and globs of the others.
	named map[string][]int
	globs []int
	// matchesAnyName is set if a glob ends at every entry, but perhaps for some special ones.
	matchesAnyName bool
	// steps holds, by the positions of the ready cursors that an entry matches, where that leads.
	steps map[string]*step
}

// step is what becomes of a front's cursors at one of its entries.
type step struct {
	// advanced are the ready cursors that the entry matches, each moved past it.
	advanced []cursor
	next     *front
}

func newFront(cursors []cursor) *front {
	f := &front{steps: map[string]*step{}, named: map[string][]int{}}
	for _, c := range cursors {
		for ; len(c.rest) > 0 && c.rest[0].isAnyDepth(); c.rest = c.rest[1:] {
			if !c.coversAll() && !slices.ContainsFunc(f.waiting, c.isSame) {
				f.waiting = append(f.waiting, c)
			}
		}
		if len(c.rest) == 0 {
			continue
		}
		if at := c.rest[0]; at.isGlob {
			f.globs = append(f.globs, len(f.ready))
		} else {
			f.named[at.text] = append(f.named[at.text], len(f.ready))
		}
		f.ready = append(f.ready, c)
	}
	f.matchesAnyName = slices.ContainsFunc(f.advance(policy.AnyName).advanced, cursor.isAtEnd)
	return f
}

func (c cursor) isSame(other cursor) bool { return &other.rest[0] == &c.rest[0] }

// mustList reports whether the folder's entries have to be read, or can be looked up by name.
func (f *front) mustList() bool {
	return len(f.waiting) > 0 || len(f.globs) > 0
}

func (f *front) advance(name string) *step {
	foldedName, positions := text.Fold(name), make([]byte, 0, 64)
	candidates := f.globs
	if named := f.named[name]; named != nil {
		candidates = slices.Concat(candidates, named)
		slices.Sort(candidates)
	}
	for _, i := range candidates {
		if c := f.ready[i]; c.rest[0].matches(name, foldedName) && (c.role != protectedConfig || name != "node_modules") {
			positions = binary.NativeEndian.AppendUint32(positions, uint32(i))
		}
	}
	found := f.steps[string(positions)]
	if found == nil {
		found = &step{}
		for position := range slices.Chunk(positions, 4) {
			c := f.ready[binary.NativeEndian.Uint32(position)]
			c.rest = c.rest[1:]
			found.advanced = append(found.advanced, c)
		}
		f.steps[string(positions)] = found
	}
	return found
}

// below returns the front in a folder that an entry is.
func (f *front) below(s *step) *front {
	if s.next == nil {
		s.next = newFront(withoutMoot(slices.Concat(f.waiting, s.advanced)))
		if slices.EqualFunc(s.next.waiting, f.waiting, cursor.isSame) && slices.EqualFunc(s.next.ready, f.ready, cursor.isSame) {
			s.next = f
		}
	}
	return s.next
}

// withoutMoot drops the `never` cursors inside a folder that is wholly excepted, such as node_modules.
func withoutMoot(cursors []cursor) []cursor {
	if !slices.ContainsFunc(cursors, func(c cursor) bool { return c.role == except && c.coversAll() }) {
		return cursors
	}
	return slices.DeleteFunc(cursors, func(c cursor) bool { return c.role == never || c.role == except })
}
