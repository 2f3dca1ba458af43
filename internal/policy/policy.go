// Package policy holds an agent's whole policy and the one decision that every
// enforcement point asks of it. Nothing here does I/O or reads the clock.
package policy

import (
	"slices"

	"example.com/remit/rebac"
)

// Policy is everything that bears on one agent's calls. Its path patterns are absolute.
type Policy struct {
	Agent string
	Held  rebac.Set
	Rules
	Protection Protection
	// Stored are the rules as the store holds them. Unlike Rules, they change only when a person changes them.
	Stored []Rules
	// Projects are the policy file's folder and its git worktrees.
	Projects []string
	// Ceilings are further policies that a call must pass as well, such as a subagent's parent's.
	Ceilings []*Policy
	// FleetVersion is set on the ceiling that is a fleet's policy.
	FleetVersion uint64
	// Void, if set, is why the policy permits nothing.
	Void string
}

// PathPatterns returns every pattern that the policy and its ceilings match paths against.
func (p *Policy) PathPatterns() []string {
	patterns := slices.Concat(p.Never.Paths, p.Never.Except, p.Confirm.Writes, p.Protection.Private, p.Protection.ReadOnly, ProtectedConfig())
	for _, grant := range p.Grants {
		patterns = append(append(patterns, grant.Paths.Allow...), grant.Paths.Deny...)
	}
	for _, ceiling := range p.Ceilings {
		patterns = append(patterns, ceiling.PathPatterns()...)
	}
	return patterns
}

// IsUnbound reports whether the agent is a superadmin with no ceiling above it.
func (p *Policy) IsUnbound() bool { return p.Held.IsSuperadmin() && len(p.Ceilings) == 0 }

// Layers returns the policy and then each ceiling above it, all without their own ceilings.
func (p *Policy) Layers() []*Policy {
	own := *p
	own.Ceilings = nil
	layers := []*Policy{&own}
	for _, ceiling := range p.Ceilings {
		layers = append(layers, ceiling.Layers()...)
	}
	return layers
}

// Map returns a copy of the policy with its rules, and those of its ceilings, changed.
func (p *Policy) Map(change func(Rules) Rules) *Policy {
	changed := *p
	changed.Rules, changed.Ceilings = change(p.Rules), nil
	for _, ceiling := range p.Ceilings {
		changed.Ceilings = append(changed.Ceilings, ceiling.Map(change))
	}
	return &changed
}
