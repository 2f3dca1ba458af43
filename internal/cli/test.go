package cli

import (
	"github.com/spf13/cobra"

	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/sync"
)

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
	all, failed := []sync.TestResult{}, 0
	for _, file := range files {
		found, err := sync.FoundFor(a.governor, file)
		if err != nil {
			return err
		}
		results, err := sync.RunTests(a.governor, found, file)
		if err != nil {
			return err
		}
		all = append(all, results...)
	}
	for _, result := range all {
		if !result.Passed {
			result.File = fromHere(result.File)
			failed++
			a.say("FAIL %s", result)
		}
	}
	a.say("%d passed, %d failed", len(all)-failed, failed)
	if len(all) == 0 {
		a.hint("The file has no tests. To add one, write at its top level:  tests: [{command: cat .env, verdict: deny}]")
	}
	return conclude(a, all, failed == 0)
}
