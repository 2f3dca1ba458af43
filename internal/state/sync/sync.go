// Package sync puts policy files into effect, by copying what they say into the store.
package sync

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
	"example.com/remit/rebac"
)

// Report says what a sync stored.
type Report struct {
	Files     []string `json:"files"`
	Agents    []string `json:"agents"`
	Relations int      `json:"relations"`
	Grants    int      `json:"grants"`
	Tests     int      `json:"tests"`
	// NewSuperadmins are the agents that this sync made superadmin.
	NewSuperadmins []string `json:"newSuperadmins,omitempty"`
	// Before and After have the policies of the agents whose file this sync changed.
	Before, After governor.Outlook `json:"-"`
}

// Files registers the given policy files and regenerates all that comes from
// them, or with none given, from every registered file. A bad file, or one that fails its tests, changes nothing.
func Files(g *governor.Governor, paths ...string) (report Report, err error) {
	err = g.Update(func(tx *store.Tx) (string, error) {
		files, err := loadFiles(tx, paths)
		if err != nil {
			return "", err
		}
		tests, err := passTests(g, files)
		if err != nil {
			return "", err
		}
		before, err := superadmins(tx)
		if err != nil {
			return "", err
		}
		if report, err = replaceAndCompare(g, tx, files); err != nil || len(files) == 0 {
			return "", err
		}
		report.Tests = tests
		after, err := superadmins(tx)
		report.NewSuperadmins = slices.DeleteFunc(after, func(agent string) bool { return slices.Contains(before, agent) })
		return describeSync(files, report.NewSuperadmins), err
	})
	return report, err
}

func loadFiles(tx *store.Tx, paths []string) ([]*config.File, error) {
	registered := len(paths) == 0
	if registered {
		copies, err := tx.Files()
		if err != nil {
			return nil, err
		}
		for _, synced := range copies {
			paths = append(paths, synced.Path)
		}
	}
	var files []*config.File
	var errs []error
	for _, path := range paths {
		file, err := config.Load(path)
		switch {
		case registered && errors.Is(err, fs.ErrNotExist):
			errs = append(errs, fmt.Errorf("%s is gone: restore it, or drop its agents with `remit permissions sync --forget %s`",
				path, text.ShellWord(path)))
		case err != nil:
			errs = append(errs, err)
		case !slices.ContainsFunc(files, func(f *config.File) bool { return f.Path == file.Path }):
			files = append(files, file)
		}
	}
	return files, errors.Join(errs...)
}

// replaceAndCompare is replaceFiles that keeps both outlooks for the files that had been synced with other content.
func replaceAndCompare(g *governor.Governor, tx *store.Tx, files []*config.File) (report Report, err error) {
	copies, err := tx.Files()
	if err != nil {
		return report, err
	}
	var changed []*config.File
	for _, file := range files {
		i := slices.IndexFunc(copies, func(synced store.File) bool { return synced.Path == file.Path })
		if i >= 0 && !bytes.Equal(copies[i].Content, file.Content) {
			changed = append(changed, file)
		}
	}
	agents, err := touchedAgents(tx, changed)
	if err != nil {
		return report, err
	}
	before, err := g.OutlookAt(tx, agents)
	if err != nil {
		return report, err
	}
	if report, err = replaceFiles(tx, files); err != nil {
		return report, err
	}
	report.Before = before
	report.After, err = g.OutlookAt(tx, agents)
	return report, err
}

func replaceFiles(tx *store.Tx, files []*config.File) (Report, error) {
	report := Report{Files: []string{}, Agents: []string{}}
	// All are removed first, so that an agent can move from one file to another.
	for _, file := range files {
		if _, err := tx.RemoveFile(file.Path); err != nil {
			return report, err
		}
	}
	userHome, _ := os.UserHomeDir() // Without one, Settle refuses a policy that uses ~.
	for _, file := range files {
		if err := tx.PutFile(store.File{Path: file.Path, UserHome: userHome, Content: file.Content}); err != nil {
			return report, err
		}
		for _, agent := range file.Agents {
			if err := putAgent(tx, agent, file.Path, userHome); err != nil {
				return report, fmt.Errorf("%s: %w", file.Path, err)
			}
			report.Agents = append(report.Agents, agent.ID)
			report.Relations += len(agent.Permissions)
			report.Grants += len(agent.Rules.Grants)
		}
		report.Files = append(report.Files, file.Path)
	}
	return report, nil
}

func putAgent(tx *store.Tx, agent config.Agent, path, userHome string) error {
	subject := store.Agent(agent.ID)
	existing, err := tx.RuleSets(subject)
	if err != nil {
		return err
	}
	if len(existing) > 0 && existing[0].Source == store.Config {
		return fmt.Errorf("the agent %q belongs to %s: give one of them another id, or run `remit permissions sync --forget %s`",
			agent.ID, existing[0].File, text.ShellWord(existing[0].File))
	}
	rules, err := governor.Settle(agent.Rules, userHome)
	if err != nil {
		return err
	}
	if err := tx.PutRules(store.RuleSet{Subject: subject, Source: store.Config, File: path, Rules: rules}); err != nil {
		return err
	}
	_, err = putPermissions(tx, agent)
	return err
}

func putPermissions(tx *store.Tx, agent config.Agent) (added int, err error) {
	for _, permission := range agent.Permissions {
		isNew, err := tx.AddRelation(store.Relation{Subject: store.Agent(agent.ID), Permission: permission, Source: store.Config})
		if err != nil {
			return 0, err
		}
		if isNew {
			added++
		}
	}
	return added, nil
}

func superadmins(tx *store.Tx) ([]string, error) {
	relations, err := tx.Relations(store.Filter{Relation: rebac.Admin})
	var subjects []string
	for _, relation := range relations {
		subjects = append(subjects, relation.Subject.String())
	}
	return slices.Compact(subjects), err
}

func describeSync(files []*config.File, newSuperadmins []string) string {
	words := []string{"sync"}
	for _, file := range files {
		words = append(words, fmt.Sprintf("%s (sha256 %.12s)", file.Path, store.Digest(file.Content)))
	}
	description := strings.Join(words, " ")
	if len(newSuperadmins) > 0 {
		description += "; new superadmin: " + strings.Join(newSuperadmins, ", ")
	}
	return description
}

// Regenerate restores the config relations from the copies last synced. It
// does not read the files, since a checkout can change one with no person looking.
func Regenerate(g *governor.Governor) error {
	return g.Update(func(tx *store.Tx) (string, error) {
		copies, err := tx.Files()
		if err != nil {
			return "", err
		}
		restored := 0
		for _, synced := range copies {
			file, err := config.ParseStored(synced.Path, synced.Content)
			if err != nil {
				return "", err
			}
			for _, agent := range file.Agents {
				added, err := putPermissions(tx, agent)
				if err != nil {
					return "", err
				}
				restored += added
			}
		}
		if restored == 0 {
			return "", nil
		}
		return fmt.Sprintf("restore %d config relation(s) from the copies last synced", restored), nil
	})
}

// Forget unregisters a policy file, which need not exist any more, and drops all that came from it.
func Forget(g *governor.Governor, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	return g.Update(func(tx *store.Tx) (string, error) {
		wasRegistered, err := tx.RemoveFile(path)
		if err == nil && !wasRegistered {
			err = fmt.Errorf("%s is not a registered policy file", path)
		}
		return "forget " + path, err
	})
}

// Drift returns the registered files that differ from the copies last synced.
func Drift(g *governor.Governor) (paths []string, err error) {
	err = g.View(func(tx *store.Tx) error {
		copies, err := tx.Files()
		for _, synced := range copies {
			if governor.HasDrifted(synced.Path, store.Digest(synced.Content)) {
				paths = append(paths, synced.Path)
			}
		}
		return err
	})
	return paths, err
}

// touchedAgents returns the agents that the files describe, and those that they did when last synced.
func touchedAgents(tx *store.Tx, files []*config.File) ([]string, error) {
	agents := config.AgentIDs(files...)
	sets, err := tx.RuleSets(rebac.Entity{})
	for _, set := range sets {
		if slices.ContainsFunc(files, func(file *config.File) bool { return file.Path == set.File }) {
			agents = append(agents, set.Subject.ID)
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents), err
}
