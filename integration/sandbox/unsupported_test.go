//go:build integration && linux

package sandbox

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// buildWithoutSandbox replaces the world's programs with ones that have the files of package sandbox that macOS gets.
func buildWithoutSandbox(t *testing.T, w *harness.World) {
	t.Helper()
	stub, err := filepath.Abs("../../internal/enforce/sandbox/unsupported.go")
	must(t, err)
	w.Write("../unsupported.go", strings.TrimPrefix(w.Read(stub), "//go:build !linux\n"))
	replace := map[string]string{stub: w.Path("../unsupported.go")}
	linuxOnly, err := filepath.Glob(filepath.Join(filepath.Dir(stub), "*_linux.go"))
	must(t, err)
	for _, file := range linuxOnly {
		replace[file] = ""
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	must(t, err)
	w.Write("../overlay.json", string(overlay))
	// The programs there are links to files that other tests share.
	must(t, os.RemoveAll(w.Bin))
	must(t, harness.Build(w.Bin, "-overlay", w.Path("../overlay.json")))
}

func TestWhereThereIsNoSandbox(t *testing.T) {
	const linuxOnly, turnItOff = "the sandbox is Linux only", "sandbox: false"
	w := harness.NewWorld(t, map[string]string{".env": canary})
	buildWithoutSandbox(t, w)
	// hook returns the verdict on a shell command, and the command that the client would then run.
	hook := func(command string) (verdict, toRun string) {
		answer := askHook(t, w, command)
		if answer.UpdatedInput.Command != "" {
			command = answer.UpdatedInput.Command
		}
		return answer.PermissionDecision, command
	}

	// The starter does without the sandbox, and nothing advises a setting that cannot work or is already made.
	for _, arguments := range [][]string{{"init", "--agent", "dev"}, {"doctor"}} {
		if said := w.Remit(arguments...); !strings.Contains(said, linuxOnly) || strings.Contains(said, turnItOff) || strings.Contains(said, "sandbox: true") {
			t.Errorf("remit %s:\n%s", arguments[0], said)
		}
	}
	w.Remit("explain")
	for command, want := range map[string]string{"touch ran": "allow", "cat .env": "deny", "python3 -c 'print(1)'": "ask"} {
		if verdict, toRun := hook(command); verdict != want || strings.Contains(toRun, "--shell") {
			t.Errorf("%s: %s, as %s", command, verdict, toRun)
		}
	}
	expect(t, w.RemitCommand("run", "--", "touch", "ran"), 1, linuxOnly)

	// Under a colleague's policy that has it on, nothing runs unconfined.
	w.Write("remit.yaml", devPolicy)
	expect(t, w.RemitCommand("init"), 0, "Every shell command will be refused", linuxOnly)
	expect(t, w.RemitCommand("doctor"), 1, "fail  sandbox: every shell command will be refused: "+linuxOnly, "set sandbox: auto")
	_, toRun := hook("touch ran")
	expect(t, w.Command("bash", "-c", toRun), 1, linuxOnly, turnItOff)
	if _, err := os.Stat(w.Path("ran")); err == nil {
		t.Error("the program ran")
	}

	w.Write("remit.yaml", "agents: {dev: {mode: observe, sandbox: true}}")
	w.Remit("permissions", "sync")
	expect(t, w.RemitCommand("doctor"), 0, "warn  sandbox: off")
}
