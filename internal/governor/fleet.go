package governor

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/relindex"
	"example.com/remit/internal/state/store"
)

// defineFleet returns what the fleet's policy lets an agent do at most. Its "./" is the agent's own project.
func (g *Governor) defineFleet(agent string, stored *store.Ceiling, projects []string, b *binder) (*policy.Fleet, error) {
	fleet := &policy.Fleet{Definition: policy.Definition{Agent: agent}, Version: stored.Version}
	switch {
	case g.IsCutOff(stored.MaxStaleness):
		fleet.Void = fmt.Sprintf("this machine has not heard from its fleet for more than %v: see `remit fleet status`", stored.MaxStaleness)
		return fleet, nil
	case len(stored.Held) == 0:
		fleet.Void = "no entry matches this agent"
		return fleet, nil
	}
	fleet.Rules, fleet.Stored = stored.Rules, []policy.Rules{stored.Rules}
	if b != nil {
		fleet.Rules = b.bind(stored.Rules, projects, stored.UserHome)
	}
	return fleet, relindex.View(stored.Held, &fleet.Held)
}

// Fleet returns nil if the home belongs to no fleet.
func (g *Governor) Fleet() (fleet *store.Fleet, err error) {
	err = g.View(func(tx *store.Tx) error {
		fleet, err = tx.Fleet()
		return err
	})
	return fleet, err
}

// FleetCursor is the file that says how far the log is shipped.
func (g *Governor) FleetCursor() string { return filepath.Join(g.home, "fleet.cursor") }

// contactPath is a file whose time of change is all that it says. In the
// store, each heartbeat would void every agent's compiled copy.
func (g *Governor) contactPath() string { return filepath.Join(g.home, "fleet.contact") }

// FleetContact returns when the mirror was last known to be current, or the zero Time.
func (g *Governor) FleetContact() time.Time {
	info, err := os.Stat(g.contactPath())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// IsCutOff reports whether the mirror has gone unconfirmed for longer than it holds.
// A contact in the future, after the clock was set back, proves as little as an old one.
func (g *Governor) IsCutOff(maxStaleness time.Duration) bool {
	return maxStaleness > 0 && time.Since(g.FleetContact()).Abs() > maxStaleness
}

// NoteFleetContact records that the mirror was current at a moment.
func (g *Governor) NoteFleetContact(at time.Time) error {
	file, err := os.OpenFile(g.contactPath(), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return os.Chtimes(file.Name(), at, at)
}

// ForgetFleetContact is for a home that leaves its fleet.
func (g *Governor) ForgetFleetContact() error { return os.RemoveAll(g.contactPath()) }
