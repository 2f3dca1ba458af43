// Package diff says what a change of policy widens and what it narrows. It
// puts a sample of each class of calls to the real decision under both
// policies, so it holds no second opinion of what a rule means.
package diff

import (
	"slices"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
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
	Example string      `json:"example,omitempty"`
	Need    *audit.Need `json:"need,omitempty"`
}

// Outlooks compares the policy of every agent that either outlook names. A subagent's is taken with its parent's.
func Outlooks(before, after governor.Outlook) ([]Change, error) {
	changes := []Change{}
	for _, id := range after.Agents {
		agent, subagent, _ := strings.Cut(id, "/")
		if _, isNamed := slices.BinarySearch(after.Agents, agent); !isNamed {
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
		for _, change := range Policies(old, current) {
			change.Agent = id
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Policies compares two policies, and returns first what widens.
func Policies(old, current *policy.Policy) []Change {
	c := newComparison(old, current)
	c.run()
	changes := c.changes
	for _, f := range c.findings {
		if !slices.ContainsFunc(c.byTopic[f.topic], f.isOvershadowedBy) {
			changes = append(changes, f.change())
		}
	}
	order := []Direction{Widens, Unknown, Narrows}
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(order, a.Direction) - slices.Index(order, b.Direction) })
	for i := range changes {
		changes[i].Agent = current.Agent()
	}
	return changes
}

// Same reports whether two policies are sure to decide every call alike.
func Same(old, current *policy.Policy) bool {
	c := newComparison(old, current)
	c.stopsAtFirst = true
	// Most differences show in the plainest path that a changed pattern matches, which is found at once.
	suspects := c.suspects(rawx.Path)
	for _, glob := range suspects.globs() {
		if c.tryPaths([][]string{{glob}}, []string{glob}, suspects); c.isOver() {
			return false
		}
	}
	c.run()
	return !c.isOver()
}

type comparison struct {
	policy.Comparison
	changes  []Change
	findings []*finding
	byTopic  map[string][]*finding
	// stopsAtFirst is set if all that matters is whether anything differs.
	stopsAtFirst bool
}

func newComparison(old, current *policy.Policy) *comparison {
	return &comparison{Comparison: policy.Compare(old, current), byTopic: map[string][]*finding{}}
}

func (c *comparison) run() {
	if !c.compareSuperadmin() {
		c.compareSettings()
		c.compareRelations()
		c.compareCommands()
		c.comparePaths()
		c.compareNames(rawx.Host)
		c.compareNames(rawx.Endpoint)
	}
}

func (c *comparison) isOver() bool { return c.stopsAtFirst && len(c.findings)+len(c.changes) > 0 }

// note adds a change that is told as it is, unless it was already.
func (c *comparison) note(change Change) {
	if !slices.Contains(c.changes, change) {
		c.changes = append(c.changes, change)
	}
}

func directionOf(isWider bool) Direction {
	if isWider {
		return Widens
	}
	return Narrows
}

// listed returns what one key lists in either version.
func (c *comparison) listed(key func(policy.Rules) []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Before.Listed(key), c.After.Listed(key)))))
}
