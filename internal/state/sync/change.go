package sync

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/preset"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// change is one edit of the store and the bindings, which refer to each other.
type change struct {
	tx       *store.Tx
	bindings binding.Bindings
	// areLost is set if the bindings cannot be read. They then stay as they are, and so does all that rests on them.
	areLost bool
}

// update saves the bindings last, so that none names an agent which the store does not have yet.
func update(g *governor.Governor, edit func(*change) (description string, err error)) error {
	unlock, err := binding.Lock(g.Home())
	if err != nil {
		return err
	}
	defer unlock()
	before, err := binding.Load(g.Home())
	c := &change{bindings: slices.Clone(before), areLost: err != nil && !errors.Is(err, fs.ErrNotExist)}
	err = g.Update(func(tx *store.Tx) (string, error) {
		c.tx = tx
		return edit(c)
	})
	if err != nil || c.areLost || slices.Equal(before, c.bindings) {
		return err
	}
	return c.bindings.Save(g.Home())
}

// Reconcile puts each bound agent under the user's own file, and releases the others. Call it after a change of the bindings.
func Reconcile(g *governor.Governor) error {
	return update(g, func(c *change) (string, error) { return "", c.reconcile() })
}

// reconcile leaves a [store.Found] rule set with just those subjects that have a preset, or are bound under the user's file.
func (c *change) reconcile() error {
	sets, err := c.tx.RuleSets(rebac.Entity{})
	if err != nil {
		return err
	}
	c.bindFiles(sets)
	hasUsersFile := store.Find(sets, store.EveryProject(), store.Config).File != ""
	wanted, bySubject := map[rebac.Entity]bool{}, map[rebac.Entity][]store.RuleSet{}
	for _, set := range sets {
		bySubject[set.Subject] = append(bySubject[set.Subject], set)
	}
	want := func(subject rebac.Entity, file string, find func(dir string) preset.Facts) {
		found := store.Find(bySubject[subject], subject, store.Found)
		// What was found in one project says nothing of another that the id has passed to.
		isElsewhere := found.File != "" && filepath.Dir(found.File) != filepath.Dir(file) && store.Find(bySubject[subject], subject, store.Config).File == file
		if !wanted[subject] && (found.Source == "" || isElsewhere) {
			err = errors.Join(err, putFound(c.tx, subject, file, find))
		}
		wanted[subject] = true
	}
	// The agents of one file share its facts, which take some programs' runs to find.
	factsByFile := map[string]preset.Facts{}
	for _, set := range sets {
		if set.Source == store.Preset {
			want(set.Subject, set.File, func(dir string) preset.Facts {
				if _, isKnown := factsByFile[set.File]; !isKnown {
					factsByFile[set.File] = factsFor(set.Subject)(dir)
				}
				return factsByFile[set.File]
			})
		}
	}
	for i, b := range c.bindings {
		if b.Everywhere {
			continue
		}
		if identity := binding.IdentityOf(b.Project); identity != "" && !hasLeft(b.Project) && !b.IsReplaced() {
			c.bindings[i].Identity = identity
		}
		if hasUsersFile && b.Agent != config.SuperadminID {
			want(store.Agent(b.Agent), filepath.Join(b.Project, project.PolicyFile), c.factsOfNew)
		}
	}
	for _, set := range sets {
		if set.Source == store.Found && !wanted[set.Subject] && !c.areLost {
			err = errors.Join(err, c.tx.RemoveRules(set.Subject, store.Found))
		}
	}
	return err
}

// dropDeleted forgets the projects that are gone and had nothing of their own, since each call reads the whole list.
func (c *change) dropDeleted() (err error) {
	c.bindings = slices.DeleteFunc(c.bindings, func(b binding.Binding) bool {
		if !b.Implicit || !hasLeft(b.Project) {
			return false
		}
		sets, setsErr := c.tx.RuleSets(store.Agent(b.Agent))
		relations, relationsErr := c.tx.Relations(store.Filter{Subject: store.Agent(b.Agent)})
		err = errors.Join(err, setsErr, relationsErr)
		return len(relations) == 0 && !slices.ContainsFunc(sets, func(set store.RuleSet) bool { return set.Source != store.Found })
	})
	return err
}

// bindFiles has each client that is governed everywhere act as the agent of a project's synced file, unless the person chose another.
func (c *change) bindFiles(sets []store.RuleSet) {
	agents := map[string][]string{}
	for _, set := range sets {
		if set.Source == store.Config && set.Subject.Type == rebac.Agent && filepath.Base(set.File) == project.PolicyFile && !strings.Contains(set.Subject.ID, "/") {
			agents[set.File] = append(agents[set.File], set.Subject.ID)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(agents)) {
		dir, ids := filepath.Dir(file), agents[file]
		if len(ids) != 1 || ids[0] == config.SuperadminID || project.IsTooWide(dir) || hasLeft(dir) {
			continue
		}
		for _, client := range c.bindings.Everywhere() {
			if found, ok := c.bindings.Find(client, dir); !ok || found.Implicit && (found.Agent != ids[0] || found.Exact) {
				c.bind(binding.Binding{Client: client, Project: dir, Agent: ids[0], Implicit: true})
			}
		}
	}
}

func (c *change) bind(added binding.Binding) {
	added.Identity = binding.IdentityOf(added.Project)
	c.bindings = append(slices.DeleteFunc(c.bindings, func(b binding.Binding) bool { return b.Client == added.Client && b.Project == added.Project }), added)
}

// factsFor returns how the facts are found when a person asks for them.
func factsFor(subject rebac.Entity) func(dir string) preset.Facts {
	if subject != store.EveryProject() {
		return preset.OfProject
	}
	return func(string) preset.Facts {
		here, _ := project.Root() // Without one, no folder is left off PATH.
		return preset.OfMachine(here)
	}
}

// factsOfNew finds none in a folder that another project's agent could have prepared.
func (c *change) factsOfNew(dir string) preset.Facts {
	if slices.ContainsFunc(c.bindings, func(b binding.Binding) bool {
		return !b.Everywhere && b.Project != dir && fspath.Within(b.Project, dir) && !project.IsTooWide(b.Project)
	}) {
		return preset.Facts{}
	}
	return preset.OfNewProject(dir)
}

// putFound stores the facts of the project in which a policy file is or would be.
func putFound(tx *store.Tx, subject rebac.Entity, file string, find func(dir string) preset.Facts) error {
	set, err := findSet(file, find)
	if err != nil {
		return err
	}
	set.Subject = subject
	return tx.PutRules(set)
}

// findSet returns those facts as a rule set with no subject. A home is no project, and has none.
func findSet(file string, find func(dir string) preset.Facts) (store.RuleSet, error) {
	set := store.RuleSet{Source: store.Found}
	if dir := filepath.Dir(file); !project.IsTooWide(dir) {
		grants, err := find(dir).Grants()
		if err != nil {
			return set, err
		}
		userHome, _ := os.UserHomeDir() // Without one, Settle refuses a policy that uses ~.
		if set.Rules, err = governor.Settle(policy.Rules{Grants: grants}, userHome); err != nil {
			return set, err
		}
		set.File = file
	}
	return set, nil
}

// Refit finds afresh what the preset takes from the project in a folder, or from the machine for the folder of the user's file.
func Refit(g *governor.Governor, dir string) error {
	return g.Update(func(tx *store.Tx) (description string, err error) {
		sets, err := tx.RuleSets(rebac.Entity{})
		for _, set := range sets {
			if set.Source == store.Found && filepath.Dir(set.File) == dir {
				description, err = "renew what the preset takes from "+dir, errors.Join(err, putFound(tx, set.Subject, set.File, factsFor(set.Subject)))
			}
		}
		return description, err
	})
}
