package cli

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for written, want := range map[string]time.Duration{"0": 0, "1h30m": 90 * time.Minute, "7d": 168 * time.Hour, "0.5d": 12 * time.Hour} {
		if got, err := parseDuration(written); err != nil || got != want {
			t.Errorf("%s is %v (%v), want %v", written, got, err, want)
		}
	}
	for _, written := range []string{"", "d", "7", "-1h", "-1d", "30m1d", "1d30m", "36501d"} {
		if got, err := parseDuration(written); err == nil {
			t.Errorf("%s is taken for %v", written, got)
		}
	}
}
