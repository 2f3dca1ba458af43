package fspath

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// BraceExpander expands the braces of shell words and of path patterns. The one in mvdan.cc/sh/v3/expand
// imports os/user, which would link the hook with the C library and slow its start.
type BraceExpander struct {
	MaxWords int
	// Spend, if set, is told of the work done, and stops the expansion by returning false.
	Spend func(steps int) bool
}

// Expand returns each way of choosing from the braces among the parts. It fails if there are too many.
func (x BraceExpander) Expand(parts []syntax.WordPart) ([][]syntax.WordPart, bool) {
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		tails := [][]syntax.WordPart{{part}}
		if brace, ok := part.(*syntax.BraceExp); ok {
			if tails, ok = x.elements(brace); !ok || len(words)*len(tails) > x.MaxWords {
				return nil, false
			}
		}
		var longer [][]syntax.WordPart
		for _, head := range words {
			for _, tail := range tails {
				longer = append(longer, slices.Concat(head, tail))
			}
		}
		words = longer
		if x.Spend != nil && !x.Spend(len(words)*(1+len(words[0])/8)) {
			return nil, false
		}
	}
	return words, true
}

// elements returns the choices that one pair of braces offers.
func (x BraceExpander) elements(brace *syntax.BraceExp) ([][]syntax.WordPart, bool) {
	var elements [][]syntax.WordPart
	if brace.Sequence {
		for _, text := range x.sequence(brace.Elems) {
			elements = append(elements, []syntax.WordPart{&syntax.Lit{Value: text}})
		}
		return elements, len(elements) > 0
	}
	for _, element := range brace.Elems {
		more, ok := x.Expand(element.Parts)
		elements = append(elements, more...)
		if !ok || len(elements) > x.MaxWords {
			return nil, false
		}
	}
	return elements, true
}

// sequence expands {from..to..step}, or returns nothing if that is too long.
func (x BraceExpander) sequence(bounds []*syntax.Word) []string {
	first, last, step := bounds[0].Lit(), bounds[1].Lit(), int64(1)
	if len(bounds) > 2 {
		step, _ = strconv.ParseInt(strings.TrimLeft(bounds[2].Lit(), "+-"), 10, 32)
		step = max(step, 1)
	}
	from, fromErr := strconv.ParseInt(first, 10, 32)
	to, toErr := strconv.ParseInt(last, 10, 32)
	letters := fromErr != nil && toErr != nil && len(first) == 1 && len(last) == 1
	if letters {
		from, to = int64(first[0]), int64(last[0])
	} else if fromErr != nil || toErr != nil {
		return nil
	}
	count, width := max(from-to, to-from)/step+1, 0
	if count > int64(x.MaxWords) {
		return nil
	}
	if to < from {
		step = -step
	}
	for _, bound := range []string{first, last} {
		if digits := strings.TrimPrefix(bound, "-"); len(digits) > 1 && digits[0] == '0' {
			width = max(len(first), len(last))
		}
	}
	texts := make([]string, count)
	for i := range count {
		if letters {
			texts[i] = fmt.Sprintf("%c", from+i*step)
		} else {
			texts[i] = fmt.Sprintf("%0*d", width, from+i*step)
		}
	}
	return texts
}
