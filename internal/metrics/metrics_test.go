package metrics

import (
	"strings"
	"testing"
	"time"
)

func TestABucketHoldsAllUpToItsBound(t *testing.T) {
	var h Histogram
	for _, took := range []time.Duration{0, 100 * time.Millisecond, time.Second, 2 * time.Second} {
		h.Observe(took)
	}
	var written strings.Builder
	h.Write(&written, "t", "Time.")
	const want = `t_bucket{le="0.025"} 1
t_bucket{le="0.1"} 2
t_bucket{le="1"} 3
t_bucket{le="+Inf"} 4
t_sum 3.1
t_count 4
`
	if !strings.HasSuffix(written.String(), want) {
		t.Errorf("wrote:\n%s", &written)
	}
}
