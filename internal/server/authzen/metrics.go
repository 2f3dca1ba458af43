package authzen

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics are the API's share of the daemon's.
type metrics struct {
	allowed, denied, failed prometheus.Counter
	latency                 prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer) metrics {
	factory := promauto.With(registry)
	decisions := factory.NewCounterVec(prometheus.CounterOpts{Name: "remit_api_decisions_total", Help: "Evaluations answered."}, []string{"decision"})
	return metrics{
		allowed: decisions.WithLabelValues("allow"),
		denied:  decisions.WithLabelValues("deny"),
		failed:  factory.NewCounter(prometheus.CounterOpts{Name: "remit_api_failures_total", Help: "Requests answered with an error."}),
		latency: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "remit_api_request_duration_seconds", Help: "Time to answer a request.",
			Buckets: []float64{0.0001, 0.00025, 0.001, 0.005, 0.025, 0.1, 1},
		}),
	}
}
