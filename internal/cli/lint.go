package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"example.com/remit/internal/state/config"
	"example.com/remit/internal/tune/lint"
)

func (a *app) lintCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "lint [FILE...]",
		Short: "Find redundant and dead rules, undone denies, and code that no sandbox bounds",
		Long:  "Find the rules of a policy file that do not do what they seem to. The exit code is 1 for a warning, but not for a note.",
		RunE: func(_ *cobra.Command, paths []string) error {
			files, err := a.loadPolicyFiles("lint", paths)
			if err != nil {
				return err
			}
			return a.lint(files)
		},
	}
}

func (a *app) lint(files []*config.File) error {
	all := []lint.Finding{}
	for _, file := range files {
		findings, err := lint.File(a.governor, file)
		if err != nil {
			return err
		}
		all = append(all, findings...)
	}
	for _, finding := range all {
		level := "warning"
		if finding.IsNote {
			level = "note"
		}
		a.say("%s:%d: %s: agent:%s: %s [%s]", fromHere(finding.File), finding.Line, level, finding.Agent, finding.Message, finding.Kind)
	}
	if len(all) == 0 {
		a.say("Nothing to report.")
	}
	hasWarning := slices.ContainsFunc(all, func(f lint.Finding) bool { return !f.IsNote })
	return conclude(a, all, !hasWarning)
}
