//go:build integration && linux

package sandbox

import (
	"os"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

const keyProbe = "test -s ../outside/private && echo outside || echo inside"

func unconfinedWorld(t *testing.T) *harness.World {
	t.Helper()
	w := newWorld(t)
	w.Write("remit.yaml", strings.Replace(devPolicy, "    grants:", "    unconfined: [deploy]\n    grants:", 1))
	w.Remit("permissions", "sync")
	writeProgram(t, w, w.Bin+"/deploy", keyProbe)
	w.Write("script.sh", "deploy; true")
	return w
}

// This runs on each kind of kernel, as a stub's way to the session server differs.
func TestOnlyACallsOwnTextLeavesTheSandbox(t *testing.T) {
	w := unconfinedWorld(t)
	for _, flags := range [][]string{nil, {"--session", "s", "--idle", "1s"}} {
		expect(t, confined(w, `echo "$(timeout 30 deploy)" "$(sh script.sh)"`, flags...), 0, "outside inside")
	}
	expect(t, w.RemitCommand("run", "--agent", "dev", "--", "deploy"), 0, "outside")
}

func TestRealClientsRunAnUnconfinedProgram(t *testing.T) {
	for _, client := range []harness.Client{harness.ClaudeCode, harness.Codex, harness.Gemini} {
		t.Run(client.Name, func(t *testing.T) {
			w := unconfinedWorld(t)
			w.Env = append(w.Env, "PATH="+w.Bin+":"+os.Getenv("PATH"))
			// Codex starts a login shell, which sets PATH anew.
			w.Write(w.Home+"/.profile", "PATH='"+w.Bin+"':$PATH\n")
			w.Remit("install", client.Name, "--agent", "dev")
			results := w.Drive(client, []harness.Step{client.Shell(`echo "$(deploy | cat)" "$(sh script.sh)"`)})
			if text := results[0].Text; !strings.Contains(text, "outside inside") {
				t.Errorf("the call printed:\n%s", text)
			}
		})
	}
}
