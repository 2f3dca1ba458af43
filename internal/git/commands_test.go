package git

import (
	"slices"
	"strings"
	"testing"
)

func FuzzAnOptionsValueIsNeverTheSubcommand(f *testing.F) {
	f.Add("init", "--no-pager -C")
	f.Add("-c", "-p clone --bare")
	f.Fuzz(func(t *testing.T, value, line string) {
		args := append([]string{"-C", value}, strings.Fields(line)...)
		options, command := SplitArguments(args)
		if !slices.Equal(slices.Concat(options, command), args) || len(options) < 2 || len(command) > 0 && strings.HasPrefix(command[0], "-") {
			t.Errorf("%q is split into %q and %q", args, options, command)
		}
	})
}
