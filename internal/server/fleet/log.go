package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/state/audit"
)

// Backward yields the fleet's entries that pass the filter, the last to arrive
// first, and each once. A record's Member is the name that the server let its
// sender use. It ends at the first error that is no [audit.DamageError].
func (c *Client) Backward(ctx context.Context, filter audit.Filter) iter.Seq2[audit.Record, error] {
	return func(yield func(audit.Record, error) bool) {
		reader := lineReader{pieces: map[string][]byte{}, seen: map[string]bool{}}
		err := c.do(ctx, func(ctx context.Context) error {
			return c.eachBackward(ctx, filter.Since, func(message jetstream.Msg) bool {
				record, isNew, err := reader.read(message)
				if err == nil && (!isNew || !filter.Matches(&record.Entry)) {
					return true
				}
				return yield(record, err)
			})
		})
		if err != nil {
			yield(audit.Record{}, err)
		}
	}
}

// eachBackward reads the stream from its end, a window at a time, back to what arrived well before since.
func (c *Client) eachBackward(ctx context.Context, since time.Time, visit func(jetstream.Msg) bool) error {
	const window, clockSlack = 2048, time.Hour
	stream, err := c.js.Stream(ctx, auditStream)
	if err != nil {
		return err
	}
	state := stream.CachedInfo().State
	for last := state.LastSeq; last >= max(state.FirstSeq, 1); {
		first := max(state.FirstSeq, last-min(last, window)+1)
		messages, err := readWindow(ctx, stream, first, last)
		if err != nil {
			return err
		}
		for _, message := range slices.Backward(messages) {
			if about, err := message.Metadata(); err != nil || about.Timestamp.Before(since.Add(-clockSlack)) || !visit(message) {
				return err
			}
		}
		last = first - 1
	}
	return nil
}

// readWindow returns the messages from first to last, in order.
func readWindow(ctx context.Context, stream jetstream.Stream, first, last uint64) (messages []jetstream.Msg, err error) {
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: first, InactiveThreshold: 2 * bus.Patience, MaxResetAttempts: 5,
	})
	if err != nil {
		return nil, err
	}
	feed, err := consumer.Messages()
	if err != nil {
		return nil, err
	}
	defer feed.Stop()
	for {
		message, err := feed.Next(jetstream.NextMaxWait(2 * bus.Patience))
		if err != nil {
			return nil, fmt.Errorf("reading the fleet's log: %w", err)
		}
		about, err := message.Metadata()
		if err != nil || about.Sequence.Stream > last {
			return messages, err
		}
		messages = append(messages, message)
		if about.Sequence.Stream == last {
			return messages, nil
		}
	}
}

// lineReader turns messages, met last first, back into records.
type lineReader struct {
	// pieces holds, for each member, the end of a line whose start is yet to be met.
	pieces map[string][]byte
	seen   map[string]bool
}

// read returns no new record for a piece of a line, or for a line that was stored twice.
func (r *lineReader) read(message jetstream.Msg) (record audit.Record, isNew bool, err error) {
	member, line := strings.TrimPrefix(message.Subject(), auditSubject), message.Data()
	offset := message.Headers().Get(pieceHeader)
	if offset != "" {
		line = slices.Concat(line, r.pieces[member])
		if offset != "0" {
			r.pieces[member] = line
			return record, false, nil
		}
		delete(r.pieces, member)
	}
	if !bytes.HasPrefix(line, []byte(`{"seq":`)) || json.Unmarshal(line, &record.Entry) != nil {
		if offset != "" {
			// The member was cut off midway, and sends the whole line again.
			return record, false, nil
		}
		about, err := message.Metadata()
		if err != nil {
			return record, false, errors.Join(errors.New("a message is not from the stream"), err)
		}
		return record, false, &audit.DamageError{Path: fmt.Sprintf("message %d of %s, from %s", about.Sequence.Stream, auditStream, member)}
	}
	// The name goes last, where it overrides any that the member wrote itself.
	name, _ := json.Marshal(member)
	record.Member, record.Line = member, fmt.Appendf(nil, `%s,"member":%s}`, bytes.TrimSuffix(bytes.TrimSpace(line), []byte("}")), name)
	key := member + "/" + record.ID + "/" + record.Prev[:min(len(record.Prev), 16)]
	isNew = !r.seen[key]
	r.seen[key] = true
	return record, isNew, nil
}
