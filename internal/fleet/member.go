package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/remit/internal/audit"
	"example.com/remit/internal/bus"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/relay"
	"example.com/remit/internal/store"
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
	var shipper sync.WaitGroup
	defer shipper.Wait()
	shipper.Go(func() {
		(&relay.Relay{Log: m.governor.Log(), Cursor: cursorPath(m.governor.Home()), Deliver: m.ship, Logger: m.logger}).Run(ctx)
	})
	m.follow(ctx, *mirror)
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
	// Reports go apart, so that one which waits holds up no revoke.
	reports := make(chan heartbeat, 1)
	var reporter sync.WaitGroup
	defer reporter.Wait()
	defer close(reports)
	reporter.Go(func() {
		for beat := range reports {
			beat.Unshipped = Unshipped(m.governor)
			// A report that is lost shows as the member's silence.
			_ = report(ctx, m.js, m.name, beat)
		}
	})
	for failures := 0; ctx.Err() == nil; {
		asking, cancel := context.WithTimeout(ctx, askPatience<<min(failures/2, 3))
		asked := time.Now()
		e, err := latest(asking, m.js.Conn())
		if cancel(); err == nil {
			err = refresh(m.governor, &mirror, e, asked)
		}
		beat, pause := heartbeat{Version: mirror.Version}, max(heartbeatInterval, time.Duration(e.size/pollingBytesPerSecond)*time.Second)
		if mirror.MaxStaleness > 0 {
			pause = min(pause, mirror.MaxStaleness/4)
		}
		if err != nil {
			if failures++; failures == 1 && ctx.Err() == nil {
				m.logger.Warn("cannot confirm the fleet's policy, and will keep trying", "version", mirror.Version, "cause", err)
			}
			if beat.Problem = err.Error(); !errors.Is(err, errUnusable) {
				pause = retryInterval
			}
		} else if failures > 0 {
			failures = 0
			m.logger.Info("the fleet's policy is current", "version", mirror.Version)
		}
		select {
		case <-reports:
		default:
		}
		reports <- beat
		select {
		case <-ctx.Done():
		case <-m.changed:
		case <-time.After(pause):
		}
	}
}

// Unshipped counts the lines of a home's log that the fleet does not have yet.
func Unshipped(g *governor.Governor) uint64 {
	shipped := relay.Position(g.Log(), cursorPath(g.Home()))
	head, _ := g.Log().Head()
	return max(head.Seq, shipped) - shipped
}

// ship sends each line as it is. One that is too long for the server goes in pieces.
func (m *member) ship(ctx context.Context, records []audit.Record) (int, error) {
	const roomForHeaders = 512
	room := int(m.js.Conn().MaxPayload()) - roomForHeaders
	if room <= 0 {
		return 0, nats.ErrDisconnected
	}
	var messages []*nats.Msg
	var ends []int
	for _, record := range records {
		id := m.name + "/" + record.ID
		for offset := 0; offset < len(record.Line); offset += room {
			message := &nats.Msg{Subject: auditSubject + m.name, Data: record.Line[offset:min(offset+room, len(record.Line))], Header: nats.Header{}}
			if len(record.Line) <= room {
				message.Header.Set(nats.MsgIdHdr, id)
			} else {
				// Pieces have no id, so that a retry leaves an unbroken run of them.
				message.Header.Set(pieceHeader, strconv.Itoa(offset))
			}
			messages = append(messages, message)
		}
		ends = append(ends, len(messages))
	}
	stored, err := bus.Store(ctx, m.js, messages)
	shipped := 0
	for shipped < len(ends) && ends[shipped] <= stored {
		shipped++
	}
	return shipped, err
}

// pieceHeader holds the offset, in its line, of a message that is only a piece.
const pieceHeader = "Remit-Offset"

// heartbeat is what a member says of itself.
type heartbeat struct {
	// Version is 0 if the member failed to join.
	Version   uint64 `json:"version"`
	Unshipped uint64 `json:"unshipped"`
	Problem   string `json:"problem,omitempty"`
}

func report(ctx context.Context, js jetstream.JetStream, name string, beat heartbeat) error {
	value, err := json.Marshal(beat)
	if err == nil {
		_, err = js.Publish(ctx, statusSubject+name, value)
	}
	return err
}
