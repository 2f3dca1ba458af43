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

func FuzzLengthsOfTime(f *testing.F) {
	for _, seed := range []string{"1h30m", "0.5d", "36500d", "+7d", "2026-01-31 14:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		_, momentErr := parseMoment(written)
		duration, err := parseDuration(written)
		if err != nil {
			return
		}
		if again, err := parseDuration(duration.String()); err != nil || again != duration || momentErr != nil {
			t.Errorf("%q is %v, which is read back as %v (%v), and as an age gives %v", written, duration, again, err, momentErr)
		}
	})
}
