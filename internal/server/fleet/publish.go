package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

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
		bucket, err := c.prepare(ctx)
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
		ack, err := c.js.Publish(ctx, bucket.CachedInfo().Config.Subjects[0], value)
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

// prepare returns the policy's bucket. It is made last, so it vouches for the rest.
func (c *Client) prepare(ctx context.Context) (jetstream.Stream, error) {
	bucket, err := c.js.Stream(ctx, policyStream)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return bucket, err
	}
	replicas := 1
	if c.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	_, err = c.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: auditStream, Subjects: []string{auditSubject + "*"}, Replicas: replicas,
		Compression: jetstream.S2Compression, DenyDelete: true, DenyPurge: true,
	})
	if err != nil {
		return nil, fmt.Errorf("creating the stream %s with %d replica(s): %w", auditStream, replicas, err)
	}
	if _, err := c.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: membersBucket, Replicas: replicas}); err != nil {
		return nil, fmt.Errorf("creating the bucket %s: %w", membersBucket, err)
	}
	// NATS lets a client name any subject for a reply, so a member could have the server's answer
	// stored over the policy. The bucket is therefore written through a subject that no member knows.
	inlet := "remit.fleet.publish." + rand.Text()
	return c.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: policyStream, Replicas: replicas, MaxMsgsPerSubject: jetstream.KeyValueMaxHistory, DenyDelete: true, DenyPurge: true,
		Subjects: []string{inlet}, SubjectTransform: &jetstream.SubjectTransformConfig{Source: inlet, Destination: policySubject},
	})
}
