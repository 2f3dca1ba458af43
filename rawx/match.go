package rawx

import (
	"math"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/internal/text"
)

// Matches reports whether pattern names the resource. This is how an allow
// pattern is matched.
func (r Resource) Matches(pattern string) bool {
	if r.Kind == Path {
		return matchPath(pattern, r.Name)
	}
	return r.specificity(pattern) != noMatch
}

// MatchesAnyName reports whether pattern names the resource or an alias of
// it, ignoring case where FoldCase says so. This is how a deny pattern is matched.
func (r Resource) MatchesAnyName(pattern string) bool {
	if r.Kind != Path {
		return r.Matches(pattern)
	}
	matches := func(name string) bool {
		// Folding only adds matches: in lower case alone, [^a-z] would stop matching "A".
		return matchPath(pattern, name) || r.FoldCase && matchPath(text.Fold(pattern), text.Fold(name))
	}
	return matches(r.Name) || slices.ContainsFunc(r.Aliases, matches)
}

func matchPath(pattern, name string) bool {
	if name == "/" {
		// The library would take the root for a file with an empty name, which "/*" matches.
		return pattern == "/" || pattern != "" && strings.ReplaceAll(pattern, "/**", "") == ""
	}
	if !mayMatch(pattern, name) {
		return false
	}
	if doublestar.MatchUnvalidated(pattern, name) {
		return true
	}
	// The library lets "dir/**" include dir only where dir does not end in a wildcard.
	folder, isTree := strings.CutSuffix(pattern, "/**")
	return isTree && (strings.HasSuffix(folder, "*") || strings.HasSuffix(folder, "}")) && matchPath(folder, name)
}

// mayMatch cheaply rules out most paths, by the text before a pattern's first
// wildcard and the text just after a "**/" there. The glob library backtracks.
func mayMatch(pattern, name string) bool {
	start := literalStart(pattern)
	if !strings.HasPrefix(name, start) {
		return false
	}
	rest, isAnyDepth := strings.CutPrefix(pattern[len(start):], "/**/")
	return !isAnyDepth || strings.Contains(name[len(start):], literalStart(rest))
}

// literalStart leaves off a last slash, which "dir/**" does not require.
func literalStart(pattern string) string {
	for i := range len(pattern) {
		switch pattern[i] {
		case '*', '?', '[', '{', '\\':
			return strings.TrimSuffix(pattern[:i], "/")
		}
	}
	return pattern
}

const noMatch = -1

// specificity ranks how closely a host or endpoint pattern names the
// resource: an exact name first, then wildcards by how much they spell out.
func (r Resource) specificity(pattern string) int {
	switch {
	case pattern == "*":
		return 0
	case r.Kind == Host && strings.HasPrefix(pattern, "*."):
		if strings.HasSuffix(r.Name, pattern[1:]) {
			return len(pattern)
		}
	case r.Kind == Endpoint && strings.HasSuffix(pattern, "*"):
		if strings.HasPrefix(r.Name, pattern[:len(pattern)-1]) {
			return len(pattern)
		}
	case pattern == r.Name:
		return math.MaxInt
	}
	return noMatch
}

func (r Resource) bestSpecificity(patterns []string) int {
	best := noMatch
	for _, pattern := range patterns {
		best = max(best, r.specificity(pattern))
	}
	return best
}
