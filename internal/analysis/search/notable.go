package search

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/text"
)

const mostAlternatives = 256

// notableNames holds every segment of the policy's patterns but "**". A name
// that matches none of them can only be swallowed by a "**", and so cannot
// change a verdict. That spares almost every file of a large tree the full decision.
type notableNames struct {
	all      bool
	literals map[string]bool
	globs    []segmentGlob
}

// segmentGlob carries the literal ends of a glob, which rule out most names cheaply.
type segmentGlob struct{ glob, prefix, suffix string }

// NameMatcher returns a fast test of whether a file's name may match any segment of some patterns. It errs towards yes.
func NameMatcher(patterns []string) func(name string) bool { return newNotableNames(patterns).Notable }

func newNotableNames(patterns []string) *notableNames {
	names := &notableNames{literals: map[string]bool{}}
	for _, pattern := range patterns {
		// Folding both sides errs towards notable where case is ignored.
		alternatives := [][]string{{text.Fold(pattern)}}
		if strings.Contains(pattern, "{") {
			// Without braces a glob has longer literal ends.
			var ok bool
			alternatives, ok = fspath.Alternatives(alternatives[0][0], mostAlternatives)
			names.all = names.all || !ok
		}
		for _, pieces := range alternatives {
			for i := 1; i < len(pieces); i++ {
				// Joined, two single stars would read as "**".
				names.all = names.all || strings.HasSuffix(strings.Join(pieces[:i], ""), "*") && strings.HasPrefix(pieces[i], "*")
			}
			segments := strings.Split(strings.Join(pieces, ""), "/")
			for i, segment := range segments {
				// A star between two names would make every name notable. What it matches is
				// in a notable folder, and so is judged anyway, and passes nothing on to plain files.
				isName := func(at int) bool { return at >= 0 && at < len(segments) && strings.Trim(segments[at], "*") != "" }
				if segment != "*" || !isName(i-1) || !isName(i+1) {
					names.add(segment)
				}
			}
		}
	}
	return names
}

func (n *notableNames) add(segment string) {
	const syntax = `*?[]{}\`
	switch first, last := strings.IndexAny(segment, syntax), strings.LastIndexAny(segment, syntax); {
	case segment == "**":
	case first < 0:
		n.literals[segment] = true
	case !doublestar.ValidatePattern(segment) || strings.Contains(segment, "["):
		// Classes that lower case would alter defeat the shortcut.
		n.all = true
	default:
		if glob := (segmentGlob{segment, segment[:first], segment[last+1:]}); !slices.Contains(n.globs, glob) {
			n.globs = append(n.globs, glob)
		}
	}
}

func (n *notableNames) Notable(name string) bool {
	name = text.Fold(name)
	for i := range n.globs {
		g := &n.globs[i]
		// A single byte rules out most.
		if name == "" || g.prefix != "" && g.prefix[0] != name[0] || g.suffix != "" && g.suffix[len(g.suffix)-1] != name[len(name)-1] {
			continue
		}
		if strings.HasPrefix(name, g.prefix) && strings.HasSuffix(name, g.suffix) && doublestar.MatchUnvalidated(g.glob, name) {
			return true
		}
	}
	return n.all || n.literals[name]
}
