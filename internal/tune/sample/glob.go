package sample

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/internal/fspath"
)

const mostAlternatives = 1000

// tokens cuts a glob into "*", "?", whole classes, and single characters with their escapes.
func tokens(glob string) (all []string) {
	for glob != "" {
		length := tokenLength(glob)
		all, glob = append(all, glob[:length]), glob[length:]
	}
	return all
}

func tokenLength(glob string) int {
	switch glob[0] {
	case '\\':
		_, size := utf8.DecodeRuneInString(glob[1:])
		return 1 + size
	case '[':
		first := 1
		if strings.HasPrefix(glob, "[!") || strings.HasPrefix(glob, "[^") {
			first++
		}
		for i := first; i < len(glob); i++ {
			if glob[i] == '\\' {
				i++
			} else if glob[i] == ']' && i > first {
				return i + 1
			}
		}
		return len(glob)
	default:
		_, size := utf8.DecodeRuneInString(glob)
		return size
	}
}

// alternatives spells out the braces of a glob.
func alternatives(glob string) ([]string, error) {
	all, ok := fspath.Alternatives(glob, mostAlternatives)
	if !ok {
		return nil, errors.New("its braces have too many alternatives")
	}
	var globs []string
	for _, pieces := range all {
		whole, seam := strings.Join(pieces, ""), 0
		for _, piece := range pieces[:len(pieces)-1] {
			seam += len(piece)
			// The matcher reads a "**" or an empty name at the edge of braces in ways of its own.
			if strings.Contains(whole, "//") || joinsStars(whole[:seam], whole[seam:]) {
				return nil, errors.New("its braces touch a ** or leave a name empty")
			}
		}
		globs = append(globs, whole)
	}
	return globs, nil
}

// joinsStars reports whether a "**" lies on the seam between two pieces of a glob, or against it.
func joinsStars(left, right string) bool {
	return strings.HasSuffix(left, "**") || strings.HasPrefix(right, "**") || strings.HasSuffix(left, "*") && strings.HasPrefix(right, "*")
}

// segments returns the globs for each name of an absolute path pattern that has no braces.
func segments(glob string) ([]string, error) {
	for _, token := range tokens(glob) {
		if token != "/" && doublestar.MatchUnvalidated("a"+token+"b", "a/b") {
			return nil, errors.New("a part of it can match a /")
		}
	}
	return strings.FieldsFunc(glob, func(r rune) bool { return r == '/' }), nil
}
