package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/remit/internal/bus"
	"example.com/remit/internal/events"
	"example.com/remit/internal/proxy"
	"example.com/remit/internal/trigger"
)

const (
	// natsUser, with the token as its password, may do anything on the embedded server.
	natsUser = "remit"
	// eventStream keeps denials and firings for those who were not listening.
	eventStream = "REMIT_EVENTS"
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

func (d *daemon) embed(ctx context.Context, connect []nats.Option) (_ *broker, err error) {
	options, err := d.serverOptions()
	if err != nil {
		return nil, err
	}
	b := &broker{}
	if b.server, err = server.NewServer(options); err != nil {
		return nil, fmt.Errorf("embedding NATS: %w", err)
	}
	defer func() {
		if err != nil {
			b.close()
		}
	}()
	logger := serverLogger{d.logger, make(chan error, 1)}
	b.server.SetLoggerV2(logger, false, false, false)
	b.server.Start()
	for !b.server.ReadyForConnections(50 * time.Millisecond) {
		select {
		case err := <-logger.fatal:
			return nil, fmt.Errorf("embedding NATS (choose another address with --nats): %w", err)
		case <-ctx.Done():
			return nil, ctx.Err()
		default:
		}
	}
	b.url = b.server.ClientURL()
	connect = append(connect, nats.InProcessServer(b.server), nats.UserInfo(natsUser, d.token), bus.Persistently())
	if b.conn, err = (bus.Endpoint{}).Dial(connect...); err != nil {
		return nil, err
	}
	if b.stream, err = bus.JetStream(b.conn); err != nil {
		return nil, err
	}
	_, err = b.stream.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: eventStream, Subjects: []string{events.DeniedSubject, trigger.FiredSubjects},
		// The server caches whole blocks of a stream, and sizes them by this limit.
		MaxAge: 7 * 24 * time.Hour, MaxBytes: 30 << 20, Duplicates: time.Second,
	})
	return b, err
}

func (d *daemon) serverOptions() (*server.Options, error) {
	host, port, err := splitAddress(d.options.NATS)
	if err != nil {
		return nil, err
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	options := &server.Options{
		ServerName: "remit", Host: host, Port: port, NoSigs: true,
		JetStream: true, StoreDir: file(d.governor.Home(), "nats"), JetStreamMaxMemory: 16 << 20, DisableJetStreamBanner: true,
		Users: []*server.User{{Username: natsUser, Password: d.token}},
	}
	if !proxy.IsLoopback(host) {
		options.TLSConfig, err = d.options.tlsConfig()
		return options, err
	}
	options.NoAuthUser = "anonymous"
	options.Users = append(options.Users, &server.User{Username: options.NoAuthUser, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Deny: []string{">"}},
		Subscribe: &server.SubjectPermission{Allow: []string{events.DeniedSubject}},
	}})
	return options, nil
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

// serverLogger passes on what the embedded server says is wrong.
type serverLogger struct {
	logger *slog.Logger
	fatal  chan error
}

func (serverLogger) Noticef(string, ...any) {}
func (serverLogger) Debugf(string, ...any)  {}
func (serverLogger) Tracef(string, ...any)  {}

// Warnf is silent because the server warns at each start that the token is not hashed.
func (serverLogger) Warnf(string, ...any) {}

func (l serverLogger) Errorf(format string, args ...any) {
	l.logger.Warn("NATS server", "said", fmt.Sprintf(format, args...))
}

func (l serverLogger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
