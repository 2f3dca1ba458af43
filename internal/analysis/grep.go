package analysis

import (
	"cmp"
	"strings"
	"unicode"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/programs"
	"example.com/remit/internal/policy"
)

// grep is a run of ripgrep that searches hidden files too. It needs all that any reading of its globs would reach.
func (t toolCall) grep() {
	tree := policy.Tree{Ignore: policy.RipgrepIgnore, SkipFolders: []string{".git"}}
	root := cmp.Or(t.Input.Path, ".")
	if rest, ok := strings.CutPrefix(root, t.Dir); ok && (rest == "" || rest[0] == '/') {
		tree.Start = "." + rest
	}
	if t.Input.Type != "" {
		tree = programs.WithTypes(tree, t.Input.Type)
	}
	for _, split := range []func(string) []string{keepWhole, splitOutsideBraces, splitOutsideUnescapedBraces} {
		tree.Globs = splitGlobs(t.Input.Glob, split)
		t.touch("path", root, effects.Read.Below(tree))
	}
}

// splitGlobs reads Grep's glob argument: globs between blanks and commas. Versions of Claude Code
// differ on the commas of a field that has braces, which is left to splitBraced.
func splitGlobs(text string, splitBraced func(field string) []string) (globs []string) {
	for field := range strings.FieldsFuncSeq(text, IsJavaScriptSpace) {
		if strings.Contains(field, "{") && strings.Contains(field, "}") {
			globs = append(globs, splitBraced(field)...)
		} else {
			globs = append(globs, strings.FieldsFunc(field, func(c rune) bool { return c == ',' })...)
		}
	}
	return globs
}

func keepWhole(field string) []string { return []string{field} }

func splitOutsideBraces(field string) []string { return splitAtCommas(field, false) }

func splitOutsideUnescapedBraces(field string) []string { return splitAtCommas(field, true) }

// splitAtCommas splits outside braces. With hasEscapes, a brace after a backslash or in a class is an ordinary character.
func splitAtCommas(field string, hasEscapes bool) (globs []string) {
	depth, start, inClass := 0, 0, false
	for i := 0; i <= len(field); i++ {
		switch {
		case i == len(field) || field[i] == ',' && depth == 0:
			if i > start {
				globs = append(globs, field[start:i])
			}
			start = i + 1
		case hasEscapes && field[i] == '\\' && i+1 < len(field):
			i++
		case hasEscapes && (inClass || field[i] == '['):
			inClass = field[i] != ']'
		case field[i] == '{':
			depth++
		case field[i] == '}':
			depth = max(0, depth-1)
		}
	}
	return globs
}

// IsJavaScriptSpace is white space to the clients that are written in JavaScript.
func IsJavaScriptSpace(r rune) bool { return r == '\ufeff' || r != '\u0085' && unicode.IsSpace(r) }
