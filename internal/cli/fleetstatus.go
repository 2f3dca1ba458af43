package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/server/fleet"
	"example.com/remit/internal/state/store"
)

// membershipView is this machine's standing in its fleet.
type membershipView struct {
	Name      string    `json:"name"`
	Server    string    `json:"server"`
	Version   uint64    `json:"version"`
	Confirmed time.Time `json:"confirmed"`
	// Stale is set while the machine denies every call for being cut off.
	Stale     bool   `json:"stale"`
	Unshipped uint64 `json:"unshipped"`
}

func (a *app) viewMembership(joined store.Fleet) *membershipView {
	return &membershipView{
		Name: joined.Name, Server: fleet.EndpointOf(joined.Membership).String(), Version: joined.Version,
		Confirmed: a.governor.FleetContact().UTC(), Stale: a.governor.IsCutOff(joined.MaxStaleness), Unshipped: fleet.Unshipped(a.governor),
	}
}

func (a *app) fleetStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show each member's version and lag; on a member, its own", Args: cobra.NoArgs}
	endpoint := fleetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *endpoint != (bus.Endpoint{}) {
			if err := a.requireSuperadmin("fleet status"); err != nil {
				return err
			}
		}
		return a.fleetStatus(cmd.Context(), *endpoint)
	}
	return cmd
}

func (a *app) fleetStatus(ctx context.Context, endpoint bus.Endpoint) error {
	var view struct {
		Self *membershipView `json:"self,omitempty"`
		*fleet.Status
	}
	joined, err := a.governor.Fleet()
	if err != nil {
		return err
	}
	if joined != nil {
		view.Self = a.viewMembership(*joined)
		a.say("This machine is %s at %s", joined.Name, view.Self.Server)
		a.say("It holds version %d, last confirmed %s, and has %d log line(s) to ship", joined.Version, ago(view.Self.Confirmed), view.Self.Unshipped)
		if view.Self.Stale {
			a.say("That is more than %v ago, so it denies every call", joined.MaxStaleness)
		}
		a.hintIfDaemonIsDown("New versions arrive, and the log leaves,")
	}
	view.Status, err = a.askFleet(ctx, endpoint)
	switch {
	case errors.Is(err, fleet.ErrForbidden) && joined != nil && endpoint == bus.Endpoint{}:
		a.hint("To see every member, give an admin's --creds")
		err = nil
	case err == nil:
		a.say("The fleet's policy is at version %d, published %s", view.Version, ago(view.Published))
		rows := [][]string{{"MEMBER", "VERSION", "LAG", "UNSHIPPED", "SEEN", "PROBLEM"}}
		for _, m := range view.Members {
			rows = append(rows, []string{m.Name, fmt.Sprint(m.Version), fmt.Sprint(m.Lag), fmt.Sprint(m.Unshipped), ago(m.Seen), m.Problem})
		}
		err = a.table(rows)
	}
	return errors.Join(err, emit(a, view))
}

func (a *app) askFleet(ctx context.Context, endpoint bus.Endpoint) (*fleet.Status, error) {
	client, _, err := a.connectToFleet(endpoint)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	status, err := client.Status(ctx)
	if err != nil {
		return nil, forAdmins(err)
	}
	return &status, nil
}

func ago(moment time.Time) string {
	if moment.IsZero() {
		return "never"
	}
	return max(0, time.Since(moment)).Round(time.Second).String() + " ago"
}
