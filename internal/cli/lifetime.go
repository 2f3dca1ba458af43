package cli

import (
	"time"

	"github.com/spf13/cobra"
)

// lifetime is the value of --for. Zero is no limit.
type lifetime time.Duration

func (l *lifetime) addFlag(cmd *cobra.Command) {
	cmd.Flags().Var(l, "for", "let it expire after this long, such as 30m, 8h or 7d")
}

func (l *lifetime) Set(written string) error {
	duration, err := parseDuration(written)
	if err == nil && duration == 0 {
		return errNoDuration
	}
	*l = lifetime(duration)
	return err
}

func (l *lifetime) String() string {
	if *l == 0 {
		return ""
	}
	return time.Duration(*l).String()
}

func (*lifetime) Type() string { return "duration" }

// end returns when something granted now would expire, or the zero Time if never.
func (l lifetime) end() time.Time {
	if l == 0 {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(l)).UTC().Truncate(time.Millisecond)
}

// until puts an expiry time in words, and is empty for none.
func until(expires time.Time) string {
	if expires.IsZero() {
		return ""
	}
	return "until " + expires.Local().Format(time.DateTime+" MST")
}
