package masking

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"example.com/remit/internal/policy/secret"
)

const (
	// pipeLimit is the most that a pipe holds, and so all that a command can have written and not had read when it exits.
	pipeLimit  = 1 << 20
	bufferSize = 64 << 10
	tailSize   = 4 << 10
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Pipes carry a command's stdout and stderr through a masker.
type Pipes struct {
	// Tail is the end of each stream, unmasked, once the command has finished.
	Tail []byte

	streams []*stream
	ends    []*os.File
	filter  *Filter
	copying sync.WaitGroup
}

// NewPipes returns pipes to two outputs, in which what is written waits for [Pipes.Start].
func NewPipes(stdout, stderr *os.File) (*Pipes, error) {
	outputs := []*os.File{stdout, stderr}
	// One pipe keeps the order of two streams that end in the same place.
	if isSame(stdout, stderr) {
		outputs = outputs[:1]
	}
	p := new(Pipes)
	for _, output := range outputs {
		input, end, err := os.Pipe()
		if err != nil {
			p.finish()
			return nil, err
		}
		p.streams, p.ends = append(p.streams, &stream{input: input, output: output, writer: secret.Writer{Out: output}}), append(p.ends, end)
	}
	return p, nil
}

func isSame(a, b *os.File) bool {
	first, err := a.Stat()
	second, otherErr := b.Stat()
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

// Ends returns the command's stdout and stderr.
func (p *Pipes) Ends() []*os.File { return []*os.File{p.ends[0], p.ends[len(p.ends)-1]} }

// Start begins to pass the output on.
func (p *Pipes) Start(filter *Filter) {
	p.filter = filter
	for _, s := range p.streams {
		p.copying.Go(func() { s.copy(filter) })
	}
}

// finish passes on all that a command wrote before it ended, and returns the streams that a background job keeps open.
func (p *Pipes) finish() (open []*stream) {
	for i, s := range p.streams {
		_ = p.ends[i].Close()
		if p.filter == nil {
			_ = s.input.Close()
		}
		_ = s.input.SetReadDeadline(time.Now()) // One that has ended is closed.
	}
	p.copying.Wait()
	var withheld error
	isMasked, hasOutput := false, false
	for _, s := range p.streams {
		isMasked, hasOutput, withheld = isMasked || s.writer.Count > 0, hasOutput || s.writer.Masker != nil, cmp.Or(withheld, s.withheld)
		if p.Tail = append(append(p.Tail, s.tail...), '\n'); s.isOpen {
			open = append(open, s)
		}
	}
	tell := func(note string) { fmt.Fprintln(p.streams[len(p.streams)-1].output, note) }
	if withheld != nil {
		tell(withheld.Error())
	}
	if isMasked {
		tell("\n" + Notice)
	}
	if hasOutput && p.filter.Gap() != "" {
		tell("\nremit: " + p.filter.Gap())
	}
	return open
}

// FinishInBackground passes on all that a command wrote before it ended. It goes on masking
// for the command's background jobs, and returns the outputs that it will close after them.
func (p *Pipes) FinishInBackground() (taken []*os.File) {
	for _, s := range p.finish() {
		taken, s.isOpen = append(taken, s.output), false
		_ = s.input.SetReadDeadline(time.Time{}) // It is open.
		go func() {
			s.copy(p.filter)
			_ = s.output.Close()
		}()
	}
	return taken
}

// stream is one pipe from a command, and where it leads.
type stream struct {
	input, output *os.File
	writer        secret.Writer
	tail          []byte
	// isOpen is set if something may still write to the pipe when the copying ends.
	isOpen bool
	// withheld is why some output was dropped.
	withheld error
}

// copy passes the output on until it ends, or until the input's deadline has passed and all that was written before it is read.
func (s *stream) copy(filter *Filter) {
	held := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(held)
	buffer := held[:]
	pass := func(size int) error {
		kept := min(len(s.tail), max(0, tailSize-size))
		s.tail = append(append(s.tail[:0], s.tail[len(s.tail)-kept:]...), buffer[max(0, size-tailSize):size]...)
		masker, err := filter.Masker()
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
