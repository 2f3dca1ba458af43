package daemon

import (
	"context"
	"time"

	"example.com/remit/internal/state/store"
)

// supervise runs a job for each thing that the store lists, until ctx ends. A
// thing that changes or goes has its job stopped, so no command needs a restart.
func supervise[Thing comparable](ctx context.Context, d *daemon, list func(*store.Tx) ([]Thing, error), job func(context.Context, Thing)) {
	running := map[Thing]func(){}
	defer reconcile(ctx, running, nil, job)
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	var seen store.Stamp
	for wasFailing := false; ctx.Err() == nil; <-ticker.C {
		stamp, isStamped := d.governor.Stamp()
		if isStamped && stamp == seen {
			continue
		}
		var things []Thing
		err := d.governor.View(func(tx *store.Tx) (err error) {
			things, err = list(tx)
			return err
		})
		if err == nil {
			seen = stamp
			reconcile(ctx, running, things, job)
		} else if !wasFailing {
			d.logger.Error("cannot read the store", "cause", err)
		}
		wasFailing = err != nil
	}
}

// reconcile starts and stops jobs until just those of things run. Running holds the function that stops each, and waits for it.
func reconcile[Thing comparable](ctx context.Context, running map[Thing]func(), things []Thing, job func(context.Context, Thing)) {
	wanted := map[Thing]bool{}
	for _, thing := range things {
		wanted[thing] = true
	}
	for thing, stop := range running {
		if !wanted[thing] {
			stop()
			delete(running, thing)
		}
	}
	for _, thing := range things {
		if running[thing] == nil {
			ctx, cancel := context.WithCancel(ctx)
			done := make(chan struct{})
			running[thing] = func() { cancel(); <-done }
			go func() { defer close(done); job(ctx, thing) }()
		}
	}
}
