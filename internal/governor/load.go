package governor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// ErrUnknownAgent marks an agent that no policy mentions.
var ErrUnknownAgent = errors.New("unknown agent")

// Policy returns an agent's policy as it stands, for calls made in this process's environment.
func (g *Governor) Policy(agent string) (*policy.Policy, error) {
	return g.PolicyFor(Request{Agent: agent, Getenv: os.Getenv})
}

// PolicyFor returns the policy that would decide a request.
func (g *Governor) PolicyFor(request Request) (*policy.Policy, error) {
	p, record, err := g.load(request)
	if err == nil && !record.Known {
		return nil, g.unknown(request.Agent)
	}
	return p, err
}

// PolicyOrNone is Policy for which an unknown agent is one that holds nothing.
func (g *Governor) PolicyOrNone(agent string) (*policy.Policy, error) {
	p, _, err := g.load(Request{Agent: agent, Getenv: os.Getenv})
	return p, err
}

// Outline returns an agent's policy without its paths, which spares the file system.
func (g *Governor) Outline(agent string) (*policy.Outline, error) {
	return g.OutlineFor(Request{Agent: agent})
}

// OutlineFor is Outline for the caller of a request.
func (g *Governor) OutlineFor(request Request) (*policy.Outline, error) {
	outline, record, err := g.loadOutline(request)
	if err == nil && !record.Known {
		return nil, g.unknown(request.Agent)
	}
	return outline, err
}

func (g *Governor) unknown(agent string) error {
	if g.policyFile != "" {
		return fmt.Errorf("%w %q: %s does not describe it", ErrUnknownAgent, agent, g.policyFile)
	}
	return fmt.Errorf("%w %q: the store in %s has no policy for it (run `remit init`, or `remit permissions sync FILE`)",
		ErrUnknownAgent, agent, g.home)
}

// load returns the policy for a request, and the agent's record.
func (g *Governor) load(request Request) (*policy.Policy, *store.Record, error) {
	if request.Getenv == nil {
		return nil, nil, errors.New("internal error: the request has no environment")
	}
	b := newBinder(request.Getenv)
	sources, record, err := g.sources(request, b)
	if err != nil {
		return nil, nil, err
	}
	spread(&sources, request.Opened)
	return policy.New(sources, b.protection(g.home, record.PolicyFiles, sources.Agent.Projects)), record, nil
}

func (g *Governor) loadOutline(request Request) (*policy.Outline, *store.Record, error) {
	sources, record, err := g.sources(request, nil)
	if err != nil {
		return nil, nil, err
	}
	return policy.NewOutline(sources), record, nil
}

// sources reads each definition that bears on a request. With no binder, path patterns stay as they are stored.
func (g *Governor) sources(request Request, b *binder) (sources policy.Sources, record *store.Record, err error) {
	agent := request.Agent
	if agent == "" {
		return sources, nil, errors.New("the agent's id is empty")
	}
	if record, err = g.records(agent); err != nil {
		return sources, nil, err
	}
	sources.Agent = define(agent, record, b)
	projects := sources.Agent.Projects
	for i := range len(agent) {
		if i == 0 || agent[i] != '/' {
			continue
		}
		parent, err := g.records(agent[:i])
		if err != nil {
			return sources, nil, err
		}
		if parent.Known {
			sources.Parents = append(sources.Parents, define(agent[:i], parent, b))
			projects = slices.Concat(projects, sources.Parents[len(sources.Parents)-1].Projects)
		}
	}
	if id := agent + "/" + request.Subagent; slices.Contains(record.Subagents, id) {
		delegated, err := g.records(id)
		if err != nil {
			return sources, nil, err
		}
		sources.Subagent = new(define(id, delegated, b))
	}
	if sources.Session, err = g.sessionLeave(request, sources); err == nil && record.Fleet != nil {
		sources.Fleet, err = g.defineFleet(agent, record.Fleet, projects, b)
	}
	return sources, record, err
}

// define merges the parts of a record.
func define(agent string, record *store.Record, b *binder) policy.Definition {
	definition := policy.Definition{Agent: agent, Held: record.Held}
	base, hasFile := definition, false
	var folder string
	var projects []string
	for _, part := range record.Parts {
		target, rules := &definition, part.Rules
		if part.IsUsers {
			target = &base
		}
		target.Stored = append(target.Stored, rules)
		if b != nil {
			if part.Project != "" && part.Project != folder {
				folder, projects = part.Project, ProjectsOf(part.Project)
				definition.Projects = append(definition.Projects, projects...)
			}
			if part.Project == "" {
				rules = b.bind(rules, nil, part.UserHome)
			} else {
				rules = b.bind(rules, projects, part.UserHome)
			}
		}
		if part.File != "" && (!part.Inherited || part.IsUsers) {
			// Only a file sets the likes of the mode, and its part comes before the others of its subject.
			target.Rules, hasFile = rules, hasFile || !part.IsUsers
		} else {
			target.Rules = target.With(rules)
		}
	}
	switch base.Projects = definition.Projects; {
	case base.Stored == nil:
	case hasFile:
		definition.Base = &base
	default:
		definition.Rules, definition.Stored = base.With(definition.Rules), append(base.Stored, definition.Stored...)
	}
	return definition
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
			for _, project := range ProjectsOf(filepath.Dir(set.File)) {
				if set.Subject.Type != rebac.Agent || strings.Contains(set.Subject.ID, "/") || !fspath.Within(project, dir) {
					continue
				}
				if len(project) > len(nearest) {
					nearest, agents = project, nil
				}
				if project == nearest && !slices.Contains(agents, set.Subject.ID) {
					agents = append(agents, set.Subject.ID)
				}
			}
		}
		return err
	})
	return agents, err
}
