package governor

import (
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/rawx"
)

// Outlook is the policies of some agents in a state that the store is not in: before a sync, or after one not made.
type Outlook struct {
	// Agents are those that the policy files in question describe, or did, sorted.
	Agents   []string
	governor *Governor
}

// Policy returns the policy for the calls of an agent or of its delegate. An agent that nothing describes holds nothing.
func (o Outlook) Policy(agent, subagent string) (*policy.Policy, error) {
	p, _, err := o.governor.load(Request{Agent: agent, Subagent: subagent, Getenv: os.Getenv})
	return p, err
}

// Shown returns the toolchains that a confined call may read under one of its policies.
func (o Outlook) Shown(p *policy.Policy) rawx.Scope {
	return o.governor.Toolchains(p, os.Getenv).Shown()
}

// Outline returns an agent's policy without its paths.
func (o Outlook) Outline(agent string) (*policy.Outline, error) { return o.governor.Outline(agent) }

// Covers reports whether the files in question bear on the calls of an agent or of its delegate.
func (o Outlook) Covers(agent, subagent string) bool {
	return slices.ContainsFunc(o.Agents, func(id string) bool { return strings.HasPrefix(agent+"/"+subagent+"/", id+"/") })
}

// OutlookAt keeps the records of the agents, and of their parents, as a transaction sees them.
func (g *Governor) OutlookAt(tx *store.Tx, agents []string) (Outlook, error) {
	records := map[string]*store.Record{}
	for _, agent := range agents {
		parent, _, _ := strings.Cut(agent, "/")
		for _, id := range []string{agent, parent} {
			if records[id] != nil {
				continue
			}
			record, err := tx.Record(store.Agent(id))
			if err != nil {
				return Outlook{}, err
			}
			records[id] = record
		}
	}
	view := *g
	view.records = func(agent string) (*store.Record, error) {
		if record, isKept := records[agent]; isKept {
			return record, nil
		}
		return g.records(agent)
	}
	return Outlook{agents, &view}, nil
}

// Outlook returns the policies of some agents as the governor has them.
func (g *Governor) Outlook(agents []string) Outlook { return Outlook{agents, g} }
