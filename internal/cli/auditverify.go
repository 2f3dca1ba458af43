package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"example.com/remit/internal/state/audit"
)

func (a *app) verifyAuditCommand() *cobra.Command {
	var verification audit.Verification
	var saved string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the hash chain, and print its head",
		Long: "Check the hash chain, and print its head. Keep that head where agents cannot write:\n" +
			"given as --head later, it shows any change to the log up to that entry.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			// An empty --head is a saved head that went missing, and must not pass for none.
			if cmd.Flags().Changed("head") {
				if verification.Saved, err = audit.ParseHead(saved); err != nil {
					return usageError{err}
				}
			}
			return a.verifyAudit(verification)
		},
	}
	cmd.Flags().StringVar(&saved, "head", "", "a head printed earlier, as SEQ:HASH")
	cmd.Flags().Uint64Var(&verification.From, "from", 1, "the entry to start at, if older parts were removed on purpose")
	return cmd
}

func (a *app) verifyAudit(verification audit.Verification) error {
	log := a.governor.Log()
	end, err := log.Head()
	if err != nil {
		return err
	}
	progress := a.progress()
	verification.Progress = func(seq uint64) { progress("Checked %d of %d entries", seq, max(seq, end.Seq)) }
	type result struct {
		Intact   bool       `json:"intact"`
		Entries  uint64     `json:"entries"`
		Head     audit.Head `json:"head,omitzero"`
		BrokenAt uint64     `json:"brokenAt,omitempty"`
		Reason   string     `json:"reason,omitempty"`
	}
	head, err := log.Verify(verification)
	if broken, isBroken := errors.AsType[*audit.BreakError](err); isBroken {
		a.say("BROKEN: %v", broken)
		if broken.StartsAt != 0 {
			a.hint("If the older parts were removed on purpose: remit audit verify --from %d", broken.StartsAt)
		}
		return conclude(a, result{BrokenAt: broken.Seq, Reason: broken.Reason}, false)
	} else if err != nil {
		return err
	}
	entries := head.Seq + 1 - max(verification.From, log.First(), 1)
	a.say("Intact. Entries: %d", entries)
	a.say("Head: %s", head)
	return emit(a, result{Intact: true, Entries: entries, Head: head})
}
