package cli

import (
	"github.com/spf13/cobra"

	"example.com/remit/internal/state/store"
	"example.com/remit/internal/tune/approve"
)

func (a *app) approveCommand() *cobra.Command {
	var once bool
	var lifetime lifetime
	cmd := &cobra.Command{
		Use:   "approve ID [--once | --for 1h]",
		Short: "Turn a denial into the narrowest relation or grant that permits it",
		Long: "Turn a denial into the narrowest relations and grants that permit it. They last unless --for is given.\n" +
			"With --once nothing is granted: the same call passes one time, within the hour.\n" +
			"`never`, self-protection and a parent's or fleet's policy cannot be approved away.",
		Example:               "  remit audit list --verdict deny\n  remit approve 41-k7mq --once",
		DisableFlagsInUseLine: true,
		Args:                  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.approve(args[0], approve.Term{Once: once, Expires: lifetime.end()})
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "let the same call pass one time")
	lifetime.addFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("once", "for")
	return cmd
}

func (a *app) approve(id string, term approve.Term) error {
	approval, err := approve.Denial(a.governor, id, term)
	if err != nil {
		return err
	}
	if approval.Once {
		a.say("Approved once: %s may make the call of %s one time, %s", approval.Subject, approval.Denial, until(approval.Expires))
	}
	for _, permission := range approval.Relations {
		line := spell(store.Relation{Subject: approval.Subject, Permission: permission})
		if !approval.Expires.IsZero() {
			line += " " + until(approval.Expires)
		}
		a.say("Granted: %s", line)
	}
	for _, grant := range approval.Grants {
		a.say("Granted to %s as %s: %s", approval.Subject, grant.ID, describeGrant(grant))
	}
	for _, objection := range approval.Remaining {
		a.hint("Still in the way: %s (%s)", objection.Message, objection.Reason)
	}
	if len(approval.Remaining) > 0 {
		a.hint("To say yes to that, approve the next denial with --once.")
	}
	return emit(a, approval)
}
