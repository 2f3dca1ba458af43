package learn

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Proposal is what an agent's calls needed.
type Proposal struct {
	Agent string      `json:"agent"`
	Mode  policy.Mode `json:"mode"`
	Counts
	// Relations are by their key in a policy file.
	Relations map[string][]Rule `json:"relations"`
	Grants    []Grant           `json:"grants"`
	// Questions are the needs that are set apart. None of them is granted.
	Questions []Question `json:"questions"`
	// UnusedGrants are the present grants that no call relied on.
	UnusedGrants []string `json:"unusedGrants"`

	isSandboxed bool
}

// Grant is all that needed one capability.
type Grant struct {
	Capability rawx.Capabilities    `json:"allowed"`
	Allow      map[rawx.Kind][]Rule `json:"allow"`
	// Deny holds the secrets, and what the present policy carves out.
	Deny map[rawx.Kind][]string `json:"deny,omitempty"`
}

// Question is a grant for a person to give or withhold.
type Question struct {
	Reason       Reason            `json:"reason"`
	Kind         rawx.Kind         `json:"kind"`
	Capabilities rawx.Capabilities `json:"capabilities"`
	// Rule counts the calls that needed the commonest of the capabilities.
	Rule
}

// Proposal returns what has been learnt so far.
func (l *Learner) Proposal() Proposal {
	p := Proposal{
		Agent: l.current.Agent, Mode: policy.Enforce, Counts: l.counts, isSandboxed: l.current.Sandbox != policy.NoSandbox,
		Relations: map[string][]Rule{}, Grants: []Grant{}, Questions: []Question{}, UnusedGrants: []string{},
	}
	if l.current.Mode == policy.Ask {
		p.Mode = policy.Ask
	}
	for key, names := range l.relations {
		p.Relations[key] = names.rules()
	}
	shelves := l.shelves()
	for _, capability := range []rawx.Capabilities{rawx.Read, rawx.Write, rawx.Action} {
		grant := Grant{Capability: capability, Allow: map[rawx.Kind][]Rule{}}
		for where, rules := range shelves {
			if where.reason == "" && where.capabilities == capability {
				grant.Allow[where.kind] = rules
			}
		}
		grant.Deny = map[rawx.Kind][]string{rawx.Path: l.pathCarveOuts(grant), rawx.Host: l.hostCarveOuts(grant)}
		maps.DeleteFunc(grant.Deny, func(kind rawx.Kind, patterns []string) bool { return len(patterns) == 0 || len(grant.Allow[kind]) == 0 })
		if len(grant.Allow) > 0 {
			p.Grants = append(p.Grants, grant)
		}
	}
	p.Questions = append(p.Questions, questions(shelves)...)
	for _, grant := range l.current.Grants {
		if grant.When == "" && !l.usedGrants[grant.ID] {
			p.UnusedGrants = append(p.UnusedGrants, grant.ID)
		}
	}
	return p
}

// shelves returns the rules on each shelf, as a policy file would write them.
func (l *Learner) shelves() map[shelf][]Rule {
	shelves := map[shelf][]Rule{}
	for where, names := range l.names {
		shelves[where] = names.rules()
	}
	for where, tree := range l.trees {
		shelves[where] = tree.cover(l.terrain(where))
		for i, rule := range shelves[where] {
			if where.reason == Outside {
				shelves[where][i].Name = l.shorten(rule.Name)
			} else {
				// A tree in the project has the project for its root.
				shelves[where][i].Name = "." + rule.Name
			}
		}
	}
	return shelves
}

// questions joins what is set apart, so that a file that is read and written is asked about once.
func questions(shelves map[shelf][]Rule) []Question {
	type topic struct {
		shelf
		name string
	}
	joined := map[topic]Question{}
	for _, where := range slices.SortedFunc(maps.Keys(shelves), func(a, b shelf) int { return int(a.capabilities) - int(b.capabilities) }) {
		if where.reason == "" {
			continue
		}
		for _, rule := range shelves[where] {
			key := topic{shelf{where.reason, where.kind, where.capabilities & rawx.Execute}, rule.Name}
			question := joined[key]
			if rule.Calls > question.Calls {
				question.Rule = rule
			}
			question.Reason, question.Kind, question.Capabilities = where.reason, where.kind, question.Capabilities|where.capabilities
			joined[key] = question
		}
	}
	order := []Reason{Execute, Secret, CarvedOut, Outside}
	return slices.SortedFunc(maps.Values(joined), func(a, b Question) int {
		return cmp.Or(slices.Index(order, a.Reason)-slices.Index(order, b.Reason), b.Calls-a.Calls,
			strings.Compare(a.Name, b.Name), int(a.Capabilities)-int(b.Capabilities))
	})
}
