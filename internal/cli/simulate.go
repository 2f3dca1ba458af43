package cli

import (
	"github.com/spf13/cobra"

	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/sync"
	"example.com/remit/internal/tune/simulate"
)

func (a *app) simulateCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use:   "simulate FILE",
		Short: "Replay the log against a policy file, and show what would change",
		Long: "Replay the log against a policy file, together with the manual relations and grants in force.\n" +
			"The exit code is 1 if a call that ran would be denied, or would need a person's yes.",
		Example: "  remit simulate proposal.yaml --since 7d",
		Args:    cobra.ExactArgs(1),
	}
	readFilter := auditFilterFlags(cmd)
	cmd.Flags().UintVarP(&limit, "limit", "n", 20, "the most groups to print, or 0 for all")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		filter, err := readFilter()
		if err != nil {
			return err
		}
		return a.simulate(args[0], filter, int(limit))
	}
	return cmd
}

func (a *app) simulate(path string, filter audit.Filter, limit int) error {
	if err := a.requireRead("simulate", path); err != nil {
		return err
	}
	candidate, err := sync.Try(a.governor, path)
	if err != nil {
		return err
	}
	if !isSameFile(path, candidate.Path) {
		a.hint("Trying %s in the place of %s", path, candidate.Path)
	}
	report, err := simulate.Run(candidate.Outlook, a.wholeLog(filter))
	if err != nil {
		return err
	}
	for i, group := range report.Groups {
		if limit > 0 && i == limit {
			a.say("… and %d more. For all: --limit 0", len(report.Groups)-limit)
			break
		}
		a.say("%s → %s, %s: agent:%s %s", group.From, group.To, count(group.Calls, "call"), group.Agent, group.Cause)
		a.say("    such as %s: %s", group.ID, group.Example)
	}
	a.say("Replayed %s: %d unchanged, %d changed, of which %d ran and would be stopped",
		count(report.Calls, "call"), report.Unchanged, report.Calls-report.Unchanged, report.Broken)
	if report.Calls == 0 {
		a.hint("The log has no call by the agents of this file, so nothing was tried.")
	}
	return conclude(a, report, report.Broken == 0)
}
