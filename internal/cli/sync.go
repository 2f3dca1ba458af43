package cli

import (
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/sync"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/diff"
)

func (a *app) syncCommand() *cobra.Command {
	var forget bool
	cmd := &cobra.Command{
		Use:   "sync [FILE...]",
		Short: "Put policy files into effect",
		Long: "With a FILE, register it and regenerate all that comes from it. With none, do so for every\n" +
			"registered file. Manual relations and grants stay, and a bad file changes nothing.",
		RunE: func(_ *cobra.Command, files []string) error {
			if forget {
				return a.forget(files)
			}
			return a.sync(files)
		},
	}
	cmd.Flags().BoolVar(&forget, "forget", false, "unregister FILE and drop all that came from it")
	return cmd
}

func (a *app) sync(files []string) error {
	if err := a.followRenames(files); err != nil {
		return err
	}
	report, err := sync.Files(a.governor, files...)
	if err != nil {
		return err
	}
	a.say("Synced %d relation(s) and %d grant(s) for %d agent(s) from %d file(s)",
		report.Relations, report.Grants, len(report.Agents), len(report.Files))
	if report.Tests > 0 {
		a.say("%s passed", count(report.Tests, "test"))
	}
	for _, warning := range install.RenewSandboxes(a.governor) {
		a.hint("Warning: %s", warning)
	}
	changes, err := a.sayOutcome(report)
	if err != nil {
		return err
	}
	for _, path := range report.Missing {
		a.hint("%s is gone, and stays in force as it was last synced. To drop it: remit permissions sync --forget %s", path, text.ShellWord(path))
	}
	for _, subject := range report.NewSuperadmins {
		a.say("New superadmin: %s passes every check, `never` included", subject)
	}
	for _, agent := range report.Agents {
		if outline, err := report.Synced.Outline(agent); err == nil {
			a.hintIfUngrantedIn(outline)
		}
	}
	if len(files) == 0 && isUnregistered(project.PolicyFile, report.Files) {
		a.hint("%s in this folder is not registered. To put it into effect: remit permissions sync %[1]s", project.PolicyFile)
	}
	return emit(a, struct {
		sync.Report
		Changes []diff.Change `json:"changes"`
	}{report, changes})
}

// sayOutcome tells what a sync has changed, and where a file does not hold just as it is written.
func (a *app) sayOutcome(report sync.Report) ([]diff.Change, error) {
	changes, err := diff.Outlooks(report.Before, report.After)
	if err != nil {
		return nil, err
	}
	a.sayChanges(changes)
	for _, path := range report.Files {
		for _, written := range slices.Sorted(maps.Keys(report.IDs[path])) {
			a.say("On this machine, the agent %s of %s is agent:%s", written, path, report.IDs[path][written])
		}
	}
	for _, agent := range report.Agents {
		outline, err := report.Synced.Outline(agent)
		if err != nil {
			return nil, err
		}
		for _, note := range outline.Overruled() {
			a.hint("Your own policy file overrules that of agent:%s: %s", agent, note)
		}
	}
	return changes, nil
}

// isUnregistered reports whether a file is there, and is none of the registered ones.
func isUnregistered(path string, registered []string) bool {
	_, err := os.Stat(path)
	return err == nil && !slices.ContainsFunc(registered, func(other string) bool { return isSameFile(path, other) })
}

func (a *app) forget(files []string) error {
	if len(files) != 1 {
		return usagef("--forget takes one FILE")
	}
	if err := sync.Forget(a.governor, files[0]); err != nil {
		return err
	}
	a.say("Forgot %s", files[0])
	return emit(a, struct {
		Forgot string `json:"forgot"`
	}{files[0]})
}
