package fspath

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

func joinedAlternatives(pattern, seam string, limit int) (joined []string) {
	alternatives, _ := Alternatives(pattern, limit)
	for _, pieces := range alternatives {
		joined = append(joined, strings.Join(pieces, seam))
	}
	return joined
}

func TestAlternatives(t *testing.T) {
	for pattern, want := range map[string]string{
		"/a":             "/a",
		"/{a,b/{c,d}}/e": "/|a|/e /|b/|c||/e /|b/|d||/e",
		"/{a}{,b}":       "/|a||| /|a||b|",
		"/{1..3}":        "/|1..3|",
		`/\{a,b\}`:       `/\{a,b\}`,
		"/[{]a,b[}]":     "/[{]a,b[}]",
		"/{a,b}{c,d}":    "",
	} {
		if got := strings.Join(joinedAlternatives(pattern, "|", 3), " "); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func FuzzAlternativesKeepTheMatches(f *testing.F) {
	f.Add("/{a,b/{c,d}}/e", "/b/d/e")
	f.Add(`/\{a,b\}`, "/{a,b}")
	f.Add("/[{]{a,[bc]}", "/{c")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		// The matcher takes any two bytes that are no UTF-8 for equal. A policy file holds none.
		if !doublestar.ValidatePattern(pattern) || len(pattern) > 40 || strings.Contains(pattern, "*") || !utf8.ValidString(pattern) {
			return
		}
		matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }
		if alternatives := joinedAlternatives(pattern, "", 1<<20); matches(pattern) && !slices.ContainsFunc(alternatives, matches) {
			t.Errorf("%q matches %q, and none of %q does", pattern, name, alternatives)
		}
	})
}
