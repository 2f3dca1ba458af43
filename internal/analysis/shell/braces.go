package shell

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/fspath"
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
	words, ok := fspath.BraceExpander{MaxWords: effects.MaxWords, Spend: x.spend}.Expand(split.Parts)
	if !ok || count > maxBraces {
		x.record.Refuse(fmt.Errorf("braces expand to more than %d words", effects.MaxWords), x.text(word))
		return nil
	}
	for i, parts := range words {
		words[i] = x.rejoin(parts, word)
	}
	return words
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
