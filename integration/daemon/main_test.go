//go:build integration

// Package daemon tests the daemon and the fleet with the real nats command and real NATS servers.
package daemon

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// eventually is patient, since the tests share a small machine.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// freeAddress returns a port below those that the kernel hands out, so that it stays free while a server is down.
func freeAddress(t *testing.T) string {
	t.Helper()
	for ; nextPort < 32000; nextPort++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", nextPort)); err == nil {
			nextPort++
			defer listener.Close()
			return listener.Addr().String()
		}
	}
	t.Fatal("no free port")
	return ""
}

var nextPort = 20000

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

// process is a program in the background, which ends with the test.
type process struct {
	command *exec.Cmd
	output  string
}

func start(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	output, err := os.CreateTemp(t.TempDir(), "output")
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	// The world's commands have a time limit, which a server must outlast.
	lasting := exec.Command(command.Path, command.Args[1:]...)
	lasting.Dir, lasting.Env, lasting.Stdout, lasting.Stderr = command.Dir, command.Env, output, output
	if err := lasting.Start(); err != nil {
		t.Fatalf("%v (run these tests with scripts/integration)", err)
	}
	p := &process{lasting, output.Name()}
	t.Cleanup(func() { _ = p.end(syscall.SIGKILL) })
	return p
}

func (p *process) end(signal syscall.Signal) error {
	_ = p.command.Process.Signal(signal)
	return p.command.Wait()
}

func (p *process) said() string {
	content, _ := os.ReadFile(p.output)
	return string(content)
}
