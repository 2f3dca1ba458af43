package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
)

// maxBraces bounds the braces in one word, which SplitBraces takes quadratic time over.
const maxBraces = 1000

// braces returns the words that brace expansion makes of one.
func (x *expander) braces(word *syntax.Word) [][]syntax.WordPart {
	count := 0
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			count += strings.Count(literal.Value, "{")
		}
	}
	split := syntax.Word{Parts: word.Parts}
	if count == 0 || count <= maxBraces && !syntax.SplitBraces(&split) {
		return [][]syntax.WordPart{word.Parts}
	}
	words, ok := x.alternatives(split.Parts)
	if !ok || count > maxBraces {
		x.record.Refuse(fmt.Errorf("braces expand to more than %d words", effects.MaxWords), x.text(word))
		return nil
	}
	for i, parts := range words {
		words[i] = x.rejoin(parts, word)
	}
	return words
}

// alternatives returns each way of choosing from the braces among the parts. It fails if there are too many.
func (x *expander) alternatives(parts []syntax.WordPart) ([][]syntax.WordPart, bool) {
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		tails := [][]syntax.WordPart{{part}}
		if brace, ok := part.(*syntax.BraceExp); ok {
			if tails, ok = x.elements(brace); !ok || len(words)*len(tails) > effects.MaxWords {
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
		if !x.spend(len(words) * (1 + len(words[0])/8)) {
			return nil, false
		}
	}
	return words, true
}

// elements returns the choices that one pair of braces offers.
func (x *expander) elements(brace *syntax.BraceExp) ([][]syntax.WordPart, bool) {
	var elements [][]syntax.WordPart
	if brace.Sequence {
		for _, text := range sequence(brace.Elems) {
			elements = append(elements, []syntax.WordPart{&syntax.Lit{Value: text}})
		}
		return elements, len(elements) > 0
	}
	for _, element := range brace.Elems {
		more, ok := x.alternatives(element.Parts)
		elements = append(elements, more...)
		if !ok || len(elements) > effects.MaxWords {
			return nil, false
		}
	}
	return elements, true
}

// sequence expands {from..to..step}, or returns nothing if that is too long.
func sequence(bounds []*syntax.Word) []string {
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
	if count > effects.MaxWords {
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

// rejoin merges the literals of an expanded word. Bash expands braces in the raw
// text, so the pieces can form an expansion that the parser never saw.
func (x *expander) rejoin(parts []syntax.WordPart, word *syntax.Word) []syntax.WordPart {
	var joined []syntax.WordPart
	for _, part := range parts {
		literal, isLiteral := part.(*syntax.Lit)
		if isLiteral && (strings.ContainsAny(literal.Value, "$`") || literal.Value == `\`) {
			x.notModelled(x.state, x.text(word), "")
		}
		if isLiteral && literal.Value == "" {
			continue
		}
		if isLiteral && len(joined) > 0 {
			switch previous := joined[len(joined)-1].(type) {
			case *syntax.Lit:
				joined[len(joined)-1] = &syntax.Lit{Value: previous.Value + literal.Value}
				continue
			case *syntax.ParamExp:
				if previous.Short && syntax.ValidName("_"+literal.Value[:1]) {
					x.notModelled(x.state, x.text(word), "")
				}
			}
		}
		joined = append(joined, part)
	}
	return joined
}
