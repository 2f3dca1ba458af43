// Package bench measures Remit beside its peers. It is a module of its own so
// that they stay out of the product's dependencies.
package bench

import (
	"slices"
	"testing"
	"time"
)

// medians runs Remit and a peer by turns, so that both meet the same noise.
func medians(b *testing.B, remit, peer func()) (own, theirs time.Duration) {
	b.Helper()
	remit()
	peer()
	var times [2][]time.Duration
	for b.Loop() {
		for i, run := range []func(){remit, peer} {
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	return median(times[0]), median(times[1])
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// race reports the medians of Remit and a peer, and their ratio.
func race(b *testing.B, remit, peer func()) {
	b.Helper()
	own, theirs := medians(b, remit, peer)
	b.ReportMetric(own.Seconds()*1000, "remit-ms")
	b.ReportMetric(theirs.Seconds()*1000, "peer-ms")
	b.ReportMetric(float64(own)/float64(theirs), "ratio")
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// must is check for where there is no benchmark at hand.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
