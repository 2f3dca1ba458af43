// Package running lists the sandbox sessions that are alive.
//
// Each session server keeps a file locked. The lock dies with the process, so a file that can be locked is of no session.
package running

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Session is one sandbox that outlives its calls.
type Session struct {
	Name     string    `json:"session"`
	Agent    string    `json:"agent"`
	Projects []string  `json:"projects,omitempty"`
	Started  time.Time `json:"started"`
	// PID is that of the session server.
	PID int `json:"pid"`
	// Ports are those at which its servers answer on the machine's loopback.
	Ports []uint16 `json:"ports,omitempty"`
}

// ClientPrefix starts the name of a client's session, which keeps it apart from those that `remit run` is given by hand.
const ClientPrefix = "client:"

// ID returns a session's name as its client, the hook's lines in the log and undo have it.
func ID(name string) string { return strings.TrimPrefix(name, ClientPrefix) }

func folder(home string) string { return filepath.Join(home, "sandbox", "running") }

func fileOf(home string, pid int) string { return filepath.Join(folder(home), strconv.Itoa(pid)) }

// Entry is a session's own place in the list.
type Entry struct {
	mutex   sync.Mutex
	file    *os.File
	session Session
}

// Enter lists this process as a session's server.
func Enter(home, name, agent string) (*Entry, error) {
	if err := os.MkdirAll(folder(home), 0o700); err != nil {
		return nil, err
	}
	// It gets its name once it is locked, or a reader could take it for a dead one.
	file, err := os.CreateTemp(folder(home), ".new")
	if err != nil {
		return nil, err
	}
	e := &Entry{file: file, session: Session{Name: name, Agent: agent, Started: time.Now().UTC().Truncate(time.Second), PID: os.Getpid()}}
	if err := errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_EX), e.write(), os.Rename(file.Name(), fileOf(home, os.Getpid()))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return e, nil
}

// Update changes what the list says. A nil Entry is that of a sandbox which ends with its call, and is not listed.
func (e *Entry) Update(change func(*Session)) {
	if e == nil {
		return
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	before := e.session
	if change(&e.session); !slices.Equal(before.Ports, e.session.Ports) || !slices.Equal(before.Projects, e.session.Projects) {
		_ = e.write() // A stale entry costs a prompt at most.
	}
}

// write leaves the end of a longer content behind, which a reader passes over.
func (e *Entry) write() error {
	content, err := json.Marshal(e.session)
	if err == nil {
		_, err = e.file.WriteAt(content, 0)
	}
	return err
}

// Leave takes the session off the list.
func (e *Entry) Leave(home string) error {
	_ = os.Remove(fileOf(home, os.Getpid())) // The home may be gone.
	return e.file.Close()
}

// List returns a home's sessions, oldest first.
func List(home string) (sessions []Session) {
	entries, _ := os.ReadDir(folder(home)) // There is none before the first session.
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if session, isAlive := read(home, pid); isAlive {
				sessions = append(sessions, session)
			}
		}
	}
	slices.SortStableFunc(sessions, func(a, b Session) int { return a.Started.Compare(b.Started) })
	return sessions
}

func read(home string, pid int) (session Session, isAlive bool) {
	file, err := os.Open(fileOf(home, pid))
	if err != nil {
		return session, false
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		_ = os.Remove(file.Name()) // The next reader tries again.
		return session, false
	}
	return session, json.NewDecoder(file).Decode(&session) == nil && session.PID == pid
}

// Stop ends a session with all its processes, and returns once they have gone.
func (s Session) Stop(home string) error {
	const patience, pause = 5 * time.Second, 10 * time.Millisecond
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		isAlive := func() bool { _, is := read(home, s.PID); return is }
		if !isAlive() {
			return nil
		}
		// A home may be shared with a container, whose ids mean other processes here.
		if file, err := os.Stat(fileOf(home, s.PID)); err != nil || !holds(s.PID, file) {
			if !isAlive() {
				return nil
			}
			return errors.New("it is none of this machine's processes: stop it where it was started")
		}
		if err := syscall.Kill(s.PID, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return os.NewSyscallError("kill", err)
		}
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pause) {
			if !isAlive() {
				return nil
			}
		}
	}
	return errors.New("its server does not end")
}
