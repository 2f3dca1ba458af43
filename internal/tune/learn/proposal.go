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

	// NeedsSandbox is set if the agent has none, and could save code and run it.
	NeedsSandbox bool `json:"needsSandbox,omitempty"`

	isSandboxed bool
	// kept are the grants in force, as they are stored, that the proposal keeps if the file has them.
	kept []policy.Grant
}

// Grant is the paths and endpoints that needed one capability, or like requests to one host.
type Grant struct {
	When policy.Condition `json:"when,omitempty"`
	Narrowing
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
	Narrowing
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
		if len(grant.Allow) > 0 {
			p.Grants = append(p.Grants, grant)
		}
	}
	hasPaths := func(capability rawx.Capabilities) bool {
		return len(shelves[shelf{kind: rawx.Path, capabilities: capability}]) > 0
	}
	p.NeedsSandbox = !p.isSandboxed && p.Mode == policy.Enforce && hasPaths(rawx.Write) && hasPaths(rawx.Action)
	if p.isSandboxed = p.isSandboxed || p.NeedsSandbox; p.isSandboxed {
		p.Grants = append(p.Grants, l.forPrograms()...)
	}
	onHosts, asked := l.requests()
	p.Grants, p.Questions = append(p.Grants, onHosts...), append(p.Questions, questions(shelves, asked)...)
	for i := range p.Grants {
		grant := &p.Grants[i]
		grant.Deny = map[rawx.Kind][]string{}
		if len(grant.Allow[rawx.Path]) > 0 {
			grant.Deny[rawx.Path] = l.pathCarveOuts(*grant)
		}
		if len(grant.Allow[rawx.Host]) > 0 {
			grant.Deny[rawx.Host] = l.hostCarveOuts(*grant)
		}
		maps.DeleteFunc(grant.Deny, func(_ rawx.Kind, patterns []string) bool { return len(patterns) == 0 })
	}
	for _, stored := range l.current.Stored {
		p.kept = append(p.kept, slices.DeleteFunc(slices.Clone(stored.Grants), func(grant policy.Grant) bool { return !isKept(grant) })...)
	}
	for _, grant := range l.current.Grants {
		if !isKept(grant) && !l.usedGrants[grant.ID] {
			p.UnusedGrants = append(p.UnusedGrants, grant.ID)
		}
	}
	return p
}

// forPrograms returns what git and the project's code need in the sandbox, and had outside it with no grant.
// A file that git cannot see there, it takes for deleted.
func (l *Learner) forPrograms() (grants []Grant) {
	add := func(capability rawx.Capabilities, rules []Rule) {
		if len(rules) > 0 {
			grants = append(grants, Grant{When: policy.Sandboxed, Capability: capability, Allow: map[rawx.Kind][]Rule{rawx.Path: rules}})
		}
	}
	add(rawx.Read, slices.DeleteFunc(l.workplaces.rules(), func(rule Rule) bool { return isBelowAnother(rule.Name, l.workplaces) }))
	add(rawx.Write, l.repositories.rules())
	return grants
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
			// To a policy file, a last slash means the folder with all in it.
			if name := &shelves[where][i].Name; *name == "/" {
				*name = "/."
			} else {
				*name = strings.TrimSuffix(*name, "/")
			}
		}
	}
	return shelves
}

// questions joins what is set apart, so that a file that is read and written is asked about once.
func questions(shelves map[shelf][]Rule, onHosts []Question) []Question {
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
	order := []Reason{Execute, Secret, CarvedOut, Login, Unplaced, WholeProject, Outside}
	return slices.SortedStableFunc(slices.Values(slices.AppendSeq(onHosts, maps.Values(joined))), func(a, b Question) int {
		return cmp.Or(slices.Index(order, a.Reason)-slices.Index(order, b.Reason), b.Calls-a.Calls,
			strings.Compare(a.Name, b.Name), int(a.Capabilities)-int(b.Capabilities))
	})
}
