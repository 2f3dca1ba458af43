package policy

import (
	"slices"

	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Comparison holds two versions of a policy so that any difference in their answers comes from their rules.
type Comparison struct {
	// Before and After leave out a fleet's policy, which may hide a widening today and cease to tomorrow.
	// Before has the modes and the protection of After.
	Before, After *Policy
	// Modes are the changes of mode, which those two therefore do not show.
	Modes []ModeChange
	// Settings are the ways in which a call may run, the first of them with no sandbox.
	Settings []Setting
	// IsStructural is set when a rule may change its effect without itself changing.
	IsStructural bool
	// HasMixedModes is set when two calls that meet the same kind of objection can get different verdicts.
	HasMixedModes bool
}

// ModeChange is a change of the `mode` key.
type ModeChange struct{ From, To Mode }

// Setting is where one call runs under each version.
type Setting struct{ Before, After Confinement }

// Compare prepares two versions of a policy for comparing.
func Compare(before, after *Policy) Comparison {
	c := Comparison{Before: before.local(), After: after.local(), Settings: []Setting{{}}}
	old, current := c.Before.layers, c.After.layers
	usual := Setting{c.Before.Confine(nil, Circumstances{}), c.After.Confine(nil, Circumstances{})}
	c.Before.protection, c.IsStructural = after.protection, len(old) != len(current)
	for i := range min(len(old), len(current)) {
		if old[i].Mode != current[i].Mode {
			c.Modes, old[i].Mode = appendNew(c.Modes, ModeChange{old[i].Mode, current[i].Mode}), current[i].Mode
		}
		c.IsStructural = c.IsStructural || old[i].Held.IsSuperadmin() != current[i].Held.IsSuperadmin()
	}
	all := slices.Concat(old, current)
	c.HasMixedModes = slices.ContainsFunc(all, func(l layer) bool { return l.Mode != current[0].Mode })
	if slices.ContainsFunc(all, func(l layer) bool { return len(l.GrantsThatApply(false)) < len(l.Grants) }) {
		c.Settings = appendNew(append(c.Settings, Setting{InSandbox(), InSandbox()}), usual)
		c.IsStructural = c.IsStructural || usual.Before != usual.After
	}
	return c
}

// local returns a copy of the policy without the fleet's layer.
func (p *Policy) local() *Policy {
	local := *p
	local.layers = slices.Clone(p.layers[:p.caller+1])
	return &local
}

// Relations returns every permission that either version names.
func (c Comparison) Relations() (named []rebac.Permission) {
	for _, l := range slices.Concat(c.Before.layers, c.After.layers) {
		named = slices.AppendSeq(named, l.Held.All())
	}
	return named
}

// About returns the comparison with only those patterns of one kind that matter. It answers as the
// whole does for a resource of that kind which no other pattern matches, and in less time.
func (c Comparison) About(kind rawx.Kind, matters func(glob string) bool) Comparison {
	c.Before, c.After = c.Before.about(kind, matters), c.After.about(kind, matters)
	return c
}

func (p *Policy) about(kind rawx.Kind, matters func(glob string) bool) *Policy {
	// A pattern as written and as matched have the same position.
	filter := func(written, matched []string) (keptWritten, keptMatched []string) {
		for i, glob := range matched[:len(written)] {
			if matters(glob) {
				keptWritten, keptMatched = append(keptWritten, written[i]), append(keptMatched, glob)
			}
		}
		return keptWritten, keptMatched
	}
	part := p.local()
	for i := range part.layers {
		l, whole := &part.layers[i], &p.layers[i]
		l.Grants, l.matched.Grants = nil, nil
		for j, grant := range whole.Grants {
			asMatched := whole.matched.Grants[j]
			written, matched := ScopeOf(&grant.Grant, kind), ScopeOf(&asMatched.Grant, kind)
			written.Deny, matched.Deny = filter(written.Deny, matched.Deny)
			allow, allowMatched := filter(written.Allow, matched.Allow)
			// A deny counts only beside some allow.
			if allow == nil && written.Deny != nil && len(written.Allow) > 0 {
				allow, allowMatched = written.Allow[:1], matched.Allow[:1]
			}
			if written.Allow, matched.Allow = allow, allowMatched; allow != nil {
				l.Grants, l.matched.Grants = append(l.Grants, grant), append(l.matched.Grants, asMatched)
			}
		}
		switch never := whole.matched.Never; kind {
		case rawx.Host:
			l.Never.Hosts, l.matched.Never.Hosts = filter(whole.Never.Hosts, never.Hosts)
		case rawx.Path:
			var paths, files []string
			l.Never.Paths, paths = filter(whole.Never.Paths, never.Paths)
			l.Secrets.Files, files = filter(whole.Secrets.Files, never.Paths[len(whole.Never.Paths):])
			l.matched.Never.Paths = slices.Concat(paths, files)
			l.Never.Except, l.matched.Never.Except = filter(whole.Never.Except, never.Except)
			l.Confirm.Writes, l.matched.Confirm.Writes = filter(whole.Confirm.Writes, whole.matched.Confirm.Writes)
		}
	}
	return part
}
