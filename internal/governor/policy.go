package governor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
	"example.com/remit/rebac"
)

// ErrUnknownAgent marks an agent that no policy mentions.
var ErrUnknownAgent = errors.New("unknown agent")

// Policy returns an agent's effective policy as it stands.
func (g *Governor) Policy(agent string) (*policy.Policy, error) { return g.SubagentPolicy(agent, "") }

// SubagentPolicy is Policy for the calls of one of the agent's delegates.
func (g *Governor) SubagentPolicy(agent, subagent string) (*policy.Policy, error) {
	return g.loadKnown(agent, subagent, true)
}

// Outline is Policy with its path patterns left unbound, which spares the file
// system. It tells what an agent holds, and cannot decide on a path.
func (g *Governor) Outline(agent string) (*policy.Policy, error) {
	return g.loadKnown(agent, "", false)
}

// PolicyOrNone is Policy for which an unknown agent is one that holds nothing.
func (g *Governor) PolicyOrNone(agent string) (*policy.Policy, error) {
	p, _, err := g.load(agent, "", true)
	return p, err
}

func (g *Governor) loadKnown(agent, subagent string, withPaths bool) (*policy.Policy, error) {
	p, record, err := g.load(agent, subagent, withPaths)
	if err == nil && !record.Known {
		return nil, g.unknown(agent)
	}
	return p, err
}

func (g *Governor) unknown(agent string) error {
	if g.policyFile != "" {
		return fmt.Errorf("%w %q: %s does not describe it", ErrUnknownAgent, agent, g.policyFile)
	}
	return fmt.Errorf("%w %q: the store in %s has no policy for it (run `remit init`, or `remit permissions sync FILE`)",
		ErrUnknownAgent, agent, g.home)
}

// load returns the policy for a call, and the agent's record. A subagent with a
// policy of its own must pass its parent's too. Binding path patterns takes
// file system calls, so a caller that has no path to judge may do without.
func (g *Governor) load(agent, subagent string, withPaths bool) (*policy.Policy, *store.Record, error) {
	p, record, err := g.loadLocal(agent, subagent, withPaths)
	if err != nil || record.Fleet == nil {
		return p, record, err
	}
	ceiling, err := g.fleetCeiling(p, record.Fleet, withPaths)
	p.Ceilings = append(p.Ceilings, ceiling)
	return p, record, err
}

// loadLocal is load without the fleet's ceiling.
func (g *Governor) loadLocal(agent, subagent string, withPaths bool) (*policy.Policy, *store.Record, error) {
	if agent == "" {
		return nil, nil, errors.New("the agent's id is empty")
	}
	record, err := g.records(agent)
	if err != nil {
		return nil, nil, err
	}
	p := g.assemble(agent, record, withPaths)
	if id := agent + "/" + subagent; slices.Contains(record.Subagents, id) {
		delegated, err := g.records(id)
		if err != nil {
			return nil, nil, err
		}
		delegate := g.assemble(id, delegated, withPaths)
		delegate.Mode = cmp.Or(delegate.Mode, p.Mode)
		p.Ceilings = append(p.Ceilings, delegate)
	}
	// Named by its own id, a subagent is no freer of its parent.
	if last := strings.LastIndexByte(agent, '/'); last > 0 {
		parent, parentRecord, err := g.loadLocal(agent[:last], "", withPaths)
		if err != nil {
			return nil, nil, err
		}
		if parentRecord.Known {
			p.Mode, p.Projects, p.Ceilings = cmp.Or(p.Mode, parent.Mode), append(p.Projects, parent.Projects...), append(p.Ceilings, parent)
			p.ToolClasses = parent.ToolClasses
		}
	}
	return p, record, nil
}

// assemble merges the parts of a record into one policy.
func (g *Governor) assemble(agent string, record *store.Record, withPaths bool) *policy.Policy {
	p := &policy.Policy{Agent: agent, Held: record.Held}
	var binder binder
	for _, part := range record.Parts {
		rules := part.Rules
		p.Stored = append(p.Stored, rules)
		if withPaths {
			projects := projectsOf(part.File)
			rules = binder.bind(rules, projects, part.UserHome)
			p.Projects = append(p.Projects, projects...)
		}
		if part.File != "" && !part.Inherited {
			// Only the agent's own file sets the likes of its mode, and that part comes first.
			p.Rules = rules
			continue
		}
		p.Rules = p.With(rules)
	}
	if withPaths {
		p.Protection = policy.Protection{
			Private:  binder.withTargets([]string{text.EscapeGlob(g.home) + "/**"}),
			ReadOnly: binder.withTargets(escapeAll(slices.Concat(record.PolicyFiles, binaries()))),
		}
	}
	return p
}

// binaries returns the running program, and the places of Remit's programs beside it.
var binaries = sync.OnceValue(func() []string {
	self, err := os.Executable()
	if err != nil {
		return nil
	}
	folder := filepath.Dir(self)
	return slices.Compact([]string{filepath.Join(folder, "remit"), self, filepath.Join(folder, "remit-hook")})
})

func escapeAll(paths []string) []string {
	patterns := make([]string, len(paths))
	for i, name := range paths {
		patterns[i] = text.EscapeGlob(name)
	}
	return patterns
}

// AgentsAt returns the agents, subagents aside, of the nearest synced policy file that governs a folder.
func (g *Governor) AgentsAt(dir string) (agents []string, err error) {
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	err = g.View(func(tx *store.Tx) error {
		sets, err := tx.RuleSets(rebac.Entity{})
		nearest := ""
		for _, set := range sets {
			for _, project := range projectsOf(set.File) {
				if set.Subject.Type != rebac.Agent || strings.Contains(set.Subject.ID, "/") || !fspath.Within(project, dir) {
					continue
				}
				if len(project) > len(nearest) {
					nearest, agents = project, nil
				}
				if project == nearest {
					agents = append(agents, set.Subject.ID)
				}
			}
		}
		return err
	})
	return agents, err
}
