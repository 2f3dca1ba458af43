package unconfined

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/git"
)

func FuzzNoValueHidesTheOriginOfALaterSetting(f *testing.F) {
	f.Add("one\nfile:/etc/gitconfig\ncore.editor\ntwo")
	f.Fuzz(func(t *testing.T, value string) {
		if strings.Contains(value, "\x00") {
			return // Git's values end there.
		}
		got := maps.Collect(listedSettings("file:a\x00user.name\n" + value + "\x00file:b\x00core.pager\nevil\x00"))
		want := map[string]git.Setting{"file:a": {Key: "user.name", Value: value}, "file:b": {Key: "core.pager", Value: "evil"}}
		if !maps.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzAnOptionsValueIsNeverTheSubcommand(f *testing.F) {
	f.Add("init", "--no-pager -C")
	f.Add("-c", "-p clone --bare")
	f.Fuzz(func(t *testing.T, value, line string) {
		args := append([]string{"-C", value}, strings.Fields(line)...)
		options, command := splitGitArguments(args)
		if !slices.Equal(slices.Concat(options, command), args) || len(options) < 2 || len(command) > 0 && strings.HasPrefix(command[0], "-") {
			t.Errorf("%q is split into %q and %q", args, options, command)
		}
	})
}
