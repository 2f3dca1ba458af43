package daemon

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go"

	"example.com/remit/internal/server/events"
	"example.com/remit/internal/server/relay"
	"example.com/remit/internal/state/audit"
)

// denialPublisher returns the service that publishes each denial in the log. It closes audience when it stops waiting for subscribers.
// Call it before saying that the daemon is ready: what is logged later is no backlog.
func (d *daemon) denialPublisher(audience chan<- struct{}) func(context.Context) {
	denials := &relay.Relay{
		Log: d.governor.Log(), Reader: events.Denials(file(d.governor.Home(), "denials.cursor")),
		Deliver: d.publishDenials, Logger: d.logger.With("service", "denials"),
	}
	hasBacklog := denials.HasBacklog()
	return func(ctx context.Context) {
		if hasBacklog {
			d.broker.awaitSubscribers(ctx)
		}
		close(audience)
		denials.Run(ctx)
	}
}

func (d *daemon) publishDenials(ctx context.Context, records []audit.Record) (int, error) {
	messages := make([]*nats.Msg, len(records))
	for i := range records {
		denial := events.FromEntry(&records[i].Entry)
		data, err := json.Marshal(denial)
		if err != nil {
			return 0, err
		}
		messages[i] = &nats.Msg{Subject: events.DeniedSubject, Data: data, Header: nats.Header{nats.MsgIdHdr: {denial.Host + "/" + denial.ID}}}
	}
	published, err := d.broker.publish(ctx, messages...)
	d.denialsPublished.Add(uint64(published))
	return published, err
}
