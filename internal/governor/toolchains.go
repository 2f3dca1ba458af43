package governor

import (
	"fmt"
	"path"
	"slices"
	"sync"

	"example.com/remit/internal/analysis/search"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rawx"
)

// Toolchains returns what a confined call in an environment is shown of the machine, besides its grants.
func (g *Governor) Toolchains(p *policy.Policy, getenv func(name string) string) *toolchain.Machine {
	// A subagent must not follow a link that its parent has made.
	widest := p.Widest()
	files := sync.OnceValue(func() policy.FileAccess { return widest.FileAccess(policy.ConfinedCall{}) })
	mayEdit := func(name string) bool {
		return files().On(rawx.Resource{Kind: rawx.Path, Name: name}).Contains(rawx.Write)
	}
	var writable []string
	for _, pattern := range widest.Patterns(rawx.Path) {
		if pattern.Allowed.Contains(rawx.Write) {
			writable = append(writable, pattern.Glob)
		}
	}
	projects := p.WorkTrees()
	return g.toolchains.Find(toolchain.Request{
		Getenv: getenv, Projects: projects, MayEdit: mayEdit, Policy: fmt.Sprintf("%q", writable),
		// A checkout, or the move of a folder, can put a file where the agent may not write it.
		IsWritable: func(name string) bool {
			isAround := func(project string) bool { return fspath.Within(project, name) }
			return slices.ContainsFunc(projects, isAround) || mayEdit(name) || mayEdit(path.Join(path.Dir(name), policy.AnyName))
		},
	})
}

// decideWithToolchains is [Decide] for which a confined call may name what its sandbox shows it anyway.
// Few calls do, so the machine is looked at only for those.
func (g *Governor) decideWithToolchains(p *policy.Policy, request *Request, listings *search.Listings) Ruling {
	ruling := decide(p, *request, listings)
	if ruling.Sandbox != policy.Confined || !slices.ContainsFunc(ruling.Objections, func(o policy.Objection) bool {
		need, isAccess := ruling.Needs[o.Need].(policy.AccessNeed)
		return o.Ground == policy.MissingGrant && isAccess && need.IsOnPath() && need.Capabilities == rawx.Read
	}) {
		return ruling
	}
	request.shown = g.Toolchains(p, request.Getenv).Shown()
	return decide(p, *request, listings)
}

// withStores replaces [toolchain.StoresPattern] with a pattern for each package store of a home.
func (b *binder) withStores(patterns, projects []string, userHome string) []string {
	i := slices.Index(patterns, toolchain.StoresPattern)
	if i < 0 {
		return patterns
	}
	if _, isKnown := b.stores[userHome]; !isKnown {
		var found []string
		for _, folder := range toolchain.Stores(withHome(b.getenv, userHome), projects) {
			found = append(found, text.EscapeGlob(folder)+"/**")
		}
		b.stores = map[string][]string{userHome: found}
	}
	return slices.Concat(patterns[:i], b.stores[userHome], b.withStores(patterns[i+1:], projects, userHome))
}

func withHome(getenv func(name string) string, home string) func(name string) string {
	return func(name string) string {
		if name == "HOME" {
			return home
		}
		return getenv(name)
	}
}
