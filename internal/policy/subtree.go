package policy

import (
	"slices"
	"strings"

	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// PlainlyReadsAll reports whether the patterns alone show that [Decide] would permit
// a read of any path below a folder, so that a search need not look inside it.
// It errs towards false.
func (p *Policy) PlainlyReadsAll(folder rawx.Resource, confined bool) bool {
	coversAll := func(pattern string) bool { return strings.HasSuffix(pattern, "/**") && folder.Matches(pattern) }
	mayCoverSome := func(pattern string) bool {
		literal, _ := text.SplitGlob(text.Fold(pattern))
		start, name := strings.TrimSuffix(literal, "/")+"/", text.Fold(strings.TrimSuffix(folder.Name, "/"))+"/"
		return strings.HasPrefix(start, name) || strings.HasPrefix(name, start)
	}
	grantsAll := func(grant rawx.Grant) bool {
		return grant.Allowed.Contains(rawx.Read) && slices.ContainsFunc(grant.Paths.Allow, coversAll) && !slices.ContainsFunc(grant.Paths.Deny, mayCoverSome)
	}
	if len(folder.Aliases) > 0 || slices.ContainsFunc(p.Ceilings, func(ceiling *Policy) bool { return !ceiling.PlainlyReadsAll(folder, confined) }) {
		return false
	}
	isForbidden := slices.ContainsFunc(p.Protection.Private, mayCoverSome) ||
		slices.ContainsFunc(p.Never.Paths, mayCoverSome) && !slices.ContainsFunc(p.Never.Except, coversAll)
	return p.Held.IsSuperadmin() || !isForbidden && slices.ContainsFunc(p.GrantsThatApply(confined), grantsAll)
}
