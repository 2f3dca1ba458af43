// Package inotify reads the kernel's notices of changes in folders. Unlike the usual libraries it
// has no goroutine between the kernel and its user, who can thus be sure to have seen all past changes.
package inotify

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Event is a change to an entry of a watched folder.
type Event struct {
	Watch int32
	Mask  uint32
	Name  string
}

// Queue holds the events of some folders.
type Queue struct {
	file *os.File
	raw  syscall.RawConn
}

// New returns a queue that watches nothing yet.
func New() (*Queue, error) {
	descriptor, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init1", err)
	}
	file := os.NewFile(uintptr(descriptor), "inotify")
	raw, err := file.SyscallConn()
	return &Queue{file, raw}, err
}

// Add watches a folder, and returns the number that its events bear.
func (q *Queue) Add(folder string, mask uint32) (watch int32, err error) {
	controlErr := q.raw.Control(func(descriptor uintptr) {
		var number int
		number, err = unix.InotifyAddWatch(int(descriptor), folder, mask|unix.IN_ONLYDIR|unix.IN_EXCL_UNLINK)
		watch = int32(number)
	})
	return watch, cmp.Or(controlErr, err)
}

// Wait returns true once an event waits, and false once the queue is closed.
func (q *Queue) Wait() bool {
	return q.raw.Read(func(descriptor uintptr) bool {
		waiting, err := unix.IoctlGetInt(int(descriptor), unix.TIOCINQ)
		return err != nil || waiting > 0
	}) == nil
}

// Take yields the events that wait now.
func (q *Queue) Take() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		var events []byte
		_ = q.raw.Control(func(descriptor uintptr) { // A closed queue has none.
			if waiting, _ := unix.IoctlGetInt(int(descriptor), unix.TIOCINQ); waiting > 0 {
				events = make([]byte, waiting)
				size, _ := unix.Read(int(descriptor), events)
				events = events[:max(size, 0)]
			}
		})
		for len(events) > 0 {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")
			if !yield(Event{int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:]), string(name)}) {
				return
			}
			events = events[end:]
		}
	}
}

// Close ends the watching.
func (q *Queue) Close() error { return q.file.Close() }
