package sync

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// Enrol has the policy follow a project that was renamed, and gives a new one an agent under the user's file, for each
// client that is governed everywhere. It returns the bindings that it made. No person is there to look, so it reads no policy file.
func Enrol(g *governor.Governor, dir string) (made binding.Bindings, err error) {
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	err = update(g, func(c *change) (string, error) {
		before := slices.Clone(c.bindings)
		moved, err := c.followRename(dir)
		if err != nil {
			return "", err
		}
		added, err := c.enrol(dir)
		made = slices.DeleteFunc(slices.Clone(c.bindings), func(b binding.Binding) bool { return slices.Contains(before, b) || !fspath.Within(b.Project, dir) })
		return strings.Trim(moved+"; "+added, "; "), err
	})
	return made, err
}

// followRename moves the copies that were synced, whatever the files say by now.
func (c *change) followRename(dir string) (description string, err error) {
	stale, to, isRenamed := c.bindings.Renamed(dir)
	if !isRenamed {
		return "", nil
	}
	moved := func(path string) string { return to + strings.TrimPrefix(path, stale.Project) }
	isInOld := func(path string) bool { return path != "" && fspath.Within(stale.Project, path) }
	sets, err := c.tx.RuleSets(rebac.Entity{})
	if err != nil {
		return "", err
	}
	// What an earlier folder of the new name left behind makes way.
	for _, set := range sets {
		if set.File != "" && fspath.Within(to, set.File) && !isInOld(set.File) {
			_, removeErr := c.tx.RemoveFile(set.File)
			err = errors.Join(err, removeErr, c.tx.RemoveRules(set.Subject, store.Found))
		}
	}
	c.bindings = slices.DeleteFunc(c.bindings, func(b binding.Binding) bool {
		return !b.Everywhere && fspath.Within(to, b.Project) && !isInOld(b.Project)
	})
	for _, set := range sets {
		if !isInOld(set.File) {
			continue
		}
		if err = errors.Join(err, c.tx.MoveFile(set.File, moved(set.File))); set.Source == store.Config {
			// A program's path is stored whole.
			_, removeErr := c.tx.RemoveRelations(store.Filter{Subject: set.Subject, Relation: rebac.Execute, Source: store.Config})
			err = errors.Join(err, removeErr)
		}
	}
	for i, b := range c.bindings {
		if isInOld(b.Project) {
			c.bindings[i].Project = moved(b.Project)
		}
	}
	_, restoreErr := restoreRelations(c.tx, func(path string) bool { return fspath.Within(to, path) })
	return fmt.Sprintf("follow the project %s to %s", stale.Project, to), errors.Join(err, restoreErr)
}

func (c *change) enrol(dir string) (description string, err error) {
	for _, client := range c.bindings.Everywhere() {
		found, isBound := c.bindings.Find(client, dir)
		if isBound && !found.IsReplaced() {
			continue
		}
		if isBound {
			c.bindings = slices.DeleteFunc(c.bindings, func(b binding.Binding) bool { return b.Implicit && b.Project == found.Project })
			if err := c.forgetFound(found); err != nil {
				return "", err
			}
		}
		added, err := c.newBinding(dir)
		if err != nil {
			return "", err
		}
		added.Client, added.Implicit = client, true
		c.bind(added)
		description = fmt.Sprintf("govern %s as agent:%s", added.Project, added.Agent)
	}
	if description == "" {
		return "", nil
	}
	return description, c.reconcile()
}

// forgetFound renews the facts of a project whose folder was replaced. A synced file stays in force, and with it the agent.
func (c *change) forgetFound(replaced binding.Binding) error {
	subject := store.Agent(replaced.Agent)
	sets, err := c.tx.RuleSets(subject)
	if err != nil {
		return err
	}
	if file := store.Find(sets, subject, store.Config).File; file != "" {
		c.bind(replaced)
		return putFound(c.tx, subject, file, c.factsOfNew)
	}
	return c.tx.RemoveRules(subject, store.Found)
}

// newBinding returns the project and the agent for a session that starts in a folder. All clients share them.
func (c *change) newBinding(dir string) (binding.Binding, error) {
	for _, b := range c.bindings {
		if found, ok := c.bindings.Find(b.Client, dir); ok && found.Agent != config.SuperadminID {
			return found, nil
		}
	}
	if project.IsTooWide(dir) {
		taken, err := c.tx.Agents()
		if i := slices.IndexFunc(c.bindings, func(b binding.Binding) bool { return b.Implicit && project.IsTooWide(b.Project) }); i >= 0 {
			return binding.Binding{Project: dir, Agent: c.bindings[i].Agent, Exact: true}, err
		}
		return binding.Binding{Project: dir, Agent: project.FreeName("no-project", taken), Exact: true}, err
	}
	root, isMarked := rootOfSession(dir)
	taken, err := c.tx.Agents()
	agent := project.FreeName(project.AgentName(root), taken)
	// A plain folder keeps its agent when it becomes a repository.
	if i := slices.IndexFunc(c.bindings, func(b binding.Binding) bool { return b.Implicit && b.Project == root }); i >= 0 {
		agent = c.bindings[i].Agent
	}
	return binding.Binding{Project: root, Agent: agent, Exact: !isMarked}, err
}

// rootOfSession prefers the top of the repository, and a worktree's main checkout, which outlasts it.
func rootOfSession(dir string) (root string, isMarked bool) {
	repo, found := git.Find(dir)
	if !found || project.IsTooWide(repo.Top) {
		return project.RootOf(dir)
	}
	if main := filepath.Dir(repo.CommonDir); slices.Contains(repo.Siblings(), main) && !project.IsTooWide(main) {
		return main, true
	}
	return repo.Top, true
}
