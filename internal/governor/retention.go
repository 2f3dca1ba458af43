package governor

import (
	"time"

	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
)

// PruneLog applies the log's retention. It spares what a fleet has yet to be sent and a trigger has yet to fire on,
// and returns the seq of the last entry removed, or 0.
func (g *Governor) PruneLog() (uint64, error) {
	if retention, err := g.log.Retention(); err != nil || retention == (audit.Retention{}) {
		return 0, err
	}
	var readers []audit.Reader
	err := g.View(func(tx *store.Tx) error {
		fleet, err := tx.Fleet()
		if err != nil {
			return err
		} else if fleet != nil {
			readers = append(readers, audit.Reader{Cursor: g.FleetCursor()})
		}
		triggers, err := tx.Triggers()
		for _, t := range triggers {
			if t.Enabled && t.HearsDenials() {
				readers = append(readers, audit.TriggerReader(t.StateFile(g.home, "cursor"), t.Since))
			}
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return g.log.Prune(time.Now(), readers...)
}
