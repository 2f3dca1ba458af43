//go:build integration && linux

package workday

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/remit/integration/harness"
)

// endProcesses kills what was started in the world and still runs, which it knows by their HOME.
func endProcesses(t *testing.T, w *harness.World) {
	for found := true; found; time.Sleep(10 * time.Millisecond) {
		found = false
		files, err := filepath.Glob("/proc/[0-9]*/environ")
		must(t, err)
		for _, file := range files {
			var pid int
			environment, _ := os.ReadFile(file) // It may have ended, or be another user's.
			if _, err := fmt.Sscanf(file, "/proc/%d/", &pid); err == nil && strings.Contains("\x00"+string(environment), "\x00HOME="+w.Home+"\x00") {
				found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
			}
		}
	}
}
