package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// ErrNotRunning says that a home has no daemon.
var ErrNotRunning = errors.New("the daemon is not running (start it with `remit daemon start`)")

// Instance describes the daemon of a home.
type Instance struct {
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// URL is that of the HTTP server, without a trailing slash. It is empty until the daemon is ready.
	URL string `json:"url"`
	// NATSURL holds no password.
	NATSURL string `json:"natsUrl"`
}

// Find returns the daemon that runs on a home, or [ErrNotRunning].
//
// The lock says whether one runs, so the id of a process that was killed is never trusted.
func Find(home string) (instance Instance, err error) {
	lock, err := os.Open(file(home, "lock"))
	if errors.Is(err, fs.ErrNotExist) {
		return instance, ErrNotRunning
	} else if err != nil {
		return instance, err
	}
	defer lock.Close()
	switch err := syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); {
	case err == nil:
		return instance, ErrNotRunning
	case !errors.Is(err, syscall.EWOULDBLOCK):
		return instance, fmt.Errorf("locking %s: %w", lock.Name(), err)
	}
	err = readJSON(instanceFile(home), &instance)
	return instance, err
}

// claim makes this process the daemon of a home, until the file is closed or the process ends.
func claim(home string) (*os.File, error) {
	if err := os.MkdirAll(folder(home), 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(file(home, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			// Find holds the lock for a moment too, which is no reason to give up.
			if err = vacant(home); err == nil {
				time.Sleep(time.Millisecond)
				continue
			}
		}
		return nil, errors.Join(err, lock.Close())
	}
}

// vacant fails if a daemon runs on the home.
func vacant(home string) error {
	other, err := Find(home)
	if err == nil {
		return fmt.Errorf("a daemon is already running on %s (pid %d)", home, other.PID)
	} else if errors.Is(err, ErrNotRunning) {
		return nil
	}
	return err
}
