package cli

import (
	"github.com/spf13/cobra"

	"example.com/remit/internal/setup/doctor"
	"example.com/remit/internal/setup/project"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Report what is really enforced in this project",
		Long: "Try a denied call through each installed hook, and look for what would keep a client from running it.\n" +
			"Exit code 1 means that a client is not governed, or has every call blocked.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			root, err := project.Root()
			if err != nil {
				return err
			}
			dir, err := project.WorkingDir()
			if err != nil {
				return err
			}
			if err := a.enrolHere(); err != nil {
				return err
			}
			report := doctor.Examine(root, dir, a.governor.Home())
			for _, finding := range report.Findings {
				a.say("%-4s  %s: %s", finding.Status, finding.Subject, finding.Message)
				if finding.Fix != "" {
					a.say("      fix: %s", finding.Fix)
				}
			}
			return conclude(a, report, !report.Failed())
		},
	}
}
