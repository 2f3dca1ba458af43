package hook

import (
	"strings"
	"testing"
)

func TestSimpleCommands(t *testing.T) {
	for script, want := range map[string]struct {
		commands string
		isPlain  bool
	}{
		`ls *.go | "wc" -l`:          {`ls '*.go'; wc -l`, true},
		`\touch "it's"`:              {`touch 'it'"'"'s'`, true},
		`ls > out`:                   {`ls`, false},
		`A=b ls`:                     {`ls`, false},
		`echo "$(touch x)"`:          {`echo '$(touch x)'; touch x`, false},
		`if true; then 'fi' '}'; fi`: {`true; 'fi' '}'`, false},
	} {
		if commands, isPlain := simpleCommands(script); strings.Join(commands, "; ") != want.commands || isPlain != want.isPlain {
			t.Errorf("%s: %q, %v", script, commands, isPlain)
		}
	}
}
