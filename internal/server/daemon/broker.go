package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/remit/internal/server/bus"
)

// broker is the daemon's own NATS: embedded, or joined.
type broker struct {
	conn *nats.Conn
	url  string
	// server and stream are set if it is embedded.
	server *server.Server
	stream jetstream.JetStream
}

func (d *daemon) openBroker(ctx context.Context) (*broker, error) {
	// Without echo, nothing that the daemon publishes can reach a trigger.
	options := []nats.Option{nats.NoEcho(), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		d.logger.Warn("NATS", "cause", err)
	})}
	if !d.options.JoinsNATS() {
		return d.embed(ctx, options)
	}
	endpoint := bus.Endpoint{URL: d.options.NATS, Creds: d.options.NATSCreds, CA: d.options.NATSCA}
	conn, err := endpoint.Dial(append(options, bus.Persistently())...)
	if err != nil {
		return nil, err
	}
	// A server that is away is waited for, but a refusal is a mistake to tell of now.
	if probe, err := endpoint.Dial(); err == nil {
		probe.Close()
	} else if refusal := bus.Refusal(err, "--nats-creds", "--nats-ca"); refusal != nil {
		conn.Close()
		return nil, refusal
	} else {
		d.logger.Warn("denials will wait for NATS", "cause", err)
	}
	return &broker{conn: conn, url: endpoint.String()}, nil
}

// publish returns how many of the first messages have arrived.
func (b *broker) publish(ctx context.Context, messages ...*nats.Msg) (int, error) {
	if b.stream != nil {
		return bus.Store(ctx, b.stream, messages)
	}
	return bus.Send(ctx, b.conn, messages)
}

// awaitSubscribers gives those who were cut off when the embedded server
// stopped the time to come back, since a plain subscription has no memory.
func (b *broker) awaitSubscribers(ctx context.Context) {
	// NATS clients try again every two seconds, and the nats command ever more slowly.
	const soonest, latest = 2500 * time.Millisecond, 30 * time.Second
	for start := time.Now(); b.server != nil && ctx.Err() == nil && time.Since(start) < latest; time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > soonest && b.hasSubscriber() {
			return
		}
	}
}

func (b *broker) hasSubscriber() bool {
	own, _ := b.conn.GetClientID()
	clients, err := b.server.Connz(nil)
	return err == nil && slices.ContainsFunc(clients.Conns, func(c *server.ConnInfo) bool { return c.Cid != own && c.NumSubs > 0 })
}

func (b *broker) close() {
	if b.conn != nil {
		b.conn.Close()
	}
	if b.server != nil {
		b.server.Shutdown()
		b.server.WaitForShutdown()
	}
}
