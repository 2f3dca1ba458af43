//go:build integration && !linux

package harness

import (
	"fmt"
	"os"
	"os/exec"
)

func startIsolated(command *exec.Cmd) error {
	fmt.Fprintln(os.Stderr, "harness: only Linux has network namespaces, so the tests share the host's network")
	return command.Start()
}

func raiseLoopback() error { return nil }
