// Package bus connects to NATS, and publishes so that the sender knows what arrived.
package bus

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Patience is how long a server may take to answer.
const Patience = 5 * time.Second

// Endpoint is a NATS server or cluster, and the way in. Its paths are absolute.
type Endpoint struct {
	// URL may list several servers, with commas between.
	URL string `json:"url"`
	// Creds is a .creds file, or a file with an nkey seed.
	Creds string `json:"creds,omitempty"`
	// CA is a file of certificates to trust in place of the system's.
	CA string `json:"ca,omitempty"`
}

// String returns the URL without any password or token.
func (e Endpoint) String() string {
	servers := strings.Split(e.URL, ",")
	for i, server := range servers {
		if at := strings.LastIndexByte(server, '@'); at >= 0 {
			scheme, _, hasScheme := strings.Cut(server[:at], "://")
			if servers[i] = server[at+1:]; hasScheme {
				servers[i] = scheme + "://" + servers[i]
			}
		}
	}
	return strings.Join(servers, ",")
}

// Dial connects to the endpoint.
func (e Endpoint) Dial(options ...nats.Option) (*nats.Conn, error) {
	if e.CA != "" {
		options = append(options, nats.RootCAs(e.CA))
	}
	if e.Creds != "" {
		credentials, err := credentialsIn(e.Creds)
		if err != nil {
			return nil, fmt.Errorf("reading the NATS credentials %s: %w", e.Creds, err)
		}
		options = append(options, credentials)
	}
	conn, err := nats.Connect(e.URL, append([]nats.Option{nats.Name("remit"), nats.Timeout(Patience)}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", e, err)
	}
	return conn, nil
}

// Refusal adds the flag to give to an error of [Endpoint.Dial] that says credentials or a
// certificate were refused. It returns nil for any other, which waiting may mend.
func Refusal(err error, credsFlag, caFlag string) error {
	if errors.Is(err, nats.ErrAuthorization) {
		return fmt.Errorf("%w (give %s a key that the server lists among its users)", err, credsFlag)
	}
	if _, isUntrusted := errors.AsType[x509.UnknownAuthorityError](err); isUntrusted {
		return fmt.Errorf("%w (for a private certificate authority, give %s)", err, caFlag)
	}
	return nil
}

func credentialsIn(path string) (nats.Option, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(content, []byte("NATS USER JWT")) {
		return nats.UserCredentials(path), nil
	}
	return nats.NkeyOptionFromSeed(path)
}

// Persistently makes a connection outlast any outage. It buffers nothing
// meanwhile, so a message that was not sent is an error to its sender.
func Persistently() nats.Option {
	return func(o *nats.Options) error {
		o.MaxReconnect, o.ReconnectWait, o.ReconnectBufSize = -1, 250*time.Millisecond, -1
		o.RetryOnFailedConnect, o.IgnoreAuthErrorAbort = true, true
		o.PingInterval = Patience
		return nil
	}
}

// JetStream returns the JetStream of a connection, for [Store].
func JetStream(conn *nats.Conn) (jetstream.JetStream, error) {
	return jetstream.New(conn, jetstream.WithPublishAsyncTimeout(Patience), jetstream.WithDefaultTimeout(Patience))
}

// Store publishes messages that a stream captures, and returns how many of the first it has stored.
func Store(ctx context.Context, js jetstream.JetStream, messages []*nats.Msg) (stored int, err error) {
	acks := make([]jetstream.PubAckFuture, 0, len(messages))
	for _, message := range messages {
		var ack jetstream.PubAckFuture
		// A retry of one message would overtake those after it.
		if ack, err = js.PublishMsgAsync(message, jetstream.WithRetryAttempts(0)); err != nil {
			break
		}
		acks = append(acks, ack)
	}
	for i, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return i, err
		case <-ctx.Done():
			return i, ctx.Err()
		}
	}
	return len(acks), err
}

// Send publishes messages, and returns their number once the server has accepted them all.
func Send(ctx context.Context, conn *nats.Conn, messages []*nats.Msg) (accepted int, err error) {
	earlier, reconnects := conn.LastError(), conn.Stats().Reconnects
	for _, message := range messages {
		if err := conn.PublishMsg(message); err != nil {
			return 0, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	if err := conn.FlushWithContext(ctx); err != nil {
		return 0, err
	}
	if conn.Stats().Reconnects != reconnects {
		return 0, nats.ErrDisconnected
	}
	// A server that refuses a message says so out of band, before it answers the flush.
	if err := conn.LastError(); err != earlier && errors.Is(err, nats.ErrPermissionViolation) { //nolint:errorlint // Each refusal is a new value.
		return 0, err
	}
	return len(messages), nil
}
