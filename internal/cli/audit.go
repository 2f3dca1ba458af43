package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/undo"
	"example.com/remit/internal/text"
)

func (a *app) auditCommand() *cobra.Command {
	return group("audit", "Read and verify the log of decisions and policy changes", a.listAuditCommand(), a.tailAuditCommand(), a.verifyAuditCommand(),
		a.retainAuditCommand())
}

func (a *app) listAuditCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use: "list", Short: "List entries, newest first", Args: cobra.NoArgs,
		Example: "  remit audit list --verdict deny --since 1h",
	}
	readFilter := auditFilterFlags(cmd)
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "the most entries to list, or 0 for all")
	ofFleet := cmd.Flags().Bool("fleet", false, "list the entries of every member of the fleet")
	endpoint := fleetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch filter, err := readFilter(); {
		case err != nil:
			return err
		case *ofFleet:
			return a.listFleetAudit(cmd.Context(), *endpoint, filter, limit)
		case *endpoint != bus.Endpoint{}:
			return usagef("--server, --creds and --ca go with --fleet")
		default:
			return a.listAudit(a.governor.Log().Backward(0, filter), limit)
		}
	}
	return cmd
}

// listAudit prints as it reads, since the log may be larger than memory.
func (a *app) listAudit(records iter.Seq2[audit.Record, error], limit uint) error {
	out := bufio.NewWriter(a.stdout)
	listed, hasMore := uint(0), false
	hasChanges := map[string]bool{}
	history, _ := undo.Load(a.governor.Home()) // The log can be read without it.
	for _, call := range history {
		hasChanges[call.ID] = true
	}
	for record, err := range a.pastDamage(records) {
		if err != nil {
			return errors.Join(err, out.Flush())
		}
		if limit > 0 && listed == limit {
			hasMore = true
			break
		}
		listed++
		switch {
		case !a.asJSON && record.Member != "":
			fmt.Fprintf(out, "%-12s  %s", text.Printable(record.Member), describeEntry(&record.Entry))
		case !a.asJSON:
			fmt.Fprint(out, describeEntry(&record.Entry))
			if hasChanges[record.ID] {
				fmt.Fprintf(out, "%12schanged files: remit changes %s\n", "", text.Printable(record.ID))
			}
		case listed == 1:
			fmt.Fprintf(out, "[\n%s", record.Line)
		default:
			fmt.Fprintf(out, ",\n%s", record.Line)
		}
	}
	switch {
	case a.asJSON && listed == 0:
		fmt.Fprintln(out, "[]")
	case a.asJSON:
		fmt.Fprintln(out, "\n]")
	case listed == 0:
		fmt.Fprintln(out, "No entries found.")
	}
	err := out.Flush()
	if hasMore {
		a.hint("These are the newest %d. For all: --limit 0", limit)
	}
	return err
}

func (a *app) tailAuditCommand() *cobra.Command {
	var count uint
	var follow bool
	cmd := &cobra.Command{Use: "tail", Short: "Print the last entries, oldest first; with --json, one object to a line", Args: cobra.NoArgs}
	readFilter := auditFilterFlags(cmd)
	cmd.Flags().UintVarP(&count, "lines", "n", 10, "how many entries to start with")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing new entries until interrupted")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		filter, err := readFilter()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return a.tailAudit(ctx, filter, count, follow)
	}
	return cmd
}

func (a *app) tailAudit(ctx context.Context, filter audit.Filter, count uint, follow bool) error {
	log := a.governor.Log()
	head, err := log.Head()
	if err != nil {
		return err
	}
	from := head.Seq + 1
	for record, err := range log.Backward(from, filter) {
		if count == 0 || ctx.Err() != nil {
			break
		}
		// What cannot be read is met again, and reported, on the way forward.
		if err == nil {
			from, count = record.Seq, count-1
		} else if _, isDamage := errors.AsType[*audit.DamageError](err); !isDamage {
			return err
		}
	}
	records := log.Forward(from, filter)
	if follow {
		records = log.Follow(ctx, from, filter)
	}
	for record, err := range a.pastDamage(records) {
		if err != nil || ctx.Err() != nil || !follow && record.Seq > head.Seq {
			return err
		}
		line := string(record.Line) + "\n"
		if !a.asJSON {
			line = describeEntry(&record.Entry)
		}
		if _, err := fmt.Fprint(a.stdout, line); err != nil {
			return err
		}
	}
	return nil
}

// describeEntry returns a line for the entry, and one for each of its first objections.
func describeEntry(entry *audit.Entry) string {
	const mostObjections = 3
	verdict, agent, what := cmp.Or(string(entry.Verdict), "change"), cmp.Or(entry.Caller(), "-"), entry.Summary()
	lines := []string{fmt.Sprintf("%-10s  %s  %-6s  %-10s  %-7s  %s", entry.ID, entry.Time.Local().Format(time.DateTime), verdict, agent, entry.Point, what)}
	for _, objection := range entry.Objections[:min(len(entry.Objections), mostObjections)] {
		lines = append(lines, fmt.Sprintf("%12s%s (%s)", "", objection.Message, objection.Reason))
	}
	if more := len(entry.Objections) - mostObjections; more > 0 {
		lines = append(lines, fmt.Sprintf("%12s… and %d more", "", more))
	}
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	return strings.Join(slices.Compact(lines), "\n") + "\n"
}

// listFleetAudit needs a superadmin, since it reads other machines' logs with this one's admin's credentials.
func (a *app) listFleetAudit(ctx context.Context, endpoint bus.Endpoint, filter audit.Filter, limit uint) error {
	if err := a.requireSuperadmin("audit list --fleet"); err != nil {
		return err
	}
	client, _, err := a.connectToFleet(endpoint)
	if err != nil {
		return err
	}
	defer client.Close()
	return forAdmins(a.listAudit(client.Backward(ctx, filter), limit))
}
