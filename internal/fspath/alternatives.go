package fspath

import "mvdan.cc/sh/v3/syntax"

// Alternatives expands the braces of a policy's path pattern, and fails if that makes more patterns than the limit.
// Each comes in pieces, cut wherever a brace stood.
func Alternatives(pattern string, limit int) (alternatives [][]string, ok bool) {
	words, ok := BraceExpander{MaxWords: limit}.Expand(splitPattern(pattern))
	for _, parts := range words {
		pieces := make([]string, len(parts))
		for i, part := range parts {
			pieces[i] = part.(*syntax.Lit).Value
		}
		alternatives = append(alternatives, pieces)
	}
	return alternatives, ok
}

// splitPattern finds braces as doublestar does. Unlike the shell's, they hold
// no sequences, may offer a single choice, and do not open within a class.
func splitPattern(pattern string) (parts []syntax.WordPart) {
	var brace *syntax.BraceExp
	var literalStart, braceStart, choiceStart, depth int
	inClass := false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[' && depth == 0:
			inClass = c != ']'
		case c == '{':
			if depth++; depth == 1 {
				brace, braceStart, choiceStart = &syntax.BraceExp{}, i, i+1
			}
		case c == '}' && depth > 1:
			depth--
		case (c == ',' || c == '}') && depth == 1:
			brace.Elems = append(brace.Elems, &syntax.Word{Parts: splitPattern(pattern[choiceStart:i])})
			choiceStart = i + 1
			if c == '}' {
				parts = append(parts, &syntax.Lit{Value: pattern[literalStart:braceStart]}, brace)
				literalStart, depth = i+1, 0
			}
		}
	}
	return append(parts, &syntax.Lit{Value: pattern[literalStart:]})
}
