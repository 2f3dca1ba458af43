//go:build integration && linux

package integration

import (
	"os"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// With no broker, the hook and the launcher keep the files that each call names, and unsaved work before a script.
func TestUndoWithNoBroker(t *testing.T) {
	for _, client := range harness.Clients() {
		t.Run(client.Name, func(t *testing.T) {
			w := harness.NewWorld(t, shop())
			w.Write("notes/plan.txt", "unsaved\n")
			w.Write("draft.txt", "unsaved too\n")
			w.Write("clean.sh", "rm draft.txt\n")
			w.Remit("init", "--client", client.Name)
			editPolicy(w, "sandbox: auto", "sandbox: false")
			flags := map[string][]string{"claude-code": {"--allowedTools", "Bash,Write"}}[client.Name]
			play(t, w, client, []expectation{
				{client.Create(w.Path("docs/new.md"), "by the agent"), ""},
				{client.Shell("sed -i s/Welcome/Goodbye/ README.md && mv notes ideas"), ""},
				{client.Shell("sh clean.sh"), ""},
				{client.Shell("echo broken > go.mod; exit 3"), ""},
			}, flags...)

			changes := w.Remit("changes", "--diff")
			for _, want := range []string{"+by the agent", "-Welcome to the shop", "notes/plan.txt -> ideas/plan.txt", "-unsaved too", "+broken"} {
				if !strings.Contains(changes, want) {
					t.Errorf("the changes lack %q:\n%s", want, changes)
				}
			}
			if w.Remit("undo"); w.Read("go.mod") != shop()["go.mod"] || w.Read("ideas/plan.txt") == "" {
				t.Errorf("an undo of the last call left go.mod as %q, or did more", w.Read("go.mod"))
			}

			w.Write("README.md", "by the person\n")
			output, err := w.RemitCommand("undo", "--session", "last").CombinedOutput()
			if err == nil || !strings.Contains(string(output), "README.md  (it has been changed since)") || w.Read("README.md") != "by the person\n" {
				t.Errorf("the person's edit was not left alone and named (%v):\n%s", err, output)
			}
			w.Remit("undo", "--session", "last", "--force")
			for _, name := range []string{"docs", "ideas"} {
				if _, err := os.Stat(w.Path(name)); err == nil {
					t.Errorf("%s is still there", name)
				}
			}
			if w.Read("README.md") != shop()["README.md"] || w.Read("notes/plan.txt") != "unsaved\n" || w.Read("draft.txt") != "unsaved too\n" {
				t.Error("the files are not back")
			}
		})
	}
}
