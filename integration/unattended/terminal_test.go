//go:build integration && linux

package unattended

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// atTerminal runs its arguments on a terminal, and keeps pressing Ctrl-C once there is a file named "started".
const atTerminal = `
import os, pty, select, sys, time
pid, terminal = pty.fork()
if pid == 0: os.execvp(sys.argv[1], sys.argv[1:])
pressed, shown = 0, b""
while True:
    if select.select([terminal], [], [], 0.1)[0]:
        try: shown += os.read(terminal, 65536)
        except OSError: break
    if os.path.exists("started") and b"--resume" not in shown and time.time() - pressed > 0.3:
        os.write(terminal, b"\x03")
        pressed = time.time()
sys.stdout.buffer.write(shown)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
`

func TestClaudeCodeAtATerminalUntilCtrlC(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.must(os.Rename(w.Project, w.Project+" o'mine [1]"))
	w.Project += " o'mine [1]"
	w.Write(filepath.Join(w.Home, "terminal.py"), atTerminal)
	// The person has answered all its questions before, and is not to be asked again.
	w.Write(filepath.Join(w.Home, ".claude.json"), fmt.Sprintf(
		`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [%q]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`,
		modelKey[len(modelKey)-20:], w.Project))
	client := start(harness.ClaudeCode, "exec python3 ~/terminal.py remit run --report ~/report.json -- claude go", "ANTHROPIC_API_KEY="+modelKey, "TERM=xterm")
	session := w.Attempt(client, []harness.Step{
		client.Create(w.Path("a b.txt"), "noted"), client.Shell("git add 'a b.txt' && git commit -qm work"), client.Shell("touch started; sleep 600"),
	})
	if session.Err != nil || !strings.Contains(session.Output, "Remit refused nothing.") {
		t.Fatalf("%v, after %s", session.Err, session.Output)
	}
	if output, _ := w.sh("git log --format=%s && " + w.readReport().Undo + " >/dev/null && ls"); output != "work\nsrc\n" {
		t.Errorf("the commit, and the files after the undo: %s", output)
	}
}
