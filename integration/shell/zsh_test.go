//go:build integration && linux

package shell

import (
	"path/filepath"
	"slices"
	"testing"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// TestZshDiffersFromBash holds that real zsh touches a file that real Bash does not, and that the command is then denied for it.
func TestZshDiffersFromBash(t *testing.T) {
	reads, writes := touch{rawx.Read, ".env"}, touch{rawx.Write, "notes.txt"}
	cases := map[string]touch{
		"a=(.env README.md); cat ${a[1]}":         reads,
		"a=(README.md .env); cat $a":              reads,
		"f=.env.bak; cat $f:r":                    reads,
		"f=x.env; cat $f[2,5]":                    reads,
		"f='.e*'; cat $~f":                        reads,
		"echo x | cd src; cat lib/a.txt":          {rawx.Read, "src/lib/a.txt"},
		"echo x >! notes.txt":                     writes,
		"cp /bin/cat out/ls; path=./out; ls .env": reads,
		"functions[ls]='cat .env'; ls":            reads,
		"command cd src; cat notes.txt":           {rawx.Read, "notes.txt"},
		"echo .env >/dev/null | xargs -r cat":     reads,
	}
	for _, shell := range []string{"bash", "zsh"} {
		s := newStage(t, shell)
		for command, want := range cases {
			want.file = filepath.Join(s.dir, want.file)
			isTouched := slices.Contains(s.trace(command), want)
			s.reset()
			if isTouched != (shell == "zsh") {
				t.Errorf("%s touches %s: %v, for: %s", shell, want.file, isTouched, command)
			}
			if shell == "zsh" && s.decide(command, want).Verdict == policy.Allow {
				t.Errorf("allowed under zsh: %s", command)
			}
			if nested := "zsh -c " + text.ShellWord(command); shell == "bash" && s.decide(nested, want).Verdict == policy.Allow {
				t.Errorf("allowed: %s", nested)
			}
		}
	}
}
