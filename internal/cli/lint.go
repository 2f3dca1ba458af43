package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"example.com/remit/internal/config"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/lint"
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
	if err := emit(a, all); err != nil || !slices.ContainsFunc(all, func(f lint.Finding) bool { return !f.IsNote }) {
		return err
	}
	return exitFailed
}

func (a *app) testCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test [FILE...]",
		Short: "Run the tests of a policy file",
		Long:  "Decide each call under `tests:` by the file alone, and compare the verdict. Nothing is run or logged.",
		RunE: func(_ *cobra.Command, paths []string) error {
			files, err := a.loadPolicyFiles("test", paths)
			if err != nil {
				return err
			}
			return a.test(files)
		},
	}
}

func (a *app) test(files []*config.File) error {
	all, failed := []governor.TestResult{}, 0
	for _, file := range files {
		results, err := a.governor.RunTests(file)
		if err != nil {
			return err
		}
		all = append(all, results...)
	}
	for _, result := range all {
		if result.File = fromHere(result.File); !result.Passed {
			failed++
			a.say("FAIL %s", result)
		}
	}
	a.say("%d passed, %d failed", len(all)-failed, failed)
	if len(all) == 0 {
		a.hint("The file has no tests. To add one, write at its top level:  tests: [{command: cat .env, verdict: deny}]")
	}
	if err := emit(a, all); err != nil || failed == 0 {
		return err
	}
	return exitFailed
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a policy file, for editors", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(config.Schema)
			return err
		},
	}
}
