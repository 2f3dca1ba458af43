package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/setup/starter"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
)

// initGlobal governs every project for one client, or with none for the default and each other that is present.
func (a *app) initGlobal(only *install.Client, o initOptions) error {
	clients := []*install.Client{only}
	if only == nil {
		clients = install.Clients()
		clients = append(clients[:1], slices.DeleteFunc(clients[1:], func(c *install.Client) bool { return !c.IsPresent() })...)
	}
	// What can fail is tried before anything is written.
	hook, err := install.NewHook(a.governor.Home())
	if err != nil {
		return err
	}
	for _, client := range clients {
		if err := client.Check(hook); err != nil {
			return err
		}
	}
	path, created, err := a.syncUsersFile(clients, o)
	if err != nil {
		return err
	}
	a.sayFound(store.EveryProject())

	var names, titles []string
	for _, client := range clients {
		outcome, err := client.InstallEverywhere(hook)
		for _, warning := range outcome.Warnings {
			a.hint("Warning: %s", warning)
		}
		if err != nil {
			return err
		}
		names, titles = append(names, client.Name), append(titles, client.Title)
		a.say("Installed the %s hook for every project in %s", client.Title, outcome.Settings)
		if client.Settings.NextStep != "" {
			a.hint("%s", client.Settings.NextStep)
		}
	}
	if err := sync.Reconcile(a.governor); err != nil {
		return err
	}
	for _, warning := range install.RenewSandboxes(a.governor) {
		a.hint("Warning: %s", warning)
	}
	if obstacle := sandbox.Probe(a.governor.Home()); obstacle != nil {
		a.hint("Remit's sandbox cannot run here: %v. In a project, `remit doctor` says what holds shell commands.", obstacle)
	}
	a.hint("Start %s in any project. `remit doctor` there checks the set-up, and `remit audit tail` shows each decision.", strings.Join(titles, " or "))
	return emit(a, struct {
		Policy  string   `json:"policy"`
		Created bool     `json:"created"`
		Clients []string `json:"clients"`
	}{path, created, names})
}

func (a *app) syncUsersFile(clients []*install.Client, o initOptions) (path string, created bool, err error) {
	if path, err = project.UserFile(); err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		path, err = project.UserFile() // Its links can be resolved now.
	}
	if err == nil {
		err = sync.Refit(a.governor, filepath.Dir(path))
	}
	if err != nil {
		return "", false, err
	}
	if created = !project.Has(filepath.Dir(path), project.PolicyFile); created {
		_, err = a.writeAndSync(path, starter.Policy("dev", starter.Options{IsUsers: true}))
		if err == nil {
			a.say("Wrote and synced %s", path)
		}
	} else {
		_, err = a.keepAndSync(path)
	}
	if err == nil {
		err = a.offerImport(path, "", "", clients, o)
	}
	return path, created, err
}

// uninstallGlobal leaves the user's file on disk, and the projects that were set up one by one as they were before.
func (a *app) uninstallGlobal(clients []*install.Client) error {
	home, released := a.governor.Home(), []string{}
	before, _ := binding.Load(home) // Each client reports a failure.
	for _, client := range clients {
		outcome, err := client.UninstallEverywhere(home)
		if a.describeRemoval(client, outcome); err != nil {
			return err
		}
		if outcome.Released {
			released = append(released, client.Name)
			a.say("%s is no longer governed in every project", client.Title)
		}
		if len(outcome.Remaining) > 0 {
			a.say("Remit's entries stay in %s, for %s", outcome.Settings, strings.Join(outcome.Remaining, ", "))
		}
	}
	if len(released) == 0 {
		a.say("No client was governed in every project")
	} else if err := a.releaseUsersFile(); err != nil {
		return err
	}
	for _, b := range before {
		if b.Implicit && !project.IsTooWide(b.Project) && !isGoverned(home, b.Project) {
			if err := a.stopSessions(sessionsAround(running.List(home), b.Project)); err != nil {
				return err
			}
		}
	}
	return emit(a, struct {
		Clients []string `json:"clients"`
	}{released})
}

// releaseUsersFile takes the file out of force with the last client that is governed everywhere.
func (a *app) releaseUsersFile() error {
	bindings, err := binding.Load(a.governor.Home())
	if err != nil || len(bindings.Everywhere()) > 0 {
		return errors.Join(err, sync.Reconcile(a.governor))
	}
	var path string
	err = a.governor.View(func(tx *store.Tx) error {
		sets, err := tx.RuleSets(store.EveryProject())
		path = store.Find(sets, store.EveryProject(), store.Config).File
		return err
	})
	if err != nil || path == "" {
		return err
	}
	if err := sync.Forget(a.governor, path); err != nil {
		return err
	}
	a.say("%s is no longer in force, and stays where it is", path)
	for _, warning := range install.RenewSandboxes(a.governor) {
		a.hint("Warning: %s", warning)
	}
	return nil
}
