package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/state/audit"
)

func (a *app) retainAuditCommand() *cobra.Command {
	var age lifetime
	var size string
	var keepsAll bool
	cmd := &cobra.Command{
		Use:   "retain [--age 90d] [--size 2GB] [--all]",
		Short: "Set how much of the log is kept, or show that",
		Long: "Set how much of the log is kept, and remove what is past that. With no option, show the setting.\n" +
			"What a fleet has yet to be sent is always kept, and what remains can still be verified.",
		DisableFlagsInUseLine: true,
		Args:                  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			retention := audit.Retention{Age: time.Duration(age)}
			if retention.Size, err = parseSize(size); err != nil {
				return usageError{err}
			}
			if keepsAll || retention != (audit.Retention{}) {
				return a.retainAudit(retention)
			}
			if retention, err = a.governor.Log().Retention(); err != nil {
				return err
			}
			a.say("The log keeps %s", describeRetention(retention))
			return emit(a, retention)
		},
	}
	cmd.Flags().Var(&age, "age", "remove entries that are older than this")
	cmd.Flags().StringVar(&size, "size", "", "remove the oldest entries past this size, in KB, MB or GB")
	cmd.Flags().BoolVar(&keepsAll, "all", false, "keep every entry, as at first")
	cmd.MarkFlagsMutuallyExclusive("all", "age")
	cmd.MarkFlagsMutuallyExclusive("all", "size")
	return cmd
}

func (a *app) retainAudit(retention audit.Retention) error {
	if err := a.governor.Log().SetRetention(retention); err != nil {
		return err
	}
	a.say("The log now keeps %s", describeRetention(retention))
	through, err := a.governor.PruneLog()
	if err != nil {
		return err
	} else if through > 0 {
		a.say("Removed the entries up to %d", through)
	}
	return emit(a, retention)
}

var sizeUnits = [...]string{"KB", "MB", "GB"}

func parseSize(written string) (int64, error) {
	for i, unit := range sizeUnits {
		digits, hasUnit := strings.CutSuffix(strings.ToUpper(written), unit)
		if count, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 31); hasUnit && err == nil && count > 0 {
			return int64(count) << (10 * (i + 1)), nil
		}
	}
	if written != "" {
		return 0, fmt.Errorf("%q is not a size: write a whole number and KB, MB or GB, such as 500MB", written)
	}
	return 0, nil
}

func describeRetention(r audit.Retention) string {
	var bounds []string
	if r.Age > 0 {
		bounds = append(bounds, fmt.Sprintf("the last %.4g day(s)", r.Age.Hours()/24))
	}
	if r.Size > 0 {
		unit := 0
		for r.Size >>= 10; r.Size%1024 == 0 && unit < len(sizeUnits)-1; r.Size >>= 10 {
			unit++
		}
		bounds = append(bounds, fmt.Sprintf("at most %d %s", r.Size, sizeUnits[unit]))
	}
	if bounds == nil {
		return "every entry"
	}
	return strings.Join(bounds, ", and ")
}
