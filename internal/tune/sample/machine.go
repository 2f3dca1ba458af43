// Package sample finds, for a set of patterns, one example of every class of
// names that the patterns can tell apart. Whatever holds for all the examples
// holds for every name, which lets a policy be compared or checked by deciding
// a few hundred calls.
package sample

import (
	"encoding/binary"
	"slices"
)

// mostWork is the number of steps, summed over all moves, after which a search gives up.
const mostWork = 10_000_000

// machine matches many patterns at once against words of numbered symbols:
// the characters of a name, or the names of a path. Each pattern is a run of
// steps, and a state is the steps that the patterns may have reached.
type machine struct {
	steps []step
	start state
}

type state []int

type step struct {
	kind stepKind
	// symbols are those that a takeOne step takes.
	symbols []int
	*pattern
}

type stepKind uint8

const (
	takeOne stepKind = iota
	takeAny
	accept
)

type pattern struct {
	id int
	// group is shared by patterns of which it only matters whether any matches.
	group int
	// sought is set if the search is for words that this pattern matches.
	sought bool
}

func (m *machine) add(p *pattern, steps []step) {
	m.start = append(m.start, len(m.steps))
	for _, s := range append(steps, step{kind: accept}) {
		s.pattern = p
		m.steps = append(m.steps, s)
	}
}

// settle completes a state with the steps that follow a takeAny, which may
// take nothing. Once a pattern matches whatever follows, it drops the rest of
// that pattern's group, without which the states would double with each "**".
func (m *machine) settle(s state) state {
	var decided []int
	for i := 0; i < len(s); i++ {
		if at := s[i]; m.steps[at].kind == takeAny {
			s = append(s, at+1)
			if m.steps[at+1].kind == accept {
				decided = append(decided, at)
			}
		}
	}
	slices.Sort(s)
	slices.Sort(decided)
	return slices.DeleteFunc(slices.Compact(s), func(at int) bool {
		i := slices.IndexFunc(decided, func(other int) bool { return m.steps[other].group == m.steps[at].group })
		return i >= 0 && at != decided[i] && at != decided[i]+1
	})
}

// standIns maps the last takeAny of each pattern to that of the first such pattern of its group, and any other step
// to itself. Below a folder that a group matches whole, it no longer matters which of its patterns did.
func (m *machine) standIns() []int {
	type kind struct {
		group  int
		sought bool
	}
	first, standIns := map[kind]int{}, make([]int, len(m.steps))
	for at, s := range m.steps {
		if standIns[at] = at; s.kind != takeAny || m.steps[at+1].kind != accept {
			continue
		}
		if earlier, isKnown := first[kind{s.group, s.sought}]; isKnown {
			standIns[at] = earlier
		} else {
			first[kind{s.group, s.sought}] = at
		}
	}
	return standIns
}

// class is a shortest word that just these patterns match.
type class struct{ word, matched []int }

// classes returns those that a sought pattern matches. Of two words of one
// length it prefers the lower symbols. It reports false if it gave up.
func (m *machine) classes(symbols int) (classes []class, complete bool) {
	type visit struct {
		state state
		word  []int
	}
	queue := []visit{{state: m.settle(slices.Clone(m.start))}}
	seenStates, seenClasses := map[string]bool{}, map[string]bool{}
	advanced := make([]state, symbols)
	standIns := m.standIns()
	for work := 0; len(queue) > 0; queue = queue[1:] {
		here := queue[0]
		var staying, matched []int
		isSought := false
		for _, at := range here.state {
			switch step := m.steps[at]; step.kind {
			case takeAny:
				staying = append(staying, standIns[at])
			case accept:
				matched, isSought = append(matched, step.id), isSought || step.sought
			case takeOne:
				for _, symbol := range step.symbols {
					advanced[symbol] = append(advanced[symbol], at+1)
				}
			}
		}
		slices.Sort(matched)
		if isSought && isNew(seenClasses, slices.Compact(slices.Clone(matched))) {
			classes = append(classes, class{here.word, matched})
		}
		seenMoves := map[string]bool{}
		for symbol, moved := range advanced {
			advanced[symbol] = moved[:0]
			if !isNew(seenMoves, moved) {
				continue
			}
			next := m.settle(slices.Concat(staying, moved))
			work += len(next)
			if slices.ContainsFunc(next, func(at int) bool { return m.steps[at].sought }) && isNew(seenStates, next) {
				queue = append(queue, visit{next, append(slices.Clip(here.word), symbol)})
			}
		}
		if work += symbols; work > mostWork {
			return classes, false
		}
	}
	return classes, true
}

// isNew reports whether seen lacked the numbers, and adds them.
func isNew(seen map[string]bool, numbers []int) bool {
	key := make([]byte, 0, 256)
	for _, n := range numbers {
		key = binary.AppendUvarint(key, uint64(n))
	}
	if seen[string(key)] {
		return false
	}
	seen[string(key)] = true
	return true
}
