package daemon

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/remit/internal/server/fleet"
)

// collector reads the state of the daemon's services at each scrape.
type collector struct{ *daemon }

// Describe declares nothing in advance, since some metrics come and go with the fleet and the log.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	counter := func(name, help string, count uint64) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.CounterValue, float64(count))
	}
	gauge := func(name, help string, value float64) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, value)
	}
	counter("remit_denials_published_total", "Denials published to NATS.", c.denialsPublished.Load())
	counter("remit_trigger_firings_total", "Times that a trigger fired.", c.triggers.Fired.Load())
	counter("remit_trigger_failures_total", "Firings not wholly delivered, and messages dropped for want of room.", c.triggers.Failed.Load())
	connected := 0.0
	if c.broker.conn.IsConnected() {
		connected = 1
	}
	gauge("remit_nats_connected", "Whether the daemon's own NATS is reachable.", connected)
	if joined, _ := c.governor.Fleet(); joined != nil {
		gauge("remit_fleet_policy_version", "The version of the fleet's policy in effect.", float64(joined.Version))
		gauge("remit_fleet_staleness_seconds", "Time since that was last confirmed.", time.Since(c.governor.FleetContact()).Seconds())
		gauge("remit_fleet_unshipped_lines", "Audit lines that the fleet does not have yet.", float64(fleet.Unshipped(c.governor)))
	}
	if head, err := c.governor.Log().Head(); err == nil {
		gauge("remit_audit_seq", "The seq of the newest line of the audit log.", float64(head.Seq))
	}
}
