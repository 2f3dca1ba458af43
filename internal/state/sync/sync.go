// Package sync puts policy files into effect, by copying what they say into the store.
package sync

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/preset"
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
	// Missing are the registered files that are gone from a folder which is still there. Their copies stay in force.
	Missing []string `json:"missing,omitempty"`
	// IDs has, for each file, the ids that its agents go by, where those are not the ones that it writes.
	IDs map[string]map[string]string `json:"ids,omitempty"`
	// Before and After have the policies of the agents whose file this sync changed.
	Before, After governor.Outlook `json:"-"`
	// Synced has those of all the Agents.
	Synced governor.Outlook `json:"-"`
}

// Files registers the given policy files and regenerates all that comes from
// them, or with none given, from every registered file. A bad file, or one that fails its tests, changes nothing.
func Files(g *governor.Governor, paths ...string) (report Report, err error) {
	err = update(g, func(c *change) (string, error) {
		files, missing, err := loadFiles(c.tx, paths)
		if err == nil {
			files, err = withLostUsersFile(c.tx, g.Home(), files)
		}
		if err != nil {
			return "", err
		}
		tests, err := passTests(g, c.tx, files)
		if err != nil {
			return "", err
		}
		before, err := superadmins(c.tx)
		if err != nil {
			return "", err
		}
		report, err = replaceAndCompare(g, c, files)
		if report.Tests, report.Missing = tests, missing; err != nil || len(files) == 0 {
			return "", err
		}
		after, err := superadmins(c.tx)
		report.NewSuperadmins = slices.DeleteFunc(after, func(agent string) bool { return slices.Contains(before, agent) })
		return describeSync(files, report.NewSuperadmins), err
	})
	return report, err
}

func loadFiles(tx *store.Tx, paths []string) (files []*config.File, missing []string, err error) {
	registered := len(paths) == 0
	if registered {
		copies, err := tx.Files()
		if err != nil {
			return nil, nil, err
		}
		for _, synced := range copies {
			paths = append(paths, synced.Path)
		}
	}
	var errs []error
	for _, path := range paths {
		file, err := config.Load(path)
		switch {
		case registered && hasLeft(filepath.Dir(path)):
			// It may have been renamed, or lie on a disk that is not mounted.
		case registered && errors.Is(err, fs.ErrNotExist):
			missing = append(missing, path)
		case err != nil:
			errs = append(errs, err)
		case !slices.ContainsFunc(files, func(f *config.File) bool { return f.Path == file.Path }):
			files = append(files, file)
		}
	}
	return files, missing, errors.Join(errs...)
}

// withLostUsersFile adds the user's own file if it is to govern every project and the store lacks it, as
// after a damaged one was moved away. A project that was synced alone would be free of its `never`.
func withLostUsersFile(tx *store.Tx, home string, files []*config.File) ([]*config.File, error) {
	bindings, _ := binding.Load(home) // Without them the hook blocks every call.
	sets, err := tx.RuleSets(store.EveryProject())
	if err != nil || len(bindings.Everywhere()) == 0 || store.Find(sets, store.EveryProject(), store.Config).File != "" {
		return files, err
	}
	path, err := project.UserFile()
	if err != nil || !project.Has(filepath.Split(path)) || slices.ContainsFunc(files, func(f *config.File) bool { return f.Path == path }) {
		return files, err
	}
	users, err := config.Load(path)
	return append([]*config.File{users}, files...), err
}

// hasLeft reports whether a folder is gone, or only a link is left in its place.
func hasLeft(folder string) bool {
	resolved, err := filepath.EvalSymlinks(folder)
	return errors.Is(err, fs.ErrNotExist) || err == nil && resolved != folder
}

// replaceAndCompare is replaceFiles that keeps both outlooks for the files that change a policy which was in force.
func replaceAndCompare(g *governor.Governor, c *change, files []*config.File) (report Report, err error) {
	placements, err := place(c.tx, files)
	if err != nil {
		return report, err
	}
	// A change to the user's own file would read much the same for each project.
	agents, err := touchedAgents(c.tx, slices.DeleteFunc(slices.Clone(placements), func(p placement) bool { return !p.isChange }), 1)
	if err != nil {
		return report, err
	}
	before, err := g.OutlookAt(c.tx, agents)
	if err != nil {
		return report, err
	}
	if report, err = replaceFiles(c.tx, placements); err != nil {
		return report, err
	}
	if err := errors.Join(c.dropDeleted(), c.reconcile()); err != nil {
		return report, err
	}
	report.Before = before
	if report.Synced, err = g.OutlookAt(c.tx, slices.Sorted(slices.Values(report.Agents))); err != nil {
		return report, err
	}
	report.After, err = g.OutlookAt(c.tx, agents)
	return report, err
}

func replaceFiles(tx *store.Tx, files []placement) (Report, error) {
	report := Report{Files: []string{}, Agents: []string{}, IDs: map[string]map[string]string{}}
	// All are removed first, so that an agent can move from one file to another.
	for _, file := range files {
		if _, err := tx.RemoveFile(file.Path); err != nil {
			return report, err
		}
	}
	userHome, _ := os.UserHomeDir() // Without one, Settle refuses a policy that uses ~.
	for _, file := range files {
		if err := tx.PutFile(store.File{Path: file.Path, UserHome: userHome, Content: file.Content, IDs: file.ids}); err != nil {
			return report, err
		}
		for _, agent := range file.Agents {
			subject := file.subjectOf(agent.ID)
			sets, permissions, err := ruleSetsOf(agent, subject, file.Path, userHome)
			if err == nil {
				err = putAgent(tx, subject, sets, permissions)
			}
			if err != nil {
				return report, fmt.Errorf("%s: %w", file.Path, err)
			}
			if !file.isUsers {
				report.Agents = append(report.Agents, subject.ID)
			}
			report.Relations += len(permissions)
			for _, set := range sets {
				report.Grants += len(set.Rules.Grants)
			}
		}
		if report.Files = append(report.Files, file.Path); len(file.ids) > 0 {
			report.IDs[file.Path] = file.ids
		}
	}
	return report, nil
}

// ruleSetsOf returns what a file's agent comes to in the store, its own rules first.
func ruleSetsOf(agent config.Agent, subject rebac.Entity, path, userHome string) ([]store.RuleSet, []rebac.Permission, error) {
	agent, added, err := preset.Expand(agent)
	sets := []store.RuleSet{{Subject: subject, Source: store.Config, File: path, Rules: agent.Rules}}
	if agent.Preset != "" {
		sets = append(sets, store.RuleSet{Subject: subject, Source: store.Preset, File: path, Rules: added})
	}
	for i := 0; i < len(sets) && err == nil; i++ {
		sets[i].Rules, err = governor.Settle(sets[i].Rules, userHome)
	}
	return sets, agent.Permissions, err
}

func putAgent(tx *store.Tx, subject rebac.Entity, sets []store.RuleSet, permissions []rebac.Permission) error {
	existing, err := tx.RuleSets(subject)
	if err != nil {
		return err
	}
	if owner := store.Find(existing, subject, store.Config).File; owner != "" {
		return fmt.Errorf("the agent %q belongs to %s: give one of them another id, or run `remit permissions sync --forget %s`",
			subject.ID, owner, text.ShellWord(owner))
	}
	for _, set := range sets {
		if err := tx.PutRules(set); err != nil {
			return err
		}
	}
	_, err = putPermissions(tx, subject, permissions)
	return err
}

func putPermissions(tx *store.Tx, subject rebac.Entity, permissions []rebac.Permission) (added int, err error) {
	for _, permission := range permissions {
		isNew, err := tx.AddRelation(store.Relation{Subject: subject, Permission: permission, Source: store.Config})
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
		restored, err := restoreRelations(tx, func(string) bool { return true })
		if err != nil || restored == 0 {
			return "", err
		}
		return fmt.Sprintf("restore %d config relation(s) from the copies last synced", restored), nil
	})
}

// restoreRelations adds those that the copies of some files give, and counts the ones that were not there.
func restoreRelations(tx *store.Tx, picks func(path string) bool) (restored int, err error) {
	copies, filesErr := tx.Files()
	users, err := tx.RuleSets(store.EveryProject())
	if err := errors.Join(filesErr, err); err != nil {
		return 0, err
	}
	for _, synced := range slices.DeleteFunc(copies, func(synced store.File) bool { return !picks(synced.Path) }) {
		file, err := config.ParseStored(synced.Path, synced.Content)
		if err != nil {
			return 0, err
		}
		placed := placement{File: file, ids: synced.IDs, isUsers: store.Find(users, store.EveryProject(), store.Config).File == synced.Path}
		for _, agent := range file.Agents {
			agent, _, err := preset.Expand(agent)
			if err != nil {
				return 0, err
			}
			added, err := putPermissions(tx, placed.subjectOf(agent.ID), agent.Permissions)
			if restored += added; err != nil {
				return 0, err
			}
		}
	}
	return restored, nil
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
	return update(g, func(c *change) (string, error) {
		wasRegistered, err := c.tx.RemoveFile(path)
		if err == nil && !wasRegistered {
			err = fmt.Errorf("%s is not a registered policy file", path)
		}
		return "forget " + path, errors.Join(err, c.reconcile())
	})
}

// Drift returns the registered files that differ from the copies last synced.
func Drift(g *governor.Governor) (paths []string, err error) {
	err = g.View(func(tx *store.Tx) error {
		copies, err := tx.Files()
		for _, synced := range copies {
			if !hasLeft(filepath.Dir(synced.Path)) && governor.HasDrifted(synced.Path, store.Digest(synced.Content)) {
				paths = append(paths, synced.Path)
			}
		}
		return err
	})
	return paths, err
}

// touchedAgents returns the agents that the files describe, and those that they did when last synced.
// Of the agents under the user's own file, it returns at most so many.
func touchedAgents(tx *store.Tx, files []placement, mostUnderUsers int) (agents []string, err error) {
	sets, err := tx.RuleSets(rebac.Entity{})
	sets = slices.DeleteFunc(sets, func(set store.RuleSet) bool { return set.Subject.Type != rebac.Agent })
	for _, file := range files {
		if file.isUsers {
			under := slices.DeleteFunc(slices.Clone(sets), func(set store.RuleSet) bool { return set.Source != store.Found || set.File == "" })
			for _, set := range under[:min(len(under), mostUnderUsers)] {
				agents = append(agents, set.Subject.ID)
			}
			continue
		}
		for _, agent := range file.Agents {
			agents = append(agents, file.subjectOf(agent.ID).ID)
		}
		for _, set := range sets {
			if set.File == file.Path {
				agents = append(agents, set.Subject.ID)
			}
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents), err
}
