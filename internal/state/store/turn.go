package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// awaitTurn queues a writer behind the others, in the kernel. SQLite has writers
// poll, and dozens of them starve the one that holds its lock. The turn ends on Close.
func (s *Store) awaitTurn() (io.Closer, error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	queue, err := os.OpenFile(s.path+"-writers", os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	turn := make(chan error, 1)
	go func() { turn <- syscall.Flock(int(queue.Fd()), syscall.LOCK_EX) }()
	for waitingSince := time.Now(); ; waitingSince = time.Now() {
		select {
		case err := <-turn:
			if err != nil {
				return nil, errors.Join(fmt.Errorf("locking %s: %w", queue.Name(), err), queue.Close())
			}
			return queue, nil
		case <-time.After(writePatience):
		}
		// A queue that moves is worth waiting in.
		if info, err := os.Stat(s.path); err != nil || info.ModTime().Before(waitingSince) {
			go func() { _ = errors.Join(<-turn, queue.Close()) }()
			return nil, fmt.Errorf("the store %s is locked by another process, which has changed nothing in %v", s.path, writePatience)
		}
	}
}
