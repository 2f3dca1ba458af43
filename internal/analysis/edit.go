package analysis

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// edit replaces part of a command's text, and leaves the rest exactly as it was written.
type edit struct {
	start, end  uint
	replacement string
}

// apply makes the edits, but none that lies inside another.
func apply(source string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var edited strings.Builder
	var done uint
	for _, e := range edits {
		if e.start >= done && e.end <= uint(len(source)) {
			edited.WriteString(source[done:e.start] + e.replacement)
			done = e.end
		}
	}
	return edited.String() + source[done:]
}

func written(source string, node syntax.Node) string {
	end := min(node.End().Offset(), uint(len(source)))
	return source[min(node.Pos().Offset(), end):end]
}
