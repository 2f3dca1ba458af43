package rawx

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ParsePattern checks a pattern for resources of the given kind and returns
// it in the form that matching expects.
//
//   - Hosts: "*", "*.suffix" (any depth, never the apex) or an exact host.
//   - Paths: a glob. "**" crosses folders, wildcards match dot files, and
//     "dir/**" includes dir. Only absolute patterns ever match.
//   - Endpoints: a name with an optional trailing "*".
func ParsePattern(kind Kind, pattern string) (string, error) {
	if pattern == "" {
		return "", errors.New("a pattern cannot be empty")
	}
	switch kind {
	case Host:
		return parseHostPattern(pattern)
	case Path:
		if !doublestar.ValidatePattern(pattern) {
			return "", fmt.Errorf("%q is not a valid glob: close or escape each [ and {", pattern)
		}
		if strings.HasPrefix(pattern, "/") {
			return path.Clean(pattern), nil
		}
		return pattern, nil
	case Endpoint:
		if strings.Contains(strings.TrimSuffix(pattern, "*"), "*") {
			return "", fmt.Errorf("%q: an endpoint pattern takes one * at its end only", pattern)
		}
		return pattern, nil
	default:
		return "", fmt.Errorf("resources of kind %q have no patterns", kind)
	}
}

func parseHostPattern(pattern string) (string, error) {
	if pattern == "*" {
		return pattern, nil
	}
	name, isWildcard := strings.CutPrefix(pattern, "*.")
	if strings.Contains(name, "*") {
		return "", fmt.Errorf("%q: a host pattern is *, *.suffix or an exact host", pattern)
	}
	if strings.ContainsAny(name, ",;{}") {
		return "", fmt.Errorf("%q: a pattern names one host: list each alone", pattern)
	}
	host, err := ParseHost(name)
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: write the host alone, with no scheme, port or path", err)
	case !isWildcard:
		return host.Name, nil
	case isAddress(host.Name):
		return "", fmt.Errorf("%q: an address has no subdomains", pattern)
	default:
		return "*." + host.Name, nil
	}
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil
}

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
		return matchPath(pattern, name) || r.FoldCase && matchPath(strings.ToLower(pattern), strings.ToLower(name))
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
