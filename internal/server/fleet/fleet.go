// Package fleet shares one policy among many machines, and gathers their logs, over NATS JetStream.
//
// A member creates no consumer. It hears that the policy changed, asks the
// bucket's leader for it, and publishes under its own name. That keeps its
// permissions few, and leaves the cluster nothing to move when a node fails.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/remit/internal/server/bus"
)

// Where things are kept. A subject that ends in a dot takes a member's name.
const (
	policyBucket      = "REMIT_POLICY"
	policyStream      = "KV_" + policyBucket
	policyKey         = "policy"
	policySubject     = "$KV." + policyBucket + "." + policyKey
	readPolicySubject = "$JS.API.STREAM.MSG.GET." + policyStream
	changedSubject    = "remit.fleet.changed"
	membersBucket     = "REMIT_MEMBERS"
	statusSubject     = "$KV." + membersBucket + "."
	auditStream       = "REMIT_AUDIT"
	auditSubject      = "remit.fleet.audit."
	inboxSubject      = "_REMIT_INBOX."
)

var (
	// errNoPolicy says that nothing was ever published to a fleet.
	errNoPolicy = errors.New("the fleet has no policy yet: its admin must first run `remit fleet publish FILE`")
	// ErrForbidden says that the server refused what the credentials asked.
	ErrForbidden = errors.New("these credentials are not permitted to do that")
)

// ValidateName refuses a member's name that is not one token of a subject.
func ValidateName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`).MatchString(name) {
		return fmt.Errorf("%q cannot name a member: use up to 64 letters, digits, - and _", name)
	}
	return nil
}

// Client is a short-lived connection to a fleet, for one command.
type Client struct {
	conn *nats.Conn
	js   jetstream.JetStream

	mutex sync.Mutex
	// abort ends the operation under way.
	abort context.CancelCauseFunc
}

// Connect connects to a fleet. Member is the name that the credentials are for, or empty for an admin's.
func Connect(endpoint bus.Endpoint, member string) (*Client, error) {
	c := &Client{abort: func(error) {}}
	options := []nats.Option{nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if errors.Is(err, nats.ErrPermissionViolation) {
			c.abort(fmt.Errorf("%w (%w)", ErrForbidden, err))
		}
	})}
	if member != "" {
		options = append(options, nats.CustomInboxPrefix(inboxSubject+member))
	}
	var err error
	if c.conn, err = endpoint.Dial(options...); err != nil {
		return nil, cmp.Or(bus.Refusal(err, "--creds", "--ca"), err)
	}
	if c.js, err = bus.JetStream(c.conn); err != nil {
		c.Close()
	}
	return c, err
}

// Close ends the connection.
func (c *Client) Close() { c.conn.Close() }

// do runs an operation. A server answers a forbidden request with silence and
// a complaint out of band, which do turns from a timeout into [ErrForbidden].
func (c *Client) do(ctx context.Context, operation func(context.Context) error) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	c.mutex.Lock()
	c.abort = abort
	c.mutex.Unlock()
	switch err := operation(ctx); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, jetstream.ErrStreamNotFound), errors.Is(err, jetstream.ErrBucketNotFound):
		return errNoPolicy
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("JetStream does not answer (it must be enabled, and most of its nodes up): %w", err)
	default:
		return err
	}
}
