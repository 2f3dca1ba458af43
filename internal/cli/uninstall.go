package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/server/daemon"
	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
	"example.com/remit/rebac"
)

func (a *app) uninstallCommand() *cobra.Command {
	var purge, yes, global bool
	cmd := clientCommand("uninstall (CLIENT | --global [CLIENT] | --purge [--yes])", "Stop governing a client in this project", a.uninstall)
	cmd.Long = cmd.Short + ".\nThe entries in your own settings go with the client's last project."
	cmd.Flags().BoolVar(&purge, "purge", false, "also release every other project and client, stop the daemon, and delete Remit's state and log")
	cmd.Flags().BoolVar(&yes, "yes", false, "purge without asking")
	cmd.Flags().BoolVar(&global, "global", false, "undo init --global; the projects that you set up one by one stay governed")
	cmd.MarkFlagsMutuallyExclusive("global", "purge")
	checkClient, uninstall := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case yes && !purge:
			return errors.New("--yes goes with --purge")
		case (purge || global) && len(args) == 0:
			return nil
		}
		return checkClient(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !purge && !global {
			return uninstall(cmd, args)
		}
		clients := install.Clients()
		for _, name := range args {
			client, err := install.Find(name)
			if err != nil {
				return usageError{err}
			}
			clients = []*install.Client{client}
		}
		if global {
			return a.uninstallGlobal(clients)
		}
		return a.purge(yes)
	}
	return cmd
}

func (a *app) uninstall(client *install.Client, root string) error {
	home := a.governor.Home()
	dir, err := project.WorkingDir()
	if err != nil {
		return err
	}
	if err := a.followRenames(nil); err != nil {
		return err
	}
	root = client.ProjectAt(home, root, dir)
	outcome, err := client.Uninstall(root, home)
	if outcome.Released {
		a.say("Removed the %s hook from the project %s", client.Title, root)
	}
	a.describeRemoval(client, outcome)
	if err == nil && outcome.Released {
		err = sync.Reconcile(a.governor)
	}
	if err != nil {
		return err
	}
	// A session does not say whose it is, so they end with the project's last client.
	if !isGoverned(home, root) {
		if err := a.stopSessions(sessionsAround(running.List(home), root)); err != nil {
			return err
		}
	}
	removed := outcome.Released || outcome.Removed || len(outcome.Cleaned) > 0
	if !removed {
		a.say("%s has no Remit hook in %s", client.Title, root)
	}
	if len(outcome.Remaining) > 0 {
		a.say("Remit's entries stay in %s, for %s", outcome.Settings, strings.Join(outcome.Remaining, ", "))
	}
	return emit(a, struct {
		Client    string   `json:"client"`
		Removed   bool     `json:"removed"`
		Remaining []string `json:"remaining,omitempty"`
	}{client.Name, removed, outcome.Remaining})
}

func isGoverned(home, project string) bool {
	bindings, _ := binding.Load(home) // Uninstalling has just read them.
	return slices.ContainsFunc(install.Clients(), func(c *install.Client) bool { _, isBound := bindings.Find(c.Name, project); return isBound })
}

func (a *app) describeRemoval(client *install.Client, outcome install.Outcome) {
	for _, server := range outcome.Servers {
		a.say("Restored the MCP server %q in %s", server.Name, server.File)
	}
	files := outcome.Cleaned
	if outcome.Removed {
		files = append(files, outcome.Settings)
	}
	for _, file := range files {
		a.say("Removed the %s hook from %s", client.Title, file)
	}
	for _, warning := range outcome.Warnings {
		a.hint("Warning: %s", warning)
	}
}

// purge deletes the state last, since an entry that outlives it blocks every call.
func (a *app) purge(confirmed bool) error {
	home := a.governor.Home()
	if !confirmed {
		if err := a.confirmPurge(home); err != nil {
			return err
		}
	}
	folders := a.knownProjects()
	for _, client := range install.Clients() {
		outcome, err := client.Purge(home, folders)
		if a.describeRemoval(client, outcome); err != nil {
			return fmt.Errorf("%w\nRemit's state was not deleted", err)
		}
	}
	if err := a.stopSessions(running.List(home)); err != nil {
		return err
	}
	if instance, err := daemon.Stop(home); err == nil {
		a.say("Stopped the daemon (pid %d)", instance.PID)
	} else if !errors.Is(err, daemon.ErrNotRunning) {
		return err
	}
	if project.Has(home, "remit.db") {
		// A probe removes what killed sandboxes left in projects, which only the state records.
		_ = sandbox.Probe(home)
	}
	err := a.governor.Close()
	if a.governor = governor.Open(home); err != nil {
		return err
	}
	left, err := install.RemoveState(home)
	if err != nil {
		return err
	}
	a.say("Deleted Remit's state in %s", home)
	if len(left) > 0 {
		a.hint("These are not known to be Remit's, and stay: %s", strings.Join(left, ", "))
	}
	return emit(a, struct {
		Purged string   `json:"purged"`
		Left   []string `json:"left,omitempty"`
	}{home, left})
}

func (a *app) confirmPurge(home string) error {
	if a.isAtTerminal() {
		a.hint("This takes Remit out of every client and project, stops the daemon, and deletes the permissions and the audit log in %s.", home)
	}
	if !a.agrees("Go on?") {
		return errors.New("nothing was removed: confirm at a terminal, or give --yes")
	}
	return nil
}

// knownProjects returns the project at hand, and the folder of each policy file that was synced.
func (a *app) knownProjects() (folders []string) {
	if root, err := project.Root(); err == nil {
		folders = append(folders, root)
	}
	if !project.Has(a.governor.Home(), "remit.db") {
		return folders
	}
	err := a.governor.View(func(tx *store.Tx) error {
		sets, err := tx.RuleSets(rebac.Entity{})
		for _, set := range sets {
			if filepath.IsAbs(set.File) {
				folders = append(folders, filepath.Dir(set.File))
			}
		}
		return err
	})
	if err != nil {
		a.hint("Warning: an earlier version's entries may stay in other projects: %v", err)
	}
	return folders
}
