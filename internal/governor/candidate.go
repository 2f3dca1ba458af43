package governor

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/remit/internal/config"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/store"
	"example.com/remit/rebac"
)

// Outlook is the policies of some agents in a state that the store is not in: before a sync, or after one not made.
type Outlook struct {
	// Agents are those that the policy files in question describe, or did.
	Agents   []string
	governor *Governor
}

// Policy returns the policy for the calls of an agent or of its delegate. An agent that nothing describes holds nothing.
func (o Outlook) Policy(agent, subagent string) (*policy.Policy, error) {
	p, _, err := o.governor.load(agent, subagent, true)
	return p, err
}

// PolicyOrNone is [Governor.Policy] for which an unknown agent is one that holds nothing.
func (g *Governor) PolicyOrNone(agent string) (*policy.Policy, error) {
	return Outlook{governor: g}.Policy(agent, "")
}

// Covers reports whether the files in question bear on the calls of an agent or of its delegate.
func (o Outlook) Covers(agent, subagent string) bool {
	return slices.ContainsFunc(o.Agents, func(id string) bool { return strings.HasPrefix(agent+"/"+subagent+"/", id+"/") })
}

// outlook keeps the records of the agents, and of their parents, as a transaction sees them.
func (g *Governor) outlook(tx *store.Tx, agents []string) (Outlook, error) {
	records := map[string]*store.Record{}
	for _, agent := range agents {
		parent, _, _ := strings.Cut(agent, "/")
		for _, id := range []string{agent, parent} {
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

// OutlookOf returns what a file would give if it were all that the store held.
// Its Agents are those of the other files too.
func (g *Governor) OutlookOf(file *config.File, others ...*config.File) Outlook {
	view := *g
	view.policyFile = file.Path
	view.records = func(agent string) (*store.Record, error) { return recordOf(file, agent) }
	return Outlook{agentsOf(append(others, file)), &view}
}

func agentsOf(files []*config.File) []string {
	ids := map[string]bool{}
	for _, file := range files {
		for _, agent := range file.Agents {
			ids[agent.ID] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// touchedAgents returns the agents that the files describe, and those that they did when last synced.
func touchedAgents(tx *store.Tx, files []*config.File) ([]string, error) {
	agents := agentsOf(files)
	sets, err := tx.RuleSets(rebac.Entity{})
	for _, set := range sets {
		if slices.ContainsFunc(files, func(file *config.File) bool { return file.Path == set.File }) {
			agents = append(agents, set.Subject.ID)
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents), err
}

// replaceAndCompare is replaceFiles that keeps both outlooks for the files that had been synced with other content.
func (g *Governor) replaceAndCompare(tx *store.Tx, files []*config.File) (report SyncReport, err error) {
	copies, err := tx.Files()
	if err != nil {
		return report, err
	}
	agents, err := touchedAgents(tx, slices.DeleteFunc(slices.Clone(files), func(file *config.File) bool {
		return !slices.ContainsFunc(copies, func(synced store.File) bool {
			return synced.Path == file.Path && !bytes.Equal(synced.Content, file.Content)
		})
	}))
	if err != nil {
		return report, err
	}
	before, err := g.outlook(tx, agents)
	if err != nil {
		return report, err
	}
	if report, err = replaceFiles(tx, files); err != nil {
		return report, err
	}
	report.Before = before
	report.After, err = g.outlook(tx, agents)
	return report, err
}

// Candidate is a policy file on trial.
type Candidate struct {
	// Outlook has the file together with the manual relations and grants, teams and ceilings that are in force.
	Outlook
	// Path is where the file is taken to lie: in the place of the synced one that describes its agents, if there is one.
	Path string
}

// Candidate makes a sync of the file and takes it back, so that what is tried is just what would be in force.
func (g *Governor) Candidate(path string) (candidate Candidate, err error) {
	file, err := config.Load(path)
	if err != nil {
		return candidate, err
	}
	errTrial := errors.New("only a trial")
	err = g.store.Update(func(tx *store.Tx) error {
		if file, err = inPlaceOfSynced(tx, file); err != nil {
			return err
		}
		agents, err := touchedAgents(tx, []*config.File{file})
		if err != nil {
			return err
		}
		if _, err := replaceFiles(tx, []*config.File{file}); err != nil {
			return err
		}
		candidate.Path = file.Path
		if candidate.Outlook, err = g.outlook(tx, agents); err != nil {
			return err
		}
		return errTrial
	})
	if errors.Is(err, errTrial) {
		err = nil
	}
	return candidate, err
}

func inPlaceOfSynced(tx *store.Tx, file *config.File) (*config.File, error) {
	var owners []string
	for _, agent := range file.Agents {
		sets, err := tx.RuleSets(store.Agent(agent.ID))
		if err != nil {
			return nil, err
		}
		if len(sets) > 0 && sets[0].File != "" && !slices.Contains(owners, sets[0].File) {
			owners = append(owners, sets[0].File)
		}
	}
	switch len(owners) {
	case 0:
		return file, nil
	case 1:
		return config.Parse(owners[0], file.Content)
	default:
		return nil, fmt.Errorf("the agents of %s belong to different files: %s", file.Path, strings.Join(owners, ", "))
	}
}
