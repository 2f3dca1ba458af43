package trigger

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/remit/internal/server/events"
	"example.com/remit/internal/server/relay"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
)

const (
	// causeHeader marks a message that a trigger caused.
	causeHeader = "Remit-Trigger"
	// longestEvent leaves room for the rest of a firing in one NATS message.
	longestEvent = 128 << 10
)

// Runner runs the triggers of one home.
type Runner struct {
	Home    string
	Log     *audit.Log
	History *History
	// Conn does not hear its own messages.
	Conn    *nats.Conn
	Publish func(context.Context, ...*nats.Msg) (int, error)
	// Audience is closed when the subscribers that a restart cut off have had the time to come back.
	Audience <-chan struct{}
	Logger   *slog.Logger

	// Failed counts the firings not wholly delivered, and the messages dropped for want of room.
	Fired, Failed atomic.Uint64
}

// Run fires one trigger until ctx ends. This home's denials come from its log,
// so none is missed while the daemon or NATS is down. All else comes from NATS.
func (r *Runner) Run(ctx context.Context, t store.Trigger) {
	w := &watch{Runner: r, trigger: t, logger: r.Logger.With("trigger", t.ID), gate: gate{cooldown: t.Cooldown}}
	past, err := r.History.Firings()
	if err != nil {
		w.logger.Warn("cannot read the earlier firings", "cause", err)
	}
	for _, firing := range past {
		if firing.Trigger == t.ID {
			if w.gate.last = firing.Time; firing.Topic == events.DeniedSubject {
				w.lastFiring = firing.ID
			}
		}
	}
	cursor := t.StateFile(r.Home, "cursor")
	if err := os.MkdirAll(filepath.Dir(cursor), 0o700); err != nil {
		w.logger.Warn("cannot record what was delivered, so a restart will repeat it", "cause", err)
	}
	var sources sync.WaitGroup
	defer sources.Wait()
	if t.HearsDenials() {
		denials := &relay.Relay{Log: r.Log, Reader: audit.TriggerReader(cursor, t.Since), Deliver: w.onDenials, OneByOne: true, Logger: w.logger}
		sources.Go(func() { denials.Run(ctx) })
	}
	if t.Topic != events.DeniedSubject {
		w.listen(ctx)
	}
}

// watch is one trigger at work.
type watch struct {
	*Runner
	trigger store.Trigger
	logger  *slog.Logger

	// mutex makes the trigger fire for one event at a time.
	mutex sync.Mutex
	gate  gate
	// lastFiring is the id of the last on a denial that an earlier daemon recorded.
	lastFiring string
}

type event struct {
	// firing is the id that its firing gets.
	firing string
	topic  string
	data   []byte
	at     time.Time
}

func (w *watch) onDenials(ctx context.Context, records []audit.Record) (int, error) {
	// A command or a webhook is not held up for a subscriber that there may never be.
	if w.trigger.Exec == "" && w.trigger.Webhook == "" {
		<-w.Audience
	}
	for i, record := range records {
		data, err := json.Marshal(events.FromEntry(&record.Entry))
		if firing := w.trigger.ID + "/" + record.ID; err == nil && firing != w.lastFiring {
			err = w.handle(ctx, event{firing, events.DeniedSubject, data, record.Time})
		}
		if err != nil {
			return i, err
		}
	}
	return len(records), nil
}

func (w *watch) listen(ctx context.Context) {
	const room = 256
	heard := make(chan event, room)
	subscription, err := w.Conn.Subscribe(w.trigger.Topic, func(message *nats.Msg) {
		// On a shared server, other machines' denials are for their own triggers.
		if isInternal(message.Subject) || message.Subject == events.DeniedSubject || message.Header.Get(causeHeader) != "" {
			return
		}
		select {
		case heard <- event{w.trigger.ID + "/" + NewID(), message.Subject, message.Data[:min(len(message.Data), longestEvent)], time.Now()}:
		default:
			w.Failed.Add(1)
		}
	})
	if err != nil {
		w.logger.Error("cannot subscribe", "topic", w.trigger.Topic, "cause", err)
		return
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only if the connection is gone.
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case e := <-heard:
			_ = w.handle(ctx, e) // It fails only when ctx ends.
		}
	}
}

// handle fails if ctx ends before the event is dealt with.
func (w *watch) handle(ctx context.Context, e event) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	depth, fires := w.gate.admit(e.at)
	if depth > longestChain {
		w.logger.Warn("passed over an event, since the trigger seems to be setting itself off")
	}
	if !fires || ctx.Err() != nil {
		return ctx.Err()
	}
	t := w.trigger
	firing := Firing{
		ID: e.firing, Trigger: t.ID, Name: t.Name, AgentID: t.Owner, Session: audit.TriggerSession + t.ID, Message: t.Message,
		Topic: e.topic, Event: e.data, Time: e.at.UTC(), Skipped: w.gate.skipped,
	}
	if !json.Valid(e.data) {
		firing.Event, _ = json.Marshal(string(e.data)) // A string always encodes.
	}
	start := time.Now()
	if firing.Failures = w.deliver(ctx, firing); len(firing.Failures) > 0 {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		w.Failed.Add(1)
		w.logger.Warn("a firing was not delivered", "cause", strings.Join(firing.Failures, "; "))
	}
	w.gate.fired(e.at, delivery{start, time.Now(), depth})
	w.Fired.Add(1)
	if err := w.History.add(firing); err != nil {
		w.logger.Warn("cannot record a firing", "cause", err)
	}
	return nil
}

func (w *watch) deliver(ctx context.Context, firing Firing) (failures []string) {
	once := func(by way, send func(receipt) error) {
		done := noReceipt
		if firing.Topic == events.DeniedSubject {
			done = receipt(w.trigger.StateFile(w.Home, string(by)))
		}
		if done.isFor(firing) {
			return
		}
		switch err := send(done); {
		case err == nil:
			done.write(firing.ID)
		case ctx.Err() != nil:
			done.write("") // A stop cut it short, so it is made again.
			fallthrough
		default:
			failures = append(failures, fmt.Sprintf("%s: %v", by, err))
		}
	}
	once(byPublishing, func(receipt) error { return w.publish(ctx, firing) })
	if w.trigger.Exec != "" {
		once(byCommand, func(started receipt) error { return runCommand(ctx, w.trigger, firing, started) })
	}
	if w.trigger.Webhook != "" {
		once(byWebhook, func(receipt) error { return callWebhook(ctx, w.trigger.Webhook, firing) })
	}
	return failures
}

func (w *watch) publish(ctx context.Context, firing Firing) error {
	data, err := json.Marshal(firing)
	if err != nil {
		return err
	}
	_, err = w.Publish(ctx, &nats.Msg{Subject: firedPrefix + w.trigger.ID, Data: data, Header: nats.Header{nats.MsgIdHdr: {firing.ID}}})
	return err
}
