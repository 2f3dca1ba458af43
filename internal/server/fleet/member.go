package fleet

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/server/relay"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
)

const (
	heartbeatInterval = 2 * time.Second
	// pollingBytesPerSecond slows the heartbeat of a member whose policy is large.
	pollingBytesPerSecond = 16 << 10
	retryInterval         = 250 * time.Millisecond
	// askPatience is short, since a request to a node that has failed is never answered. It grows for a slow link.
	askPatience = time.Second
)

// member is a machine's link to its fleet.
type member struct {
	governor *governor.Governor
	logger   *slog.Logger
	name     string
	js       jetstream.JetStream
	// changed has a value when the policy may have changed.
	changed chan struct{}
	// stopShipping returns once the shipper has ended.
	stopShipping func()
	// logCreated is when the stream was made that the log was last shipped to anew.
	logCreated time.Time
}

// Serve mirrors the fleet's policy and ships the log until ctx ends.
func Serve(ctx context.Context, g *governor.Governor, membership store.Membership, logger *slog.Logger) {
	m := &member{governor: g, logger: logger, name: membership.Name, changed: make(chan struct{}, 1)}
	for said := ""; ctx.Err() == nil; {
		if err := m.serve(ctx, membership); err != nil && err.Error() != said {
			said = err.Error()
			logger.Error("cannot reach the fleet", "cause", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(heartbeatInterval):
		}
	}
}

func (m *member) serve(ctx context.Context, membership store.Membership) error {
	mirror, err := m.governor.Fleet()
	if mirror == nil {
		return err
	}
	conn, err := EndpointOf(membership).Dial(bus.Persistently(), nats.CustomInboxPrefix(inboxSubject+m.name),
		nats.ConnectHandler(func(*nats.Conn) { m.wake() }), nats.ReconnectHandler(func(*nats.Conn) { m.wake() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { m.logger.Debug("NATS", "cause", err) }))
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.Subscribe(changedSubject, func(*nats.Msg) { m.wake() }); err != nil {
		return err
	}
	if m.js, err = bus.JetStream(conn); err != nil {
		return err
	}
	m.startShipping(ctx)
	defer func() { m.stopShipping() }()
	m.follow(ctx, *mirror)
	return nil
}

func (m *member) startShipping(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	shipper := &relay.Relay{Log: m.governor.Log(), Reader: audit.Reader{Cursor: m.governor.FleetCursor()}, Deliver: m.ship, Logger: m.logger}
	var shipping sync.WaitGroup
	shipping.Go(func() { shipper.Run(ctx) })
	m.stopShipping = func() { cancel(); shipping.Wait() }
}

// shipAgain sends the whole log to a stream that was made anew, as after the cluster lost its store.
func (m *member) shipAgain(ctx context.Context, logCreated time.Time) error {
	m.stopShipping()
	defer m.startShipping(ctx)
	if err := forgetShipped(m.governor); err != nil {
		return err
	}
	m.logCreated = logCreated
	m.logger.Warn("the fleet's log was made anew, so this machine's is shipped again")
	return nil
}

func (m *member) wake() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// follow refreshes the mirror when told of a change, and at each heartbeat in case that word was lost.
func (m *member) follow(ctx context.Context, mirror store.Fleet) {
	sendReport, stopReporting := m.startReporting(ctx)
	defer stopReporting()
	for failures := 0; ctx.Err() == nil; {
		size, err := m.confirm(ctx, &mirror, askPatience<<min(failures/2, 3))
		beat := heartbeat{Version: mirror.Version}
		switch {
		case err != nil:
			beat.Problem = err.Error()
			if failures++; failures == 1 && ctx.Err() == nil {
				m.logger.Warn("cannot confirm the fleet's policy, and will keep trying", "version", mirror.Version, "cause", err)
			}
		case failures > 0:
			failures = 0
			m.logger.Info("the fleet's policy is current", "version", mirror.Version)
		}
		sendReport(beat)
		select {
		case <-ctx.Done():
		case <-m.changed:
		case <-time.After(pauseAfter(err, size, mirror.MaxStaleness)):
		}
	}
}

// confirm asks for the newest edition, brings the mirror up to it, and returns its size.
func (m *member) confirm(ctx context.Context, mirror *store.Fleet, patience time.Duration) (size int, err error) {
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	asked := time.Now()
	e, err := latest(asking, m.js.Conn())
	if err == nil && e.logCreated.After(mirror.Published) && !e.logCreated.Equal(m.logCreated) {
		err = m.shipAgain(ctx, e.logCreated)
	}
	if err != nil {
		return e.size, err
	}
	return e.size, refresh(m.governor, mirror, e, asked)
}

// pauseAfter returns how long to wait before the next call of confirm.
func pauseAfter(err error, size int, maxStaleness time.Duration) time.Duration {
	if err != nil && !errors.Is(err, errUnusable) {
		return retryInterval
	}
	pause := max(heartbeatInterval, time.Duration(size/pollingBytesPerSecond)*time.Second)
	if maxStaleness > 0 {
		return min(pause, maxStaleness/4)
	}
	return pause
}

// startReporting sends heartbeats in the background, so that one which waits
// holds up no revoke. A heartbeat replaces any that is yet to be sent.
func (m *member) startReporting(ctx context.Context) (send func(heartbeat), stop func()) {
	pending := make(chan heartbeat, 1)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for beat := range pending {
			beat.Unshipped = Unshipped(m.governor)
			// A report that is lost shows as the member's silence.
			_ = report(ctx, m.js, m.name, beat)
		}
	})
	send = func(beat heartbeat) {
		select {
		case <-pending:
		default:
		}
		pending <- beat
	}
	return send, func() {
		close(pending)
		reporter.Wait()
	}
}
