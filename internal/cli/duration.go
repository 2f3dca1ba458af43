package cli

import (
	"errors"
	"strings"
	"time"
)

var errNoDuration = errors.New("write a length of time such as 30m, 8h or 7d")

// parseDuration is [time.ParseDuration] with days, and without negative lengths.
func parseDuration(written string) (time.Duration, error) {
	duration, err := time.ParseDuration(written)
	if days, inDays := strings.CutSuffix(written, "d"); inDays {
		const mostDays = 36_500
		if duration, err = time.ParseDuration(days + "h"); duration > mostDays*time.Hour {
			return 0, errors.New("that is over a hundred years")
		}
		duration *= 24
	}
	if err != nil || strings.HasPrefix(written, "-") {
		return 0, errNoDuration
	}
	return duration, nil
}

// durationFlag is the value of a flag that takes a length of time.
type durationFlag time.Duration

func (d *durationFlag) Set(written string) error {
	duration, err := parseDuration(written)
	*d = durationFlag(duration)
	return err
}

// String writes zero as the 0 that the help leaves out.
func (d *durationFlag) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (*durationFlag) Type() string { return "duration" }
