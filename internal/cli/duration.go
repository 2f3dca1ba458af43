package cli

import (
	"errors"
	"strings"
	"time"
	"unicode"
)

var errNoDuration = errors.New("write a length of time such as 30m, 8h or 7d")

// parseDuration is [time.ParseDuration] without negative lengths, and with a number of days, which stands alone.
func parseDuration(written string) (time.Duration, error) {
	days, inDays := strings.CutSuffix(written, "d")
	if strings.HasPrefix(written, "-") || inDays && strings.ContainsFunc(days, unicode.IsLetter) {
		return 0, errNoDuration
	}
	if inDays {
		written = days + "h"
	}
	duration, err := time.ParseDuration(written)
	const mostDays = 36_500
	switch {
	case err != nil:
		return 0, errNoDuration
	case !inDays:
		return duration, nil
	case duration > mostDays*time.Hour:
		return 0, errors.New("that is over a hundred years")
	default:
		return 24 * duration, nil
	}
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
