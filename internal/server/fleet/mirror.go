package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
)

// EndpointOf returns how a member reaches its fleet.
func EndpointOf(m store.Membership) bus.Endpoint {
	return bus.Endpoint{URL: m.URL, Creds: m.Creds, CA: m.CA}
}

// Join makes a home a member, and puts the fleet's policy into effect. If it fails, nothing has changed.
func Join(ctx context.Context, g *governor.Governor, m store.Membership) (joined store.Fleet, err error) {
	c, err := Connect(EndpointOf(m), m.Name)
	if err != nil {
		return joined, err
	}
	defer c.Close()
	err = c.do(ctx, func(ctx context.Context) error {
		asked := time.Now()
		e, err := latest(ctx, c.conn)
		if err != nil {
			return err
		}
		// This shows that the credentials are for the name, before anything is changed.
		if err := report(ctx, c.js, m.Name, heartbeat{}); err != nil {
			return err
		}
		joined, err = install(g, m, e, fmt.Sprintf("join the fleet at %s as %s, with", EndpointOf(m), m.Name), func(present *store.Fleet) error {
			if present != nil && present.Name == m.Name && present.URL == m.URL && !e.logCreated.After(present.Published) {
				return nil
			}
			// Another fleet, or another stream, has seen none of this log.
			return forgetShipped(g)
		})
		if err != nil {
			return err
		}
		// The daemon's first heartbeat makes up for this one if it is lost.
		_ = report(ctx, c.js, m.Name, heartbeat{Version: joined.Version, Unshipped: Unshipped(g)})
		return g.NoteFleetContact(asked)
	})
	if errors.Is(err, ErrForbidden) {
		err = fmt.Errorf("%w\nAre they those of %q? If not, give --name", err, m.Name)
	}
	return joined, err
}

// forgetShipped makes the next shipper start at the log's first line.
func forgetShipped(g *governor.Governor) error {
	if err := os.Remove(g.FleetCursor()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Leave ends a home's membership, and with it the ceiling.
func Leave(g *governor.Governor) error {
	return g.Update(func(tx *store.Tx) (string, error) {
		present, err := tx.Fleet()
		if err == nil && present == nil {
			return "", errors.New("this machine belongs to no fleet")
		}
		// A mirror that cannot be read can still be dropped.
		return "leave the fleet", errors.Join(tx.RemoveFleet(), g.ForgetFleetContact())
	})
}

// install stores an edition, if admit lets it replace the present mirror. The verb starts the log's line.
func install(g *governor.Governor, m store.Membership, e edition, verb string, admit func(present *store.Fleet) error) (store.Fleet, error) {
	fleet := store.Fleet{Membership: m, Version: e.version, Published: e.published, MaxStaleness: e.MaxStaleness}
	file, err := config.ParsePublished(fmt.Sprint("version ", e.version), e.Content)
	if err != nil {
		return fleet, fmt.Errorf("%w: %w", errUnusable, err)
	}
	entries, err := sync.FleetEntries(file, m.UserHome)
	if err != nil {
		return fleet, fmt.Errorf("%w: %w", errUnusable, err)
	}
	return fleet, g.Update(func(tx *store.Tx) (string, error) {
		present, err := tx.Fleet()
		if err != nil {
			return "", err
		}
		if err := admit(present); err != nil {
			return "", err
		}
		return fmt.Sprintf("%s fleet policy version %d (sha256 %.12s)", verb, e.version, store.Digest(e.Content)), tx.PutFleet(fleet, entries)
	})
}

// refresh brings the mirror up to date with an edition that was asked for at a moment.
func refresh(g *governor.Governor, mirror *store.Fleet, e edition, asked time.Time) error {
	// A bucket that was made anew counts from 1 again, so the time matters too.
	switch {
	case e.version < mirror.Version && e.published.Before(mirror.Published):
		// A leader that has yet to learn it was replaced can answer so.
		return fmt.Errorf("the server offers version %d, which is older than this machine's", e.version)
	case e.version != mirror.Version || !e.published.Equal(mirror.Published):
		installed, err := install(g, mirror.Membership, e, "mirror", func(present *store.Fleet) error {
			if present == nil || present.Membership != mirror.Membership {
				return errors.New("the membership has ended")
			}
			return nil
		})
		if err != nil {
			return err
		}
		*mirror = installed
	}
	return g.NoteFleetContact(asked)
}
