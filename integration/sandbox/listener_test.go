//go:build integration && linux

package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"example.com/remit/integration/harness"
)

func TestPlaceholdersLastAsLongAsTheyAreNeeded(t *testing.T) {
	w := newWorld(t)
	confined := func(w *harness.World, line string) *exec.Cmd { return harness.WithListenerTaken(confined(w, line)) }
	isClean := func() bool {
		_, err := os.Lstat(w.Path(".mcp.json"))
		return err != nil && w.Read(".git/commondir") == ""
	}
	long := confined(w, "echo ready; read; python3 -c 'open(\".mcp.json\", \"w\")'; echo code $?; sleep 100")
	input, _ := long.StdinPipe()
	output := startReady(t, long)
	if status := w.Run(w.Command("git", "status", "--short")); strings.Contains(status, "mcp") || isClean() {
		t.Errorf("placeholders should be there, unseen by git:\n%s", status)
	}
	// A run that ends must leave the other's placeholders in place.
	expect(t, confined(w, "python3 -c pass"), 0)
	input.Close()
	for line := ""; line != "code 1\n"; {
		var err error
		if line, err = output.ReadString('\n'); err != nil || line == "code 0\n" {
			t.Fatalf("%q, %v", line, err)
		}
	}
	_ = errors.Join(long.Process.Kill(), long.Wait())
	eventually(t, "the killed run is cleaned up", isClean)

	// With the whole group killed, nothing is left to clean up but the next run.
	long = confined(w, "echo ready; python3 -c 'import time; time.sleep(100)'")
	long.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	startReady(t, long)
	_ = errors.Join(syscall.Kill(-long.Process.Pid, syscall.SIGKILL), long.Wait())
	eventually(t, "the next run has cleaned up", func() bool { expect(t, confined(w, "true"), 0); return isClean() })
}

func TestDoctorSaysWhatIsLostWithTheListener(t *testing.T) {
	w := initWorld(t)
	expect(t, harness.WithListenerTaken(w.RemitCommand("doctor")), 0,
		"ok    sandbox:", "holds the one seccomp listener", "a refused write is not logged", "not those made while it runs")
}
