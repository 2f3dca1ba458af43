package masking

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"example.com/remit/internal/policy/secret"
)

// Run runs a command with its stdout and stderr masked, and returns its exit code as a shell would.
// Should a background job keep a stream open, another process goes on masking it.
func (c Call) Run(argv []string) (code int, err error) {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return 0, fmt.Errorf("starting %s: %w", argv[0], err)
	}
	pipes, err := NewPipes(os.Stdout, os.Stderr)
	if err != nil {
		return 0, err
	}
	ends := pipes.Ends()
	// The command is killed when the thread that started it ends.
	runtime.LockOSThread()
	pid, err := syscall.ForkExec(program, argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, ends[0].Fd(), ends[1].Fd()}, Sys: endingWithParent(),
	})
	if err != nil {
		return 0, fmt.Errorf("starting %s: %w", argv[0], err)
	}
	filter, _ := c.Open()
	pipes.Start(filter)
	go forwardSignals(pid)

	var status syscall.WaitStatus
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	for _, s := range pipes.finish() {
		err = errors.Join(err, c.handOver(s))
	}
	if status.Signaled() {
		return 128 + int(status.Signal()), err
	}
	return status.ExitStatus(), err
}

// forwardSignals keeps this process alive for as long as the command is, so that the command's last words get through.
func forwardSignals(pid int) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	for received := range signals {
		// A terminal sends the other two to the whole group, and many programs take a second one for "quit at once".
		if received == syscall.SIGHUP || received == syscall.SIGTERM {
			_ = syscall.Kill(pid, received.(syscall.Signal))
		}
	}
}

// handOver starts the process that masks the rest of a stream. It gets the stream's unfinished end on descriptor 3.
func (c Call) handOver(s *stream) error {
	unfinished, end, err := os.Pipe()
	if err != nil {
		return err
	}
	_, err = end.Write(s.writer.Unfinished())
	follower := c.helper(followHelper)
	follower.Stdin, follower.Stdout, follower.ExtraFiles = s.input, s.output, []*os.File{unfinished}
	if err := errors.Join(err, end.Close(), follower.Start()); err != nil {
		return fmt.Errorf("masking the output of a background job: %w", err)
	}
	return nil
}

func (c Call) follow() error {
	unfinished, err := io.ReadAll(os.NewFile(3, "unfinished"))
	if err != nil {
		return err
	}
	s := stream{input: os.Stdin, writer: secret.Writer{Out: os.Stdout}}
	s.writer.Resume(unfinished)
	filter, _ := c.Open()
	s.copy(filter)
	return s.withheld
}
