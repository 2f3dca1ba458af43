// Package relay passes the audit log on to somewhere else: in order, at least
// once, and across crashes and outages. The log itself is the queue.
package relay

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"example.com/remit/internal/state/audit"
)

const (
	// batchSize is the most records that Deliver is given at once.
	batchSize = 256
	// longestPause bounds the wait between attempts.
	longestPause = 2 * time.Second
)

// Relay follows a log from where it last got to.
type Relay struct {
	Log *audit.Log
	audit.Reader
	// Deliver returns how many of the first records have safely arrived.
	// After an error it is called again with the rest.
	Deliver func(ctx context.Context, records []audit.Record) (delivered int, err error)
	// OneByOne moves the cursor after each entry, for deliveries that should not be repeated.
	OneByOne bool
	Logger   *slog.Logger
}

// HasBacklog reports whether any entry waits to be delivered.
func (r *Relay) HasBacklog() bool {
	for record, err := range r.Log.Forward(r.Log.Position(r.Cursor)+1, r.Filter) {
		if err == nil && r.Wants(&record.Entry) {
			return true
		}
	}
	return false
}

// Run delivers entries until ctx ends.
func (r *Relay) Run(ctx context.Context) {
	queue := make(chan audit.Record, batchSize)
	go r.follow(ctx, queue)
	for first := range queue {
		batch := append(make([]audit.Record, 0, min(len(queue)+1, batchSize)), first)
		for !r.OneByOne && len(batch) < cap(batch) {
			batch = append(batch, <-queue)
		}
		r.deliver(ctx, batch)
	}
}

func (r *Relay) follow(ctx context.Context, queue chan<- audit.Record) {
	defer close(queue)
	for record, err := range r.Log.Follow(ctx, r.Log.Position(r.Cursor)+1, r.Filter) {
		if err != nil {
			r.Logger.Warn("cannot read the audit log", "cause", err)
		} else if r.Wants(&record.Entry) {
			queue <- record
		}
	}
}

// deliver returns when all of the batch has arrived, or ctx has ended.
func (r *Relay) deliver(ctx context.Context, batch []audit.Record) {
	const firstPause = 50 * time.Millisecond
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		delivered, err := r.Deliver(ctx, batch)
		if delivered > 0 {
			if err := r.advance(batch[delivered-1].ID); err != nil {
				r.Logger.Warn("cannot record what was delivered, so a restart will repeat it", "cause", err)
			}
		}
		if batch = batch[delivered:]; len(batch) == 0 {
			if pause != firstPause {
				r.Logger.Info("delivering again")
			}
			return
		}
		if pause == firstPause && ctx.Err() == nil {
			r.Logger.Warn("cannot deliver, and will keep trying", "from", batch[0].ID, "cause", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// advance overwrites the cursor in one small write, and does not sync it: one
// that is lost or torn names an older entry or none, which only causes repeats.
func (r *Relay) advance(id string) error {
	const width = 32
	file, err := os.OpenFile(r.Cursor, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(id + strings.Repeat(" ", max(0, width-len(id))))
	return errors.Join(err, file.Close())
}
