package daemon

import (
	"context"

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
