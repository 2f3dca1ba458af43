// Package metrics writes the few numbers of the daemon in Prometheus's text format.
package metrics

import (
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"
)

// ContentType is that of the text format.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// Sample is one value of a metric.
type Sample struct {
	// Labels is empty, or written as in the format: `{decision="deny"}`.
	Labels string
	Value  float64
}

// WriteCounter writes a metric that only grows.
func WriteCounter(w io.Writer, name, help string, samples ...Sample) {
	write(w, "counter", name, help, samples)
}

// WriteGauge writes a metric that has one present value.
func WriteGauge(w io.Writer, name, help string, value float64) {
	write(w, "gauge", name, help, []Sample{{Value: value}})
}

// Count returns the sample of a counter.
func Count(labels string, counter *atomic.Uint64) Sample {
	return Sample{labels, float64(counter.Load())}
}

func write(w io.Writer, kind, name, help string, samples []Sample) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	for _, sample := range samples {
		fmt.Fprintf(w, "%s%s %g\n", name, sample.Labels, sample.Value)
	}
}

// bounds are the upper ends of a histogram's buckets, in seconds.
var bounds = [...]float64{0.0001, 0.00025, 0.001, 0.005, 0.025, 0.1, 1}

// Histogram counts durations. The zero Histogram is ready, and safe for concurrent use.
type Histogram struct {
	buckets [len(bounds) + 1]atomic.Uint64
	total   atomic.Int64
}

// Observe counts one duration.
func (h *Histogram) Observe(took time.Duration) {
	bucket, _ := slices.BinarySearch(bounds[:], took.Seconds())
	h.buckets[bucket].Add(1)
	h.total.Add(int64(took))
}

// Write writes the histogram, in seconds.
func (h *Histogram) Write(w io.Writer, name, help string) {
	var samples []Sample
	var count float64
	for i := range h.buckets {
		count += float64(h.buckets[i].Load())
		bound := "+Inf"
		if i < len(bounds) {
			bound = fmt.Sprint(bounds[i])
		}
		samples = append(samples, Sample{`_bucket{le="` + bound + `"}`, count})
	}
	write(w, "histogram", name, help, append(samples, Sample{"_sum", time.Duration(h.total.Load()).Seconds()}, Sample{"_count", count}))
}
