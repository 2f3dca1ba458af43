package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// Each stream reserves its room, so that the log cannot take the policy's. Some accounts require it too.
const (
	membersRoom = 1 << 20
	// policyPayloads is the bucket's room, in messages of the greatest size.
	policyPayloads = 4
	// The log takes the most that the server gives, between these.
	leastLogRoom, mostLogRoom = 1 << 20, 16 << 30
)

// notClustered is the server's code for replicas that a single server cannot have.
const notClustered jetstream.ErrorCode = 10074

// prepare returns the policy's bucket and the log's stream, and creates what is missing.
func (c *Client) prepare(ctx context.Context) (policy, log jetstream.Stream, err error) {
	if policy, err = c.js.Stream(ctx, policyStream); errors.Is(err, jetstream.ErrStreamNotFound) {
		policy, err = c.createPolicyBucket(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	replicas := policy.CachedInfo().Config.Replicas
	if _, err = c.js.KeyValue(ctx, membersBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		_, err = c.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: membersBucket, Replicas: replicas, MaxBytes: membersRoom})
	}
	if err != nil {
		return nil, nil, fmt.Errorf("creating the bucket %s: %w", membersBucket, err)
	}
	log, err = c.prepareLog(ctx, replicas)
	return policy, log, err
}

func (c *Client) createPolicyBucket(ctx context.Context) (jetstream.Stream, error) {
	// NATS lets a client name any subject for a reply, so a member could have the server's answer
	// stored over the policy. The bucket is therefore written through a subject that no member knows.
	inlet := "remit.fleet.publish." + rand.Text()
	config := jetstream.StreamConfig{
		Name: policyStream, Replicas: 3, MaxMsgsPerSubject: jetstream.KeyValueMaxHistory, MaxBytes: policyPayloads * c.conn.MaxPayload(),
		DenyDelete: true, DenyPurge: true,
		Subjects: []string{inlet}, SubjectTransform: &jetstream.SubjectTransformConfig{Source: inlet, Destination: policySubject},
	}
	bucket, err := c.js.CreateStream(ctx, config)
	// A cluster's name does not tell, since a single leaf node has one too.
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == notClustered {
		config.Replicas = 1
		bucket, err = c.js.CreateStream(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("creating the bucket %s with %d replica(s): %w", policyBucket, config.Replicas, err)
	}
	return bucket, nil
}

// prepareLog also bounds a stream that has no bound, if that costs it no line. A full one refuses new lines, which wait on the members.
func (c *Client) prepareLog(ctx context.Context, replicas int) (jetstream.Stream, error) {
	config := jetstream.StreamConfig{
		Name: auditStream, Subjects: []string{auditSubject + "*"}, Replicas: replicas,
		Compression: jetstream.S2Compression, DenyDelete: true, DenyPurge: true,
	}
	least := int64(leastLogRoom)
	present, err := c.js.Stream(ctx, auditStream)
	if err == nil {
		if config = present.CachedInfo().Config; config.MaxBytes > 0 {
			return present, nil
		}
		least = max(least, 2*int64(present.CachedInfo().State.Bytes))
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, err
	}
	config.Discard = jetstream.DiscardNew
	for config.MaxBytes = mostLogRoom; config.MaxBytes >= least; config.MaxBytes /= 2 {
		var log jetstream.Stream
		log, err = c.js.CreateOrUpdateStream(ctx, config)
		if _, isRefused := errors.AsType[*jetstream.APIError](err); !isRefused {
			return log, err
		}
	}
	if present != nil {
		return present, nil
	}
	return nil, fmt.Errorf("creating the stream %s with %d replica(s): %w", auditStream, replicas, err)
}
