// Package diff says what a change of policy widens and what it narrows. It
// puts a sample of each class of calls to the real decision under both
// policies, so it holds no second opinion of what a rule means.
package diff

import (
	"cmp"
	"slices"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Direction is the way that a change goes.
type Direction string

// The directions. Unknown is a change that could go either way.
const (
	Widens  Direction = "widens"
	Unknown Direction = "cannot tell"
	Narrows Direction = "narrows"
)

// Change is one way in which two policies differ in effect.
type Change struct {
	Agent     string    `json:"agent"`
	Direction Direction `json:"direction"`
	// What reads "read, write in ./docs/**".
	What string `json:"what"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Example is a call that shows the change, and Need is what that call requires.
	Example string       `json:"example,omitempty"`
	Need    *policy.Need `json:"need,omitempty"`
}

// Outlooks compares the policy of every agent that either outlook names. A subagent's is taken with its parent's.
func Outlooks(before, after governor.Outlook) ([]Change, error) {
	changes := []Change{}
	for _, id := range after.Agents {
		agent, subagent, _ := strings.Cut(id, "/")
		if !slices.Contains(after.Agents, agent) {
			agent, subagent = id, ""
		}
		old, err := before.Policy(agent, subagent)
		if err != nil {
			return nil, err
		}
		current, err := after.Policy(agent, subagent)
		if err != nil {
			return nil, err
		}
		for _, change := range Policies(local(old), local(current)) {
			change.Agent = id
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// local leaves out a fleet's policy, which may hide a widening today and cease to tomorrow.
func local(p *policy.Policy) *policy.Policy {
	own := *p
	own.Ceilings = slices.DeleteFunc(slices.Clone(p.Ceilings), func(ceiling *policy.Policy) bool { return ceiling == p.Fleet() })
	return &own
}

// Policies compares two policies, and returns first what widens.
func Policies(old, current *policy.Policy) []Change {
	c := newComparison(old, current)
	if !c.compareSuperadmin() {
		c.compareSettings()
		c.compareRelations()
		c.compareCommands()
		c.comparePaths()
		c.compareNames(rawx.Host)
		c.compareNames(rawx.Endpoint)
	}
	changes := c.changes
	for _, f := range c.findings {
		if !slices.ContainsFunc(c.findings, f.isOvershadowedBy) {
			changes = append(changes, f.change())
		}
	}
	order := []Direction{Widens, Unknown, Narrows}
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(order, a.Direction) - slices.Index(order, b.Direction) })
	for i := range changes {
		changes[i].Agent = current.Agent
	}
	return changes
}

// Same reports whether two policies are sure to decide every call alike.
func Same(old, current *policy.Policy) bool {
	// Most differences show in the plainest path that a changed pattern matches, which is found at once.
	c := newComparison(old, current)
	_, suspects := c.patterns(rawx.Path)
	for _, suspect := range suspects {
		c.tryPaths([][]string{{suspect.pattern}}, suspects)
	}
	return len(c.findings) == 0 && len(Policies(old, current)) == 0
}

type comparison struct {
	old, current side
	// settings are the ways in which a call may run: in the sandbox or not, before and after.
	settings []setting
	// isStructural is set when a rule may change its effect without itself changing.
	isStructural bool
	// hasMixedModes is set when it matters which layer objects to a call.
	hasMixedModes bool

	changes  []Change
	findings []*finding
}

type setting struct{ wasConfined, isConfined bool }

// side is one of the two policies.
type side struct {
	// layers are as they were given.
	layers []*policy.Policy
	// policy is what decides. It has the other side's modes and self-protection, which are no part of its rules.
	policy *policy.Policy
}

func newComparison(old, current *policy.Policy) *comparison {
	c := &comparison{old: side{layers: old.Layers()}, current: side{current.Layers(), current}}
	aligned := old.Layers()
	for i, layer := range aligned {
		layer.Protection = current.Protection
		if i < len(c.current.layers) {
			layer.Mode = c.current.layers[i].Mode
			c.isStructural = c.isStructural || layer.Held.IsSuperadmin() != c.current.layers[i].Held.IsSuperadmin()
		}
	}
	c.old.policy, aligned[0].Ceilings = aligned[0], aligned[1:]

	all := slices.Concat(aligned, c.current.layers)
	c.hasMixedModes = slices.ContainsFunc(all, func(layer *policy.Policy) bool { return modeOf(layer) != modeOf(current) })
	c.isStructural = c.isStructural || len(aligned) != len(c.current.layers)
	c.settings = []setting{{}}
	if slices.ContainsFunc(all, hasSandboxedGrant) {
		c.settings = append(c.settings, setting{true, true})
		if usual := (setting{governor.WantsSandbox(old), governor.WantsSandbox(current)}); usual.wasConfined != usual.isConfined {
			c.settings, c.isStructural = append(c.settings, usual), true
		}
	}
	return c
}

func (c *comparison) layers() []*policy.Policy { return slices.Concat(c.old.layers, c.current.layers) }

// note adds a change that is told as it is, unless it was already.
func (c *comparison) note(change Change) {
	if !slices.Contains(c.changes, change) {
		c.changes = append(c.changes, change)
	}
}

func modeOf(p *policy.Policy) policy.Mode { return cmp.Or(p.Mode, policy.Enforce) }

func hasSandboxedGrant(p *policy.Policy) bool {
	return slices.ContainsFunc(p.Grants, func(grant policy.Grant) bool { return grant.When != "" })
}

func directionOf(isWider bool) Direction {
	if isWider {
		return Widens
	}
	return Narrows
}
