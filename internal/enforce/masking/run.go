package masking

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"example.com/remit/internal/policy/secret"
)

// pipeLimit is the most that a pipe holds, and so all that a command can have written and not had read when it exits.
const pipeLimit = 1 << 20

// Run runs a command with its stdout and stderr masked, and returns its exit code as a shell would.
// The command starts at once, and its output waits in a pipe while the credentials are learnt.
// Should a background job keep a stream open, another process goes on masking it.
func (c Call) Run(argv []string) (code int, err error) {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return 0, fmt.Errorf("starting %s: %w", argv[0], err)
	}
	// One pipe keeps the order of two streams that end in the same place.
	outputs := []*os.File{os.Stdout, os.Stderr}
	if isSame(os.Stdout, os.Stderr) {
		outputs = outputs[:1]
	}
	streams, ends := make([]*stream, len(outputs)), make([]*os.File, len(outputs))
	for i, output := range outputs {
		streams[i] = &stream{writer: secret.Writer{Out: output}, output: output}
		if streams[i].input, ends[i], err = os.Pipe(); err != nil {
			return 0, err
		}
	}
	// The command is killed when the thread that started it ends.
	runtime.LockOSThread()
	pid, err := syscall.ForkExec(program, argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, ends[0].Fd(), ends[len(ends)-1].Fd()}, Sys: endingWithParent(),
	})
	if err != nil {
		return 0, fmt.Errorf("starting %s: %w", argv[0], err)
	}
	known := c.Open()
	go known.Masker() //nolint:errcheck // Each stream that has output gets the error.
	var copying sync.WaitGroup
	for i, s := range streams {
		_ = ends[i].Close()
		copying.Go(func() { s.copy(known) })
	}
	go forwardSignals(pid)

	var status syscall.WaitStatus
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	for _, s := range streams {
		_ = s.input.SetReadDeadline(time.Now()) // One that has ended is closed.
	}
	copying.Wait()
	tell(known, streams)
	for _, s := range streams {
		if s.isOpen {
			err = errors.Join(err, c.handOver(s))
		}
	}
	if status.Signaled() {
		return 128 + int(status.Signal()), err
	}
	return status.ExitStatus(), err
}

func isSame(a, b *os.File) bool {
	first, err := a.Stat()
	second, otherErr := b.Stat()
	return err == nil && otherErr == nil && os.SameFile(first, second)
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

func tell(known *Known, streams []*stream) {
	var withheld error
	isMasked, hasOutput := false, false
	for _, s := range streams {
		isMasked, hasOutput = isMasked || s.writer.Count > 0, hasOutput || s.writer.Masker != nil
		if s.withheld != nil {
			withheld = s.withheld
		}
	}
	if withheld != nil {
		fmt.Fprintln(os.Stderr, withheld)
	}
	if isMasked {
		fmt.Fprintln(os.Stderr, "\n"+Notice)
	}
	if hasOutput && known.Gap() != "" {
		fmt.Fprintln(os.Stderr, "\nremit: "+known.Gap())
	}
}

// stream is one pipe from a command, and where it leads.
type stream struct {
	input, output *os.File
	writer        secret.Writer
	// isOpen is set if something may still write to the pipe when the copying ends.
	isOpen bool
	// withheld is why some output was dropped.
	withheld error
}

// copy passes the output on until it ends, or until the input's deadline has passed and all that was written before it is read.
func (s *stream) copy(known *Known) {
	buffer := make([]byte, 64<<10)
	pass := func(size int) error {
		masker, err := known.Masker()
		if err != nil {
			s.withheld = err
			return nil
		}
		s.writer.Masker = masker
		_, err = s.writer.Write(buffer[:size])
		return err
	}
	var err error
	for size := 0; err == nil; {
		if size, err = s.input.Read(buffer); size > 0 {
			err = pass(size)
		}
	}
	for left := pipeLimit; errors.Is(err, os.ErrDeadlineExceeded) && !s.isOpen; {
		switch size, readErr := s.readNow(buffer); {
		case size == 0:
			err = io.EOF
		case size > 0:
			if left -= size; pass(size) != nil {
				err = io.ErrClosedPipe
			}
			s.isOpen = left <= 0
		default:
			s.isOpen = !errors.Is(readErr, syscall.EINTR)
		}
	}
	if s.writer.Masker != nil {
		_ = s.writer.Flush() // No one is left to tell.
	}
	if !s.isOpen {
		// If the client has stopped reading, the command finds that out as it would have.
		_ = s.input.Close()
	}
}

// readNow reads without waiting, and whatever the deadline.
func (s *stream) readNow(buffer []byte) (size int, err error) {
	raw, err := s.input.SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) { size, err = syscall.Read(int(fd), buffer) }) // It is open.
	}
	return size, err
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
	s.copy(c.Open())
	return s.withheld
}
