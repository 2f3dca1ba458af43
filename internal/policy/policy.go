// Package policy is the one decision that every enforcement point asks for: the verdict on a call, where the
// call runs, which variables and files it gets there, and what a person's approval waives.
//
// A caller's policy has layers: its parents', the user's file, its own, a subagent's and a fleet's. A call must pass them all, and
// no other package sees them. Nothing here does I/O or reads the clock, and a policy does not change once it is made.
package policy

import "slices"

// Policy is everything that bears on one caller.
type Policy struct {
	Outline
	protection Protection
	projects   []string
}

// New returns a caller's policy. The path patterns of its sources must be absolute.
func New(sources Sources, protection Protection) *Policy {
	p := &Policy{Outline: *NewOutline(sources), protection: protection}
	for i := range p.layers {
		p.layers[i].matched = p.layers[i].CoveringFolders()
	}
	for _, l := range slices.Backward(p.layers[:p.own+1]) {
		for _, project := range l.Projects {
			p.projects = appendNew(p.projects, project)
		}
	}
	return p
}

// Decide gives the verdict on a call's needs. It never stops at the first
// unmet one, so that a denial can list them all.
func (p *Policy) Decide(needs []Need, circumstances Circumstances) Decision {
	return p.decide(needs, circumstances, &p.protection)
}

// Objects reports whether anything stands in the way of a need, whatever the mode.
func (p *Policy) Objects(need Need, circumstances Circumstances) bool {
	return len(p.Decide([]Need{need}, circumstances).Objections) > 0
}

// Projects returns the folders that "./" stands for: the policy file's, and its git worktrees.
func (p *Policy) Projects() []string { return p.projects }

// Protection returns the files that the policy keeps from the caller, whatever its rules say.
func (p *Policy) Protection() Protection { return p.protection }

// Widest returns the policy that bounds what any agent of the caller's family could have done in a sandbox.
// That is the topmost agent's, unless nothing binds that one.
func (p *Policy) Widest() *Policy {
	top := *p
	top.own, top.caller = 0, 0
	top.layers = slices.Concat(p.layers[:1], p.layers[p.caller+1:])
	if top.IsUnbound() {
		return p
	}
	return &top
}
