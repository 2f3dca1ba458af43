package policy

import (
	"slices"
	"strings"

	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// PlainlyReadsAll reports whether the patterns alone show that [Policy.Decide] would permit
// a read of any path below a folder, so that a search need not look inside it.
// It errs towards false.
func (p *Policy) PlainlyReadsAll(folder rawx.Resource, confinement Confinement) bool {
	coversAll := func(pattern string) bool { return strings.HasSuffix(pattern, "/**") && folder.Matches(pattern) }
	mayCoverSome := func(pattern string) bool {
		literal, _ := text.SplitGlob(text.Fold(pattern))
		start, name := strings.TrimSuffix(literal, "/")+"/", text.Fold(strings.TrimSuffix(folder.Name, "/"))+"/"
		return strings.HasPrefix(start, name) || strings.HasPrefix(name, start)
	}
	grantsAll := func(grant rawx.Grant) bool {
		return grant.Allowed.Contains(rawx.Read) && slices.ContainsFunc(grant.Paths.Allow, coversAll) && !slices.ContainsFunc(grant.Paths.Deny, mayCoverSome)
	}
	for position := range p.layers {
		l := &p.layers[position]
		never := l.matched.Never
		isForbidden := slices.ContainsFunc(p.protection.Private, mayCoverSome) ||
			slices.ContainsFunc(never.Paths, mayCoverSome) && !slices.ContainsFunc(never.Except, coversAll)
		if !l.Held.IsSuperadmin() && (isForbidden || !slices.ContainsFunc(l.matched.GrantsThatApply(confinement.holdsFor(position)), grantsAll)) {
			return false
		}
	}
	return len(folder.Aliases) == 0
}
