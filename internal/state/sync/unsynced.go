package sync

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// OutlookOf returns what a file would give if it were all that the store held, with what [FoundFor] has returned.
// Its Agents are those of the other files too.
func OutlookOf(g *governor.Governor, found policy.Rules, file *config.File, others ...*config.File) governor.Outlook {
	view := *g
	view.UseRecords(file.Path, recordsOf(file, found))
	return view.Outlook(config.AgentIDs(append(others, file)...))
}

// FoundFor returns what the preset takes from the machine and the project for some versions of one file:
// what is in force, or else what a first sync would find.
func FoundFor(g *governor.Governor, versions ...*config.File) (found policy.Rules, err error) {
	var sets []store.RuleSet
	// In the sandbox there is no store to read.
	_ = g.View(func(tx *store.Tx) (err error) {
		sets, err = tx.RuleSets(rebac.Entity{})
		return err
	})
	return foundAmong(sets, versions...)
}

func namesPreset(file *config.File) bool {
	return slices.ContainsFunc(file.Agents, func(agent config.Agent) bool { return agent.Preset != "" })
}

func foundAmong(sets []store.RuleSet, versions ...*config.File) (policy.Rules, error) {
	path := versions[0].Path
	if !slices.ContainsFunc(versions, namesPreset) {
		return policy.Rules{}, nil
	}
	for _, set := range sets {
		if set.Source == store.Found && filepath.Dir(set.File) == filepath.Dir(path) {
			return set.Rules, nil
		}
	}
	var subject rebac.Entity
	if isUsersFile(path) {
		subject = store.EveryProject()
	}
	set, err := findSet(path, factsFor(subject))
	return set.Rules, err
}

// recordsOf returns the source of the records that syncing the file into an empty store would give.
func recordsOf(file *config.File, found policy.Rules) func(agent string) (*store.Record, error) {
	userHome, _ := os.UserHomeDir() // Without one, Settle refuses a policy that uses ~.
	described, subagents := map[string]*config.Agent{}, map[string][]string{}
	for i, agent := range file.Agents {
		described[agent.ID] = &file.Agents[i]
		for parent := agent.ID; strings.Contains(parent, "/"); {
			parent = parent[:strings.LastIndexByte(parent, '/')]
			subagents[parent] = append(subagents[parent], agent.ID)
		}
	}
	return func(agent string) (*store.Record, error) {
		record, subject := &store.Record{PolicyFiles: []string{file.Path}, Subagents: subagents[agent]}, store.Agent(agent)
		if described[agent] == nil {
			return record, nil
		}
		sets, permissions, err := ruleSetsOf(*described[agent], subject, file.Path, userHome)
		if err != nil {
			return nil, err
		}
		sets = slices.Insert(sets, 1, store.RuleSet{Subject: subject, Source: store.Found, File: file.Path, Rules: found})
		record.Known, record.Held = true, rebac.NewSet(permissions...)
		record.AddParts(subject, sets, []store.Origin{{Path: file.Path, UserHome: userHome}})
		return record, nil
	}
}
