package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/state/config"
)

// ShortestStaleness is the least maximum staleness, which leaves a member time for several heartbeats.
const ShortestStaleness = time.Second

// Publication is one version of the policy, as published.
type Publication struct {
	Version      uint64
	MaxStaleness time.Duration
}

// Publish makes a file the fleet's policy, first creating whatever the fleet
// lacks. With a nil maxStaleness, that of the version before stays.
func (c *Client) Publish(ctx context.Context, file *config.File, maxStaleness *time.Duration) (published Publication, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		bucket, log, err := c.prepare(ctx)
		if err != nil {
			return err
		}
		if maxStaleness == nil {
			before, err := latest(ctx, c.conn)
			if errors.Is(err, errUnusable) {
				return fmt.Errorf("%w: to replace it, give --max-staleness", err)
			} else if err != nil && !errors.Is(err, errNoPolicy) {
				return err
			}
			maxStaleness = &before.MaxStaleness
		}
		value, err := edition{Content: file.Content, MaxStaleness: *maxStaleness}.encode()
		if err != nil {
			return err
		}
		// The answer that carries it to a member is in base64.
		if limit := c.conn.MaxPayload() * 2 / 3; int64(len(value)) > limit {
			return fmt.Errorf("compressed, the policy takes %d bytes, and the server has room for %d: raise its max_payload", len(value), limit)
		}
		header := nats.Header{logCreatedHeader: {log.CachedInfo().Created.Format(time.RFC3339Nano)}}
		ack, err := c.js.PublishMsg(ctx, &nats.Msg{Subject: bucket.CachedInfo().Config.Subjects[0], Header: header, Data: value})
		if err != nil {
			return err
		}
		published = Publication{ack.Sequence, *maxStaleness}
		// A member that misses this finds the version at its next heartbeat.
		_, _ = bus.Send(ctx, c.conn, []*nats.Msg{{Subject: changedSubject}})
		return nil
	})
	return published, err
}
