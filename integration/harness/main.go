//go:build integration

// Package harness drives the real coding clients against a scripted model on
// loopback, each run in a throwaway project, home and Remit home.
//
// A test package calls [Main] from its TestMain; a test makes a [World] and
// has a [Client] play some [Step]s in it.
package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// binVariable names the folder of freshly built binaries. It also tells the
// isolated copy of the test process from the one that started it.
const binVariable = "INTEGRATION_BIN"

// Main builds Remit's binaries and runs the tests. On Linux they must have a network
// namespace of their own, so that a client can reach nothing but the servers that the test starts.
func Main(m *testing.M) {
	if !isIsolated() {
		exit(runIsolated())
	}
	if err := raiseLoopback(); err != nil {
		exit(0, err)
	}
	exit(m.Run(), nil)
}

func exit(code int, err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		code = 1
	}
	os.Exit(code)
}

func isIsolated() bool { return os.Getenv(binVariable) != "" }

// runIsolated builds the binaries, runs the isolated copy of this process, and returns its exit code.
func runIsolated() (int, error) {
	bin, err := os.MkdirTemp("", "remit bin ") // the space tests the quoting of installed commands
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(bin)
	if err := Build(bin, kernelFlags()...); err != nil {
		return 0, err
	}
	if err := os.Setenv(binVariable, bin); err != nil {
		return 0, err
	}

	tests := exec.Command(os.Args[0], os.Args[1:]...)
	if tests.Stdout, tests.Stderr = os.Stdout, os.Stderr; IsListenerTaken() {
		tests = WithListenerTaken(tests)
	}
	if err := startIsolated(tests); err != nil {
		return 0, err
	}
	if err := tests.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return 0, err
	}
	return tests.ProcessState.ExitCode(), nil
}
