package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/server/events"
	"example.com/remit/internal/server/trigger"
)

const (
	// natsUser, with the token as its password, may do anything on the embedded server.
	natsUser = "remit"
	// eventStream keeps denials and firings for those who were not listening.
	eventStream = "REMIT_EVENTS"
)

// embed starts a NATS server in this process, with its stream, and connects to it.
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

// serverOptions takes a client with no credentials only on loopback.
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
	}
	admission := &admission{token: d.token, isOnLoopback: egress.IsLoopback(host), user: os.Geteuid()}
	if options.CustomClientAuthentication = admission; !admission.isOnLoopback {
		options.TLSConfig, err = d.options.tlsConfig()
		return options, err
	}
	return options, nil
}

// serverLogger passes on what the embedded server says is wrong.
type serverLogger struct {
	logger *slog.Logger
	fatal  chan error
}

func (serverLogger) Noticef(string, ...any) {}
func (serverLogger) Debugf(string, ...any)  {}
func (serverLogger) Tracef(string, ...any)  {}
func (serverLogger) Warnf(string, ...any)   {}

func (l serverLogger) Errorf(format string, args ...any) {
	l.logger.Warn("NATS server", "said", fmt.Sprintf(format, args...))
}

func (l serverLogger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
