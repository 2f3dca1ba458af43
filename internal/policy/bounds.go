package policy

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Bounds are a policy as lists, for a sandbox that cannot ask about each file. They never open more than the policy does.
type Bounds struct {
	// Never are the patterns of the paths under `never`, and Except those that lift every one of them.
	Never, Except []string
	// Writable are the folders that a confined call is granted whole, carve-outs apart.
	Writable []string
	// Hosts are the patterns of those that it may reach, and ClosedHosts those under `never` or carved out.
	Hosts, ClosedHosts []string
	// Unconfined are the rules for the commands that may leave the sandbox.
	Unconfined []string
}

// Bounds leaves out the grants that expire, since a list would outlast them.
func (p *Policy) Bounds() (b Bounds) {
	permits := func(capability rawx.Capabilities, kind rawx.Kind, name string) bool {
		return !p.Objects(Access(capability, rawx.Resource{Kind: kind, Name: name}), Circumstances{Confinement: InSandbox()})
	}
	for _, pattern := range p.Patterns(rawx.Path) {
		switch folder, rest := text.SplitGlob(pattern.Glob); {
		case pattern.List == NeverList:
			b.Never = appendNew(b.Never, pattern.Glob)
		case pattern.List == ExceptList && p.exceptsEverywhere(pattern.Glob):
			b.Except = appendNew(b.Except, pattern.Glob)
		case pattern.List == AllowList && pattern.Allowed.Contains(rawx.Write) && pattern.Expires.IsZero() &&
			rest == "/**" && folder != "" && permits(rawx.Write, rawx.Path, path.Join(folder, AnyName)):
			b.Writable = appendNew(b.Writable, folder)
		}
	}
	for _, pattern := range p.Patterns(rawx.Host) {
		isOpen := false
		for capability := range rawx.All.Each() {
			isOpen = isOpen || permits(capability, rawx.Host, strings.Replace(pattern.Glob, "*", "any", 1))
		}
		if pattern.List == AllowList && isOpen && pattern.Expires.IsZero() && pattern.Glob != "*" {
			b.Hosts = appendNew(b.Hosts, pattern.Glob)
		} else if pattern.List == NeverList || pattern.List == DenyList && !isOpen {
			b.ClosedHosts = appendNew(b.ClosedHosts, pattern.Glob)
		}
	}
	rules := sandboxRules{layers: p.layers}
	for _, rule := range p.Listed(func(r Rules) []string { return r.Unconfined }) {
		if !slices.ContainsFunc(p.layers, func(l layer) bool { return rules.wantsSandbox(l) && !slices.Contains(l.Unconfined, rule) }) {
			b.Unconfined = append(b.Unconfined, forOwnSandbox(rule)...)
		}
	}
	return b
}

// exceptsEverywhere is needed because one layer's exception does not lift another's `never`.
func (p *Policy) exceptsEverywhere(glob string) bool {
	return !slices.ContainsFunc(p.layers, func(l layer) bool {
		return len(l.matched.Never.Paths) > 0 && !slices.Contains(l.matched.Never.Except, glob)
	})
}

// WorkTrees returns the tops of the git work trees that are the agent's own: the projects, and then each folder
// above one whose .git a grant names. Any other repository around a project could be a program's work.
func (p *Policy) WorkTrees() []string {
	tops := slices.Clone(p.projects)
	for _, l := range p.layers[:p.own+1] {
		for _, grant := range l.matched.Grants {
			for _, pattern := range grant.Paths.Allow {
				if !strings.HasSuffix(pattern, "/.git/**") {
					continue
				}
				folder, rest := text.SplitGlob(pattern)
				top := strings.TrimSuffix(folder, "/.git")
				if rest == "/**" && slices.ContainsFunc(p.projects, func(project string) bool { return strings.HasPrefix(project, top+"/") }) {
					tops = appendNew(tops, top)
				}
			}
		}
	}
	return tops
}
