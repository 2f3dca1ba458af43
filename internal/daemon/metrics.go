package daemon

import (
	"net/http"

	"example.com/remit/internal/metrics"
)

func (d *daemon) metrics(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", metrics.ContentType)
	d.api.WriteMetrics(w)
	if head, err := d.governor.Log().Head(); err == nil {
		metrics.WriteGauge(w, "remit_audit_seq", "The seq of the newest line of the audit log.", float64(head.Seq))
	}
}
