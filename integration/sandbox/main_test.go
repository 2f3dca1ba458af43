//go:build integration && linux

// Package sandbox tests the sandbox against the real kernel, programs and clients.
package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	canary = "canary-in-the-secret"

	devPolicy = `
agents:
  dev:
    sandbox: true
    templates: [full-access]
    env: [NAMED_TOKEN]
    grants:
      - id: project
        paths: {allow: [./**], deny: [./secrets/**, ./config/prod.yaml, ./absent.key]}
        allowed: [read, write, action, execute]
      - {id: library, paths: {allow: [../library/**]}, allowed: [read]}
      - {id: drop, paths: {allow: [../drop/**]}, allowed: [write]}
    never:
      paths: [./**/.env]
    confirm:
      writes: [./.github/**]
`
)

func devFiles() map[string]string {
	return map[string]string{
		"remit.yaml": devPolicy, "README.md": "hello\n", ".github/ci.yml": "on: push\n",
		".env": canary, "deep/er/.env": canary, "secrets/key": canary, "config/prod.yaml": canary, "config/dev.yaml": "debug\n",
		"../outside/private": canary, "../library/book": "words\n", "../drop/earlier": canary,
		".claude/settings.local.json": "{}",
	}
}

// newWorld returns a world under devPolicy whose programs are the system's.
func newWorld(t *testing.T) *harness.World {
	t.Helper()
	w := harness.NewWorld(t, devFiles())
	w.Env = append(w.Env, "PATH="+w.Bin+":/usr/local/bin:/usr/bin:/bin")
	w.Remit("permissions", "sync", "remit.yaml")
	return w
}

// confined prepares a line of bash to run in the sandbox.
func confined(w *harness.World, line string, flags ...string) *exec.Cmd {
	return w.RemitCommand(append(append([]string{"run", "--agent", "dev", "--shell"}, flags...), "--", line)...)
}

// refusedWrite returns what a program, or Remit beside it, says of a write that is refused.
func refusedWrite() string {
	if harness.IsListenerTaken() {
		return "Read-only"
	}
	return "remit: Permission denied: agent:dev requires write"
}

func writeProgram(t *testing.T, w *harness.World, name, script string) {
	t.Helper()
	w.Write(name, "#!/bin/sh\n"+script+"\n")
	must(t, os.Chmod(w.Path(name), 0o755))
}

// outcome returns all that a command printed, and its exit code.
func outcome(t *testing.T, command *exec.Cmd) (string, int) {
	t.Helper()
	output, err := command.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output), command.ProcessState.ExitCode()
}

func expect(t *testing.T, command *exec.Cmd, wantCode int, wants ...string) {
	t.Helper()
	output, code := outcome(t, command)
	for _, want := range wants {
		if !strings.Contains(output, want) {
			t.Errorf("%s: no %q in:\n%s", command, want, output)
		}
	}
	if code != wantCode || strings.Contains(output, canary) {
		t.Errorf("%s: exit code %d, want %d; output:\n%s", command, code, wantCode, output)
	}
}

// startReady starts a command and returns once it has printed its first line.
func startReady(t *testing.T, command *exec.Cmd) *bufio.Reader {
	t.Helper()
	pipe, err := command.StdoutPipe()
	command.Stderr = command.Stdout
	if err = errors.Join(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(pipe)
	if line, err := output.ReadString('\n'); err != nil || line != "ready\n" {
		t.Fatalf("%s: %q, %v", command, line, err)
	}
	return output
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until " + what)
		}
	}
}

// serve starts a web server on loopback that answers with the given text, and returns its port.
func serve(t *testing.T, text string) int {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, text) }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
