// Package daemon runs what needs a long-lived process: denial events, triggers,
// the HTTP server and the link to a fleet. No decision depends on it.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/server/trigger"
	"example.com/remit/internal/state/store"
	policysync "example.com/remit/internal/state/sync"
)

// daemon is what the services of one run share.
type daemon struct {
	governor *governor.Governor
	options  Options
	logger   *slog.Logger
	token    string
	broker   *broker
	triggers *trigger.Runner

	denialsPublished atomic.Uint64
}

// Run serves the governor's home until ctx ends. It fails if another daemon does.
func Run(ctx context.Context, g *governor.Governor, options Options, logger *slog.Logger) error {
	if err := options.Validate(); err != nil {
		return err
	}
	home := g.Home()
	lock, err := claim(home)
	if err != nil {
		return err
	}
	defer lock.Close()
	instance := Instance{PID: os.Getpid(), Started: time.Now().UTC().Truncate(time.Second)}
	if err := writeJSON(instanceFile(home), instance); err != nil {
		return err
	}
	defer os.Remove(instanceFile(home))

	d := &daemon{governor: g, options: options, logger: logger}
	if d.token, err = Token(home); err != nil {
		return err
	}
	if err := policysync.Regenerate(g); err != nil {
		return fmt.Errorf("syncing the policy: %w", err)
	}
	return d.serve(ctx, instance)
}

func (d *daemon) serve(ctx context.Context, instance Instance) error {
	home := d.governor.Home()
	listener, url, err := d.listenHTTP()
	if err != nil {
		return err
	}
	defer listener.Close()
	if d.broker, err = d.openBroker(ctx); err != nil {
		return err
	}
	defer d.broker.close()
	instance.URL, instance.NATSURL = url, d.broker.url

	audience := make(chan struct{})
	d.triggers = &trigger.Runner{
		Home: home, Log: d.governor.Log(), History: trigger.OpenHistory(home),
		Conn: d.broker.conn, Publish: d.broker.publish, Audience: audience, Logger: d.logger,
	}
	var services sync.WaitGroup
	defer services.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	publishDenials := d.denialPublisher(audience)
	services.Go(func() { publishDenials(ctx) })
	services.Go(func() { supervise(ctx, d, enabledTriggers, d.triggers.Run) })
	services.Go(func() { d.pruneLog(ctx) })
	services.Go(func() { supervise(ctx, d, memberships, d.serveFleet) })

	// The console refuses a link that is older than it, so it must exist before the daemon is said to be ready.
	routes := d.routes()
	if err := writeJSON(optionsFile(home), d.options); err != nil {
		return err
	}
	if err := writeJSON(instanceFile(home), instance); err != nil {
		return err
	}
	d.logger.Info("started", "pid", instance.PID, "http", instance.URL, "nats", instance.NATSURL)
	defer d.logger.Info("stopped")
	return d.serveHTTP(ctx, listener, routes)
}

// pruneLog applies the log's retention now and then, until ctx ends.
func (d *daemon) pruneLog(ctx context.Context) {
	for ctx.Err() == nil {
		if _, err := d.governor.PruneLog(); err != nil {
			d.logger.Warn("cannot prune the audit log", "cause", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(10 * time.Minute):
		}
	}
}

func enabledTriggers(tx *store.Tx) ([]store.Trigger, error) {
	triggers, err := tx.Triggers()
	return slices.DeleteFunc(triggers, func(t store.Trigger) bool { return !t.Enabled }), err
}
