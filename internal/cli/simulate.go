package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/sync"
	"example.com/remit/internal/tune/replay"
	"example.com/remit/internal/tune/simulate"
)

func (a *app) simulateCommand() *cobra.Command {
	var limit uint
	var transcripts replay.Transcripts
	cmd := &cobra.Command{
		Use:   "simulate FILE",
		Short: "Replay the log against a policy file, and show what would change",
		Long: "Replay the log against a policy file, together with the manual relations and grants in force.\n" +
			"The exit code is 1 if a call that ran would be denied, or would need a person's yes.",
		Example: "  remit simulate proposal.yaml --since 7d\n  remit simulate remit.yaml --transcripts ~/.claude/projects",
		Args:    cobra.ExactArgs(1),
	}
	readFilter := auditFilterFlags(cmd)
	cmd.Flags().UintVarP(&limit, "limit", "n", 20, "the most groups to print, or 0 for all")
	transcriptFlags(cmd, &transcripts, "session", "point", "verdict", "since", "until")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		filter, err := readFilter()
		if err != nil {
			return err
		}
		return a.simulate(args[0], filter, transcripts, int(limit))
	}
	return cmd
}

func (a *app) simulate(path string, filter audit.Filter, transcripts replay.Transcripts, limit int) error {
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
	simulation := simulate.New(candidate.Outlook)
	if transcripts.Folder != "" {
		err = a.simulateTranscripts(simulation, candidate, filter, transcripts)
	} else {
		err = simulation.AddLog(a.wholeLog(filter))
	}
	if err != nil {
		return err
	}
	report := simulation.Report()
	if report.Undecided > 0 {
		a.say("Cannot decide %s again, since the log masked a secret in a name, or had no room for all that was needed", count(report.Undecided, "call"))
	}
	if report.Calls == 0 {
		return fmt.Errorf("there is no call by the agents of %s to replay: let one work first, widen the filters, or name past sessions with --transcripts FOLDER", path)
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
	return conclude(a, report, report.Broken == 0)
}

// simulateTranscripts takes each call for one by the agent that the filter names, or else by the file's only one.
func (a *app) simulateTranscripts(simulation *simulate.Simulation, candidate sync.Candidate, filter audit.Filter, transcripts replay.Transcripts) error {
	agents := slices.DeleteFunc(slices.Clone(candidate.Agents), func(id string) bool {
		return id != filter.Agent && (filter.Agent != "" || strings.Contains(id, "/") || id == config.SuperadminID)
	})
	if len(agents) != 1 {
		return usagef("a transcript does not say which agent made a call: name one of %q with --agent", candidate.Agents)
	}
	p, err := candidate.Policy(agents[0], "")
	if err != nil {
		return err
	}
	projects := p.Projects()
	if len(projects) == 0 {
		projects = []string{filepath.Dir(candidate.Path)}
	}
	return a.readTranscripts("simulate", transcripts, p, projects, func(entry *audit.Entry) error {
		if !filter.Matches(entry) {
			return nil
		}
		return simulation.Add(&audit.Record{Entry: *entry})
	})
}
