package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/approve"
)

func (a *app) approveCommand() *cobra.Command {
	var once, list, revoke, write bool
	var lifetime lifetime
	cmd := &cobra.Command{
		Use:   "approve ID [--once | --for 1h | --write | --revoke] | --list",
		Short: "Permit a call that was denied or asked about, or list and revoke approvals",
		Long: "Turn a denial into the narrowest relations and grants that permit it. They last unless --for is given.\n" +
			"With --once nothing is granted: the same call passes one time, within the hour.\n" +
			"`never`, self-protection and a parent's or fleet's policy cannot be approved away.",
		Example:               "  remit audit list --verdict deny\n  remit approve 41-k7mq --once\n  remit approve --list",
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, args []string) error {
			if list {
				return cobra.ExactArgs(0)(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case list:
				return a.listApprovals()
			case revoke:
				return a.revokeApproval(args[0])
			case write:
				return a.writeApproval(args[0])
			default:
				return a.approve(args[0], approve.Term{Once: once, Expires: lifetime.end()})
			}
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "let the same call pass one time")
	lifetime.addFlag(cmd)
	cmd.Flags().BoolVar(&list, "list", false, "show every approval that stands, a yes at a prompt too")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the approval of this call back")
	cmd.Flags().BoolVar(&write, "write", false, "put it in the project's remit.yaml, where a reviewer sees it")
	cmd.MarkFlagsMutuallyExclusive("once", "for", "list", "revoke", "write")
	return cmd
}

func (a *app) listApprovals() error {
	all, err := approve.List(a.governor)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		a.say("No approval stands.")
		return emit(a, []approval.Standing{})
	}
	rows := [][]string{{"ID", "AGENT", "HOLDS", "LETS IT"}}
	for _, s := range all {
		holds := map[approval.Kind]string{approval.ForOneCall: "once", approval.ForSession: "in session " + s.Session, approval.Granted: "always"}[s.Kind]
		if !s.Expires.IsZero() {
			holds = strings.TrimPrefix(holds+", "+until(s.Expires), "always, ")
		}
		rows = append(rows, []string{s.ID, s.Agent, holds, describeApproval(s)})
	}
	return errors.Join(a.table(rows), emit(a, all))
}

func describeApproval(s approval.Standing) string {
	return cmp.Or(strings.Join(s.Describe(), "; "), "make that call again")
}

func (a *app) writeApproval(id string) error {
	written, err := approve.Write(a.governor, id)
	if err != nil {
		return err
	}
	a.say("%s now lets the agent %s", written.File, strings.Join(written.Describe(), "; "))
	if !written.IsSynced {
		a.hint("The file has other changes that are not synced. Read it, then run: remit permissions sync %s", text.ShellWord(written.File))
	}
	return emit(a, written)
}

func (a *app) revokeApproval(id string) error {
	revoked, err := approve.Revoke(a.governor, id)
	if err != nil {
		return err
	}
	for _, s := range revoked {
		a.say("Revoked: the approval of %s no longer lets agent:%s %s", s.ID, s.Agent, describeApproval(s))
	}
	return emit(a, revoked)
}

func (a *app) approve(id string, term approve.Term) error {
	given, err := approve.Denial(a.governor, id, term)
	if err != nil {
		return err
	}
	if given.Once {
		a.say("Approved once: %s may make the call of %s one time, %s", given.Subject, given.Denial, until(given.Expires))
	}
	for _, permission := range given.Relations {
		line := spell(store.Relation{Subject: given.Subject, Permission: permission})
		if !given.Expires.IsZero() {
			line += " " + until(given.Expires)
		}
		a.say("Granted: %s", line)
	}
	for _, grant := range given.Grants {
		a.say("Granted to %s as %s: %s", given.Subject, grant.ID, describeGrant(grant))
	}
	if given.AnyCode {
		a.hint("This lets the agent run any code, not only what the call shows. To take it back: remit approve --revoke %s", given.Denial)
	}
	for _, objection := range given.Remaining {
		a.hint("Still in the way: %s (%s)", objection.Message, objection.Reason)
	}
	if len(given.Remaining) > 0 {
		a.hint("To say yes to that, approve the next denial with --once.")
	}
	return emit(a, given)
}
