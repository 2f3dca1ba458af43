//go:build integration

// Package doctor tests what `remit doctor` learns from the real git.
package doctor

import (
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestASecretIsFoundHoweverItWasCommitted(t *testing.T) {
	for name, script := range map[string]string{
		"in a merge": `git commit --allow-empty -m first; git checkout -b side; git commit --allow-empty -m side; git checkout -
			git merge --no-ff --no-commit side; git add .env; git commit -m merge`,
		"in a first commit that the log is set to leave out": "git config log.showRoot false; git add .env; git commit -m first",
	} {
		t.Run(name, func(t *testing.T) {
			w := harness.NewWorld(t, map[string]string{".env": "KEY=not-a-real-key\n"})
			w.Run(w.Command("sh", "-ec", script))
			w.Remit("init")
			if said := w.Remit("doctor"); !strings.Contains(said, "history: .env\n") {
				t.Error(said)
			}
		})
	}
}
