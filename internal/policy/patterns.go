package policy

import (
	"iter"
	"slices"
	"strings"
	"time"

	"example.com/remit/rawx"
)

// List is a kind of list of patterns.
type List uint8

// The lists: a grant's allow and deny, never's own and its except, confirm.writes, and self-protection's two.
const (
	AllowList List = iota
	DenyList
	NeverList
	ExceptList
	ConfirmList
	PrivateList
	ReadOnlyList
)

// Role is the list that a pattern stands in. Two lists of one policy never have equal roles.
type Role struct {
	List List
	// Grant, Allowed, When and Requests are those of the grant, for its lists.
	Grant    string
	Allowed  rawx.Capabilities
	When     Condition
	Requests string
	// IsSecret tells the part of the NeverList that is written under `secrets.files`.
	IsSecret bool

	layer int
	// namesakes counts the earlier grants of the same id.
	namesakes int
}

// Pattern is one pattern of a policy. It shows where a verdict can change, and only a decision shows how.
type Pattern struct {
	Role
	// Written is the pattern to show to a person, and Glob the one to match with.
	Written, Glob string
	// Expires is that of its grant.
	Expires time.Time
}

// Patterns returns all of the policy's patterns for one kind of resource, list by list.
func (p *Policy) Patterns(kind rawx.Kind) (patterns []Pattern) {
	for position := range p.layers {
		l := &p.layers[position]
		add := func(role Role, expires time.Time, written, globs []string) {
			role.layer = position
			for i := range written {
				patterns = append(patterns, Pattern{role, written[i], globs[i], expires})
			}
		}
		namesakes := map[string]int{}
		for i, grant := range l.Grants {
			written, matched := ScopeOf(&grant.Grant, kind), ScopeOf(&l.matched.Grants[i].Grant, kind)
			role := Role{List: AllowList, Grant: grant.ID, Allowed: grant.Allowed, When: grant.When, Requests: grant.DescribeRequests(), namesakes: namesakes[grant.ID]}
			add(role, grant.Expires, written.Allow, matched.Allow)
			role.List = DenyList
			add(role, grant.Expires, written.Deny, matched.Deny)
			namesakes[grant.ID]++
		}
		if kind == rawx.Path {
			add(Role{List: ConfirmList}, time.Time{}, l.Confirm.Writes, l.matched.Confirm.Writes)
		}
		add(Role{List: NeverList}, time.Time{}, l.Never.patternsFor(kind), l.matched.Never.patternsFor(kind))
		if kind == rawx.Path {
			add(Role{List: NeverList, IsSecret: true}, time.Time{}, l.Secrets.Files, l.matched.Never.Paths[len(l.Never.Paths):])
			add(Role{List: ExceptList}, time.Time{}, l.Never.Except, l.matched.Never.Except)
		}
	}
	return patterns
}

// ProtectedPatterns returns the patterns of self-protection, which belong to no layer.
func (p *Policy) ProtectedPatterns() (patterns []Pattern) {
	for i, glob := range slices.Concat(p.protection.Private, p.protection.ReadOnly, p.protection.Config) {
		role := Role{List: ReadOnlyList}
		if i < len(p.protection.Private) {
			role.List = PrivateList
		}
		patterns = append(patterns, Pattern{Role: role, Written: glob, Glob: glob})
	}
	return patterns
}

// PathGlobs returns every pattern that the policy matches paths against, those of its protection too.
func (p *Policy) PathGlobs() (globs []string) {
	for _, pattern := range slices.Concat(p.ProtectedPatterns(), p.Patterns(rawx.Path)) {
		globs = append(globs, pattern.Glob)
	}
	return globs
}

// Origin names, for a person, the layer that a list stands in.
func (o *Outline) Origin(role Role) string {
	switch l := &o.layers[role.layer]; {
	case role.List == PrivateList || role.List == ReadOnlyList:
		return "Remit"
	case l.fleet != nil:
		return "the fleet"
	case l.isBase:
		return "your own file"
	default:
		return "agent:" + l.Agent
	}
}

// ListedWithOrigin yields what one key of the policy lists, each item with its [Outline.Origin].
func (o *Outline) ListedWithOrigin(key func(Rules) []string) iter.Seq2[string, string] {
	return func(yield func(item, origin string) bool) {
		for i := range o.layers {
			for _, item := range key(o.layers[i].Rules) {
				if !yield(item, o.Origin(Role{layer: i})) {
					return
				}
			}
		}
	}
}

// ScopeOf returns a grant's patterns for one kind of resource.
func ScopeOf(grant *rawx.Grant, kind rawx.Kind) *rawx.Scope {
	switch kind {
	case rawx.Host:
		return &grant.Hosts
	case rawx.Endpoint:
		return &grant.Endpoints
	default:
		return &grant.Paths
	}
}

// WithContents returns the path pattern that also matches all below the folders that a pattern matches.
func WithContents(pattern string) string {
	if strings.HasSuffix(pattern, "/**") {
		return pattern
	}
	return strings.TrimSuffix(pattern, "/") + "/**"
}
