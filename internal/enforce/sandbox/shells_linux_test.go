package sandbox

import (
	"strings"
	"testing"
)

func TestAShellsTextIsFoundAmongItsOptions(t *testing.T) {
	for _, c := range []struct {
		line, want string
		at         int
	}{
		{"bash -c TEXT", "bash -c TEXT", 2},
		{"bash -lc TEXT name -l", "bash -c TEXT name -l", 2},
		{"bash -c -l TEXT", "bash -c TEXT", 2},
		{"bash --login --norc -eo pipefail -c -- TEXT", "bash --norc -eo pipefail -c -- TEXT", 6},
		{"bash --rcfile rc script.sh -c TEXT", "bash --rcfile rc script.sh -c TEXT", 0},
		{"bash --noprofile", "bash --noprofile", 0},
		{"sh -c", "sh -c", 0},
	} {
		if argv, at := readShellLine(strings.Fields(c.line)); strings.Join(argv, " ") != c.want || at != c.at {
			t.Errorf("%s: got %q at %d", c.line, argv, at)
		}
	}
}
