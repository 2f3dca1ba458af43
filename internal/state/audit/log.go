package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// Log is the audit log of one home. It is safe for concurrent use.
type Log struct {
	home, path string
	// partSize is the size at which the live file is rotated.
	partSize int64
	lockWait time.Duration

	mu     sync.Mutex
	file   *os.File
	opened fs.FileInfo
	// head is known to be right for as long as file has this size.
	head Head
	size int64
}

const unknownSize = -1

// Open returns the log in home. It does no I/O: the first Append creates what is missing.
func Open(home string) *Log {
	return &Log{home: home, path: filepath.Join(home, liveName), partSize: 64 << 20, lockWait: 2 * time.Second}
}

// Close releases the file that Append keeps open. A later Append opens it again.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closeFile()
}

// Sync flushes to disk what this process last appended.
func (l *Log) Sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return nil
	}
	return l.file.Sync()
}

func (l *Log) closeFile() error {
	file := l.file
	if file == nil {
		return nil
	}
	l.file = nil
	return file.Close()
}

// Append logs the entries in one write, and fills in the Seq, Time, ID and Prev
// of each. What it writes has secrets masked and long texts cut; the entries
// keep theirs. After an error none of them is in the log, and the calls must be denied.
func (l *Log) Append(entries ...*Entry) error {
	if len(entries) == 0 {
		return nil
	}
	bodies := make([][]byte, len(entries))
	for i, entry := range entries {
		var err error
		if bodies[i], err = encodeToFit(redacted(*entry, nil)); err != nil {
			return fmt.Errorf("encoding an audit entry: %w", err)
		}
	}
	if err := l.write(entries, bodies); err != nil {
		for _, entry := range entries {
			entry.unchain()
		}
		return fmt.Errorf("writing the audit log: %w", err)
	}
	return nil
}

func (l *Log) write(entries []*Entry, bodies [][]byte) error {
	// The wait starts before the mutex, so that goroutines in a queue do not each wait in turn.
	deadline := time.Now().Add(l.lockWait)
	room := 0
	for _, body := range bodies {
		room += len(body) + maxChainFields
	}
	lines := make([]byte, 0, room)

	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.lockLiveFile(deadline); err != nil {
		return errors.Join(err, l.closeFile())
	}
	head, now := l.head, time.Now().UTC().Truncate(time.Microsecond)
	for i, entry := range entries {
		lines, head = appendLine(lines, head, entry, bodies[i], now)
	}
	if _, err := l.file.Write(lines); err != nil {
		// Should this fail too, the next writer finds a torn line and removes it.
		_ = l.file.Truncate(l.size)
		return errors.Join(err, l.closeFile())
	}
	l.head, l.size = head, l.size+int64(len(lines))
	if l.flock(syscall.LOCK_UN) != nil {
		_ = l.closeFile()
	}
	return nil
}

// lockLiveFile leaves l.file locked, with room for more, and l.head and l.size true of it.
func (l *Log) lockLiveFile(deadline time.Time) error {
	for {
		if err := l.openFile(); err != nil {
			return err
		}
		if err := l.lock(deadline); err != nil {
			return err
		}
		named, err := os.Stat(l.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if os.SameFile(named, l.opened) {
			if err := l.catchUp(named.Size()); err != nil {
				return err
			}
			if rotated, err := l.rotateIfFull(); !rotated {
				return err
			}
		}
		// Unlocking first matters if a child process has yet to close its copy of the descriptor.
		if err := errors.Join(l.flock(syscall.LOCK_UN), l.closeFile()); err != nil {
			return err
		}
	}
}

func (l *Log) openFile() error {
	if l.file != nil {
		return nil
	}
	const flags = os.O_RDWR | os.O_APPEND | os.O_CREATE
	file, err := os.OpenFile(l.path, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(l.home, 0o700); err == nil {
			file, err = os.OpenFile(l.path, flags, 0o600)
		}
	}
	if err != nil {
		return err
	}
	l.file, l.size = file, unknownSize
	l.opened, err = file.Stat()
	return err
}

func (l *Log) flock(how int) error { return syscall.Flock(int(l.file.Fd()), how) }

// lock polls, because a blocking flock cannot be given a deadline.
func (l *Log) lock(deadline time.Time) error {
	for pause := 20 * time.Microsecond; ; pause = min(2*pause, 2*time.Millisecond) {
		switch err := l.flock(syscall.LOCK_EX | syscall.LOCK_NB); {
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, syscall.EINTR):
			return fmt.Errorf("locking %s: %w", l.path, err)
		case time.Now().After(deadline):
			return fmt.Errorf("another process has kept %s locked for %v: look for one that is stopped", l.path, l.lockWait)
		}
		time.Sleep(pause)
	}
}

// catchUp reads the head again if the file, now of the given size, was written by another process.
func (l *Log) catchUp(size int64) (err error) {
	if size == l.size {
		return nil
	}
	if l.size, err = l.mendTail(size); err != nil {
		return err
	}
	live := part{file: l.file}
	var found bool
	if l.head, found, err = headOf([]part{live}); found || err != nil {
		return err
	}
	sealed, err := sealedParts(l.home)
	if err == nil {
		l.head, _, err = headOf(append(sealed, live))
	}
	return err
}

// mendTail makes the file end in a newline and returns its new size. A torn
// line was never acknowledged, so it goes; one that lacks only its newline stays.
func (l *Log) mendTail(size int64) (int64, error) {
	sound := size
	for line, err := range linesBefore(l.file, size) {
		if err != nil {
			return 0, err
		}
		if line.whole {
			break
		}
		if _, _, ok := chainFields(line.text); ok && sound == size {
			_, err := l.file.WriteString("\n")
			return size + 1, err
		}
		sound = line.offset
	}
	if sound == size {
		return size, nil
	}
	return sound, l.file.Truncate(sound)
}

func (l *Log) rotateIfFull() (bool, error) {
	if l.size < l.partSize {
		return false, nil
	}
	return l.rotate()
}

// rotate is one rename, so a crash finds it either done or not begun.
func (l *Log) rotate() (bool, error) {
	sealed := filepath.Join(l.home, sealedName(l.head.Seq))
	if _, err := os.Lstat(sealed); err == nil {
		// Only a copy made by hand can have this name. It is kept, and the next line brings a new name.
		return false, nil
	}
	err := os.Rename(l.path, sealed)
	return err == nil, err
}
