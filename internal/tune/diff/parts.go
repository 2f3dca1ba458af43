package diff

import (
	"maps"
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

// mostInOnePart is how many patterns or names are examined together.
const mostInOnePart = 16

// inParts visits a few of the patterns at a time, with the comparison cut down to what bears on those. A decision takes time
// in proportion to its policy, so to put them all to the whole would take the square of it.
func (c *comparison) inParts(kind rawx.Kind, patterns []string, visit func(patterns []string)) {
	byStem := map[sample.Stem][]string{}
	for _, pattern := range patterns {
		stem := sample.StemOf(kind, pattern)
		byStem[stem] = append(byStem[stem], pattern)
	}
	var halve func(stems []sample.Stem)
	halve = func(stems []sample.Stem) {
		var region sample.Index[struct{}]
		var part []string
		for _, stem := range stems {
			region.Add(stem, struct{}{})
			part = append(part, byStem[stem]...)
		}
		whole := c.Comparison
		c.Comparison = whole.About(kind, func(glob string) bool { return region.Meets(sample.StemOf(kind, glob)) })
		if len(stems) == 1 || len(part) <= mostInOnePart {
			visit(part)
		} else if halve(stems[:len(stems)/2]); !c.isOver() {
			halve(stems[len(stems)/2:])
		}
		c.Comparison = whole
	}
	if len(patterns) > 0 && !c.isOver() {
		halve(slices.Sorted(maps.Keys(byStem)))
	}
}

// suspects are the patterns that could make a difference, the most specific first.
type suspects struct {
	kind  rawx.Kind
	all   []policy.Pattern
	index sample.Index[int]
}

// suspects returns those of a kind. A pattern that keeps its role is none.
func (c *comparison) suspects(kind rawx.Kind) *suspects {
	const inBoth = 0b11
	s, sides := &suspects{kind: kind}, map[policy.Pattern]int{}
	for side, p := range []*policy.Policy{c.Before, c.After} {
		for _, pattern := range p.Patterns(kind) {
			sides[pattern] |= 1 << side
			s.all = append(s.all, pattern)
		}
	}
	s.all = slices.DeleteFunc(s.all, func(p policy.Pattern) bool { return sides[p] == inBoth && !c.IsStructural })
	slices.SortStableFunc(s.all, func(a, b policy.Pattern) int { return len(b.Written) - len(a.Written) })
	if kind == rawx.Path && c.IsStructural {
		s.all = append(s.all, policy.Pattern{Written: everyPath, Glob: everyPath})
	}
	for i, suspect := range s.all {
		s.index.Add(sample.StemOf(kind, suspect.Glob), i)
	}
	return s
}

const everyPath = "/**"

// globs returns each of their globs once.
func (s *suspects) globs() (globs []string) {
	for _, suspect := range s.all {
		globs = append(globs, suspect.Glob)
	}
	slices.Sort(globs)
	return slices.Compact(globs)
}

// matching returns those that match a resource.
func (s *suspects) matching(resource rawx.Resource) (found []policy.Pattern) {
	name := resource.Name
	if s.kind == rawx.Path {
		name = text.EscapeGlob(name)
	}
	for _, i := range slices.Sorted(s.index.Near(sample.StemOf(s.kind, name))) {
		if resource.Matches(s.all[i].Glob) {
			found = append(found, s.all[i])
		}
	}
	return found
}

// lists returns the globs of each list of both policies.
func (c *comparison) lists(kind rawx.Kind) (lists [][]string) {
	for _, p := range []*policy.Policy{c.Before, c.After} {
		patterns := p.Patterns(kind)
		for i, pattern := range patterns {
			if i == 0 || pattern.Role != patterns[i-1].Role {
				lists = append(lists, nil)
			}
			lists[len(lists)-1] = append(lists[len(lists)-1], pattern.Glob)
		}
	}
	return lists
}
