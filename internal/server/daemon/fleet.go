package daemon

import (
	"context"
	"io"
	"time"

	"example.com/remit/internal/metrics"
	"example.com/remit/internal/server/fleet"
	"example.com/remit/internal/state/store"
)

// memberships lists the home's one membership, if it has any.
func memberships(tx *store.Tx) ([]store.Membership, error) {
	joined, err := tx.Fleet()
	if joined == nil {
		return nil, err
	}
	return []store.Membership{joined.Membership}, nil
}

func (d *daemon) serveFleet(ctx context.Context, membership store.Membership) {
	fleet.Serve(ctx, d.governor, membership, d.logger.With("service", "fleet"))
}

func (d *daemon) writeFleetMetrics(w io.Writer) {
	if joined, _ := d.governor.Fleet(); joined != nil {
		metrics.WriteGauge(w, "remit_fleet_policy_version", "The version of the fleet's policy in effect.", float64(joined.Version))
		metrics.WriteGauge(w, "remit_fleet_staleness_seconds", "Time since that was last confirmed.", time.Since(d.governor.FleetContact()).Seconds())
		metrics.WriteGauge(w, "remit_fleet_unshipped_lines", "Audit lines that the fleet does not have yet.", float64(fleet.Unshipped(d.governor)))
	}
}
