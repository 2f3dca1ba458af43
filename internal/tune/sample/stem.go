package sample

import (
	"iter"
	"slices"
	"strings"

	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Stem is the steps, each ending in a slash, that all matches of a pattern start with: the folders of a path, the
// labels of a host from the last, the characters of an endpoint. Two patterns can match one name only if
// the stem of one starts the other's, so a large policy can be examined a few patterns at a time.
type Stem string

// StemOf returns the stem of a pattern. That of a path must be absolute.
func StemOf(kind rawx.Kind, pattern string) Stem {
	if kind == rawx.Path {
		literal, _ := text.SplitGlob(pattern)
		return Stem(strings.TrimPrefix(strings.TrimSuffix(literal, "/")+"/", "/"))
	}
	steps := strings.Split(pattern, "")
	if kind == rawx.Host {
		steps = strings.Split(pattern, ".")
		slices.Reverse(steps)
	}
	// An exact name ends in an empty step, which starts no longer name.
	stem := strings.Join(steps, "/") + "//"
	return Stem(strings.TrimSuffix(stem, "*//"))
}

// Starts yields each stem that starts s, from the empty one to s itself.
func (s Stem) Starts() iter.Seq[Stem] {
	return func(yield func(Stem) bool) {
		for end := range len(s) + 1 {
			if (end == 0 || s[end-1] == '/') && !yield(s[:end]) {
				return
			}
		}
	}
}

// Index finds, among many items, those whose stems meet a given one.
type Index[Item any] struct{ at, below map[Stem][]Item }

// Add files an item under a stem.
func (x *Index[Item]) Add(stem Stem, item Item) {
	if x.at == nil {
		x.at, x.below = map[Stem][]Item{}, map[Stem][]Item{}
	}
	x.at[stem] = append(x.at[stem], item)
	for start := range stem.Starts() {
		if start != stem {
			x.below[start] = append(x.below[start], item)
		}
	}
}

// Near yields the items whose stem starts this one, or starts with it.
func (x *Index[Item]) Near(stem Stem) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		all := func(items []Item) bool {
			return !slices.ContainsFunc(items, func(item Item) bool { return !yield(item) })
		}
		for start := range stem.Starts() {
			if !all(x.at[start]) {
				return
			}
		}
		all(x.below[stem])
	}
}

// Meets reports whether any item is near a stem.
func (x *Index[Item]) Meets(stem Stem) bool {
	for range x.Near(stem) {
		return true
	}
	return false
}
