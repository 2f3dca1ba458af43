//go:build integration && linux

// Package standins tests what programs in the sandbox find in the place of secrets, under the policy that `remit init` writes.
package standins

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// viteModules is opened while the tests can still reach root's home.
var viteModules, errViteModules = os.OpenRoot(os.Getenv("INTEGRATION_VITE_MODULES"))

func TestMain(m *testing.M) { harness.MainUnprivileged(m) }

// key is in every credential of these tests.
const key = "7Qx4Zr9Kw2Lm8Tv5"

type world struct {
	*harness.World
	t *testing.T
}

// newWorld runs the person's script, and then `remit init`.
func newWorld(t *testing.T, files map[string]string, setup string) world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := world{harness.NewWorldIn(t, root, files), t}
	w.person(setup)
	w.Remit("init", "--client", harness.ClaudeCode.Name)
	w.person("echo /remit.yaml >>.git/info/exclude")
	return w
}

func (w world) person(script string) string {
	w.t.Helper()
	command := w.Command("bash", "-ec", script)
	command.Env = append(command.Env, "REMIT_HOME="+w.RemitHome)
	return w.Run(command)
}

// confined runs a line in the session's sandbox. No masking stands between it and the test.
func (w world) confined(line string) (output string, code int) {
	w.t.Helper()
	command := w.RemitCommand("run", "--agent", "shop", "--session", "s", "--idle", "2s", "--shell", "--", line)
	printed, err := command.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		w.t.Fatal(err)
	}
	return string(printed), command.ProcessState.ExitCode()
}

// expect requires an exit code and some output, in which is no credential.
func (w world) expect(line string, wantCode int, wants ...string) (output string) {
	w.t.Helper()
	output, code := w.confined(line)
	for _, want := range wants {
		if !strings.Contains(output, want) {
			w.t.Errorf("%s: no %q in:\n%s", line, want, output)
		}
	}
	if code != wantCode || strings.Contains(output, key) {
		w.t.Errorf("%s: exit code %d, want %d; output:\n%s", line, code, wantCode, output)
	}
	return output
}

func (w world) equal(what, got, want string) {
	w.t.Helper()
	if got != want {
		w.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}
