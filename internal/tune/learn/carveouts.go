package learn

import (
	"path"
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

// denies returns what the person has carved out of the grants that a proposal replaces, for any of these capabilities.
func (l *Learner) denies(kind rawx.Kind, capabilities rawx.Capabilities) (patterns []string) {
	for _, grant := range l.current.Grants {
		switch {
		case isKept(grant) || grant.Allowed&capabilities == 0:
		case kind == rawx.Path:
			patterns = append(patterns, grant.Paths.Deny...)
		case kind == rawx.Host:
			patterns = append(patterns, grant.Hosts.Deny...)
		}
	}
	return patterns
}

// covers matches a path as a deny does.
func covers(denies []string, file rawx.Resource) bool {
	return slices.ContainsFunc(denies, func(pattern string) bool { return file.MatchesAnyName(policy.WithContents(pattern)) })
}

// isCarvedOut goes by the deny alone for a path, where a deny always wins. Among hosts a more specific allow does.
func (l *Learner) isCarvedOut(capabilities rawx.Capabilities, resource rawx.Resource) bool {
	if resource.Kind == rawx.Path {
		return covers(l.denies(rawx.Path, capabilities), resource)
	}
	// "*" is no choice against any one host, and the proposal keeps it.
	named := slices.DeleteFunc(l.denies(resource.Kind, capabilities), func(pattern string) bool { return pattern == "*" })
	return slices.ContainsFunc(named, resource.Matches) && !rawx.Check(l.current.GrantsThatApply(false), resource, capabilities).Permitted()
}

// pathCarveOuts returns the secrets and present denies that a grant could reach and that `never` does not already cover.
func (l *Learner) pathCarveOuts(grant Grant) (patterns []string) {
	project, never := text.EscapeGlob(l.current.Projects[0]), l.current.CoveringFolders().Never
	var allowed, candidates []string
	for _, rule := range grant.Allow[rawx.Path] {
		allowed = append(allowed, path.Join(project, rule.Name))
	}
	if grant.Capability != rawx.Action {
		for _, secret := range secretsInAProject() {
			candidates = append(candidates, path.Join(project, secret))
		}
	}
	for _, candidate := range append(candidates, l.denies(rawx.Path, grant.Capability)...) {
		glob := policy.WithContents(candidate)
		paths, err := sample.Paths([][]string{{glob}, allowed, never.Paths, never.Except}, func(p string) bool { return p == glob })
		isReached := err != nil || slices.ContainsFunc(paths, func(name string) bool {
			file := rawx.Resource{Kind: rawx.Path, Name: name}
			return !never.Covers(file) && slices.ContainsFunc(allowed, file.Matches)
		})
		if short := l.shorten(candidate); isReached && !slices.Contains(patterns, short) {
			patterns = append(patterns, short)
		}
	}
	return patterns
}

// hostCarveOuts returns the present denies. A grant of exact hosts reaches none of them, but they keep a page from loading those hosts.
func (l *Learner) hostCarveOuts(grant Grant) []string {
	patterns := slices.Compact(slices.Sorted(slices.Values(l.denies(rawx.Host, grant.Capability&rawx.Read))))
	return slices.DeleteFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(grant.Allow[rawx.Host], func(rule Rule) bool { return rule.Name == pattern })
	})
}
