package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// grace is how long a server has to leave after its stdin is closed, and again after SIGTERM.
const grace = time.Second

// process is a server that the gateway started. The SDK's own CommandTransport
// ends only the process itself, which under npx leaves the real server running.
type process struct {
	mcp.Connection
	name   string
	cmd    *exec.Cmd
	stdin  io.Closer
	stdout *os.File
	exited chan struct{}
	end    sync.Once
}

func (g *Gateway) startProcess(command, variables []string) (mcp.Connection, error) {
	words := slices.Concat(g.Wrapper, command)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = g.Dir, g.Stderr, grace, ownGroup()
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, TokenVariable+"=") }), variables...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// With StdoutPipe, Wait would throw away the server's last words.
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdoutEnd.Close()
	cmd.Stdout = stdoutEnd
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the MCP server: %w", err), stdout.Close())
	}
	p := &process{Connection: serverLines(stdout, stdin, g.Stderr), name: command[0], cmd: cmd, stdin: stdin, stdout: stdout, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Read reports how it ended
		p.signal(syscall.SIGKILL)
		// Something that left the group may hold the pipe open.
		_ = stdout.SetReadDeadline(time.Now().Add(grace))
		close(p.exited)
	}()
	return p, nil
}

func (p *process) signal(signal syscall.Signal) {
	_ = syscall.Kill(-p.cmd.Process.Pid, signal) // fails if the group is gone
}

func (p *process) exitsInTime() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(grace):
		return false
	}
}

func (p *process) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := p.Connection.Read(ctx)
	switch {
	case !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrDeadlineExceeded):
		return message, err
	case p.exitsInTime():
		return nil, fmt.Errorf("%s ended with %s", p.name, p.cmd.ProcessState)
	default:
		return nil, fmt.Errorf("%s closed its output", p.name)
	}
}

// Close returns when the server's whole process group is gone.
func (p *process) Close() error {
	p.end.Do(func() {
		p.stdin.Close()
		if !p.exitsInTime() {
			p.signal(syscall.SIGTERM)
		}
		if !p.exitsInTime() {
			p.signal(syscall.SIGKILL)
		}
		<-p.exited
		p.stdout.Close()
	})
	return nil
}
