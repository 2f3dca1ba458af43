package plan

import (
	"math"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
)

// role is what a pattern is for, where that changes how it is searched for.
type role uint8

const (
	// opening patterns let something through.
	opening role = iota
	// closing patterns hold something back.
	closing
	never
	except
	// protectedConfig patterns are not sought inside installed packages, which could then never be removed.
	protectedConfig
)

// cursor is what is left of a pattern once a walk has matched its start.
type cursor struct {
	role role
	// rest is the pattern's remaining segments.
	rest []segment
	// reserves is set if the name that the pattern spells out must be taken when it is absent.
	reserves bool
}

// segment is one part of a pattern, between slashes.
type segment struct {
	// text is a name, or a folded glob: erring towards a match is harmless.
	text   string
	isGlob bool
}

func (s segment) isAnyDepth() bool { return s.isGlob && s.text == "**" }

func (s segment) matches(name, foldedName string) bool {
	if !s.isGlob {
		return s.text == name
	}
	// In lower case a class could exclude what it ought to match.
	return strings.Contains(s.text, "[") || doublestar.MatchUnvalidated(s.text, foldedName)
}

func newCursors(role role, reserves bool, patterns ...string) (cursors []cursor) {
	for _, pattern := range patterns {
		// No limit applies, since a pattern left out would leave its files open.
		alternatives, _ := fspath.Alternatives(pattern, math.MaxInt)
		for _, pieces := range alternatives {
			alternative := strings.Join(pieces, "")
			c := cursor{role: role}
			for part := range strings.SplitSeq(alternative, "/") {
				if name, rest := text.SplitGlob("/" + part); rest != "" {
					c.rest = append(c.rest, segment{text.Fold(part), true})
				} else if part != "" {
					c.rest = append(c.rest, segment{name[1:], false})
				}
			}
			c.reserves = reserves && isLiteral(alternative)
			cursors = append(cursors, c)
		}
	}
	return cursors
}

// isLiteral reports whether a pattern names one path, with or without all below it.
func isLiteral(pattern string) bool {
	_, rest := text.SplitGlob(pattern)
	return rest == "" || rest == "/**"
}

// coversAll reports whether the pattern matches everything from here down.
func (c cursor) coversAll() bool {
	return len(c.rest) > 0 && !slices.ContainsFunc(c.rest, func(s segment) bool { return !s.isAnyDepth() })
}

// isAtEnd reports whether the pattern may match here, or a name of any kind just below.
func (c cursor) isAtEnd() bool {
	return !slices.ContainsFunc(c.rest, func(s segment) bool { return !s.isGlob || !s.matches(policy.AnyName, policy.AnyName) })
}

// mayOpen reports whether the pattern can leave something open below a folder that looks closed.
// A deny such as "a/*" can: it closes the folder's entries, and not what lies deeper.
func (c cursor) mayOpen() bool {
	return c.role == opening || c.role == except ||
		c.role != protectedConfig && slices.ContainsFunc(c.rest, func(s segment) bool { return !s.isAnyDepth() && s.matches(policy.AnyName, policy.AnyName) })
}
