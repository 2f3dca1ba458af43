package search

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/internal/text"
)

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
	const syntax = `*?[]{}\`
	names := &notableNames{literals: map[string]bool{}}
	for _, pattern := range patterns {
		// Folding both sides errs towards notable where case is ignored.
		for segment := range strings.SplitSeq(text.Fold(pattern), "/") {
			first, last := strings.IndexAny(segment, syntax), strings.LastIndexAny(segment, syntax)
			switch {
			case segment == "**":
			case first < 0:
				names.literals[segment] = true
			case !doublestar.ValidatePattern(segment) || strings.Contains(segment, "["):
				// Braces that span folders, and classes that lower case would alter, defeat the shortcut.
				names.all = true
			default:
				if glob := (segmentGlob{segment, segment[:first], segment[last+1:]}); !slices.Contains(names.globs, glob) {
					names.globs = append(names.globs, glob)
				}
			}
		}
	}
	return names
}

func (n *notableNames) Notable(name string) bool {
	name = text.Fold(name)
	return n.all || n.literals[name] || slices.ContainsFunc(n.globs, func(g segmentGlob) bool {
		return strings.HasPrefix(name, g.prefix) && strings.HasSuffix(name, g.suffix) && doublestar.MatchUnvalidated(g.glob, name)
	})
}
