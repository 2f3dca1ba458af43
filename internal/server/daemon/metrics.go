package daemon

import (
	"net/http"

	"example.com/remit/internal/metrics"
)

func (d *daemon) metrics(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", metrics.ContentType)
	d.api.WriteMetrics(w)
	metrics.WriteCounter(w, "remit_denials_published_total", "Denials published to NATS.", metrics.Count("", &d.denialsPublished))
	metrics.WriteCounter(w, "remit_trigger_firings_total", "Times that a trigger fired.", metrics.Count("", &d.triggers.Fired))
	metrics.WriteCounter(w, "remit_trigger_failures_total", "Firings not wholly delivered, and messages dropped for want of room.",
		metrics.Count("", &d.triggers.Failed))
	connected := 0.0
	if d.broker.conn.IsConnected() {
		connected = 1
	}
	metrics.WriteGauge(w, "remit_nats_connected", "Whether the daemon's own NATS is reachable.", connected)
	d.writeFleetMetrics(w)
	if head, err := d.governor.Log().Head(); err == nil {
		metrics.WriteGauge(w, "remit_audit_seq", "The seq of the newest line of the audit log.", float64(head.Seq))
	}
}
