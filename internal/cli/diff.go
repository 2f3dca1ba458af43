package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/tune/diff"
)

func (a *app) diffCommand() *cobra.Command {
	var failOnWiden bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say what a change to a policy file widens and narrows",
		Long: "Say what a change to a policy file widens and narrows, each with a call that shows it.\n" +
			"The two are taken for versions of one file, so ./ means the same folder in both.",
		Example: "  remit diff --fail-on-widen <(git show origin/main:remit.yaml) remit.yaml",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			changes, err := a.diffFiles(args[0], args[1])
			if err != nil {
				return err
			}
			a.sayChanges(changes)
			if len(changes) == 0 {
				a.say("No change in what any agent may do.")
			}
			mayWiden := slices.ContainsFunc(changes, func(c diff.Change) bool { return c.Direction != diff.Narrows })
			return conclude(a, changes, !failOnWiden || !mayWiden)
		},
	}
	cmd.Flags().BoolVar(&failOnWiden, "fail-on-widen", false, "exit 1 if anything widens, or might")
	return cmd
}

func (a *app) diffFiles(oldPath, newPath string) ([]diff.Change, error) {
	files, err := a.loadPolicyFiles("diff", []string{oldPath, newPath})
	if err != nil {
		return nil, err
	}
	old, current := files[0], files[1]
	// Of remit.yaml and a proposal, it is remit.yaml that says where ./ is.
	place := current.Path
	if filepath.Base(old.Path) == project.PolicyFile && filepath.Base(place) != project.PolicyFile {
		place = old.Path
	}
	// Read as a fleet's, a project's file would have no superadmin to tell of.
	if filepath.Base(place) == project.PolicyFile && (old.IsFleet || current.IsFleet) {
		return nil, fmt.Errorf("an id that ends in * makes one of these a fleet's policy, which is no version of %s", fromHere(place))
	}
	return diff.Files(a.governor, place, old, current)
}

func (a *app) sayChanges(changes []diff.Change) {
	for i, change := range changes {
		if i == 0 || change.Agent != changes[i-1].Agent {
			a.say("agent:%s", change.Agent)
		}
		if change.Direction == diff.Unknown {
			a.say("  %s: %s", change.Direction, change.What)
			continue
		}
		a.say("  %-8s %s (%s → %s)", change.Direction, change.What, change.From, change.To)
		a.say("  %-8s for example, %s", "", change.Example)
	}
}
