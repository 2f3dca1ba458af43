package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/server/trigger"
)

func (a *app) triggerLogCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{Use: "log [ID|NAME]", Short: "List recent firings, newest first", Args: cobra.MaximumNArgs(1)}
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "the most firings to list, or 0 for all")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var only string
		if len(args) > 0 {
			t, err := a.findTrigger("log", args[0])
			if err != nil {
				return err
			}
			only = t.ID
		}
		return a.listFirings(only, limit)
	}
	return cmd
}

func (a *app) listFirings(only string, limit uint) error {
	all, err := trigger.OpenHistory(a.governor.Home()).Firings()
	isVisible, filterErr := a.ownerFilter()
	if err := errors.Join(err, filterErr); err != nil {
		return err
	}
	firings, rows := []trigger.Firing{}, [][]string{{"TIME", "TRIGGER", "EVENT", "RESULT"}}
	for _, firing := range slices.Backward(all) {
		if !isVisible(firing.AgentID) || only != "" && firing.Trigger != only || limit > 0 && uint(len(firings)) == limit {
			continue
		}
		firings = append(firings, firing)
		rows = append(rows, []string{
			firing.Time.Local().Format(time.DateTime), firing.Name,
			fmt.Sprintf("%.120s", cmp.Or(firing.Reason(), firing.Topic+" "+string(firing.Event))),
			cmp.Or(strings.Join(firing.Failures, "; "), "delivered"),
		})
	}
	if len(firings) == 0 {
		rows = [][]string{{"No firings found."}}
	}
	return errors.Join(a.table(rows), emit(a, firings))
}
