package approval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/policy"
)

// SessionLifetime ends a session's yes, since a session can be resumed at any time and nothing tells of its end.
const SessionLifetime = 24 * time.Hour

// Kind says for how long an approval holds.
type Kind string

// The kinds.
const (
	// ForOneCall is spent by the next call like the one that was denied.
	ForOneCall Kind = "once"
	// ForSession is a yes at a prompt.
	ForSession Kind = "session"
	// Granted is one that `remit approve` has put in the store as relations and grants.
	Granted Kind = "granted"
)

// Standing is an approval that is in force.
type Standing struct {
	// ID is that of the call in the log that was approved.
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// Agent is the id of the agent, or of its subagent if that has rules of its own.
	Agent string `json:"agent"`
	// Session is the client's id for it.
	Session string `json:"session,omitempty"`
	// Expires is zero for one that lasts.
	Expires time.Time `json:"expires,omitzero"`
	policy.Leave
}

func (s Standing) hasLapsed() bool { return !s.Expires.IsZero() && !time.Now().Before(s.Expires) }

// Register is the list of a home's approvals that outlast a call, one to a line.
type Register struct{ path string }

// OpenRegister reads and creates nothing until the register is used.
func OpenRegister(home string) Register { return Register{filepath.Join(home, "approvals.jsonl")} }

// All returns the approvals that have not lapsed, the oldest first.
func (r Register) All() ([]Standing, error) { return r.read(nil) }

// OfSession returns what a caller has been given for a session.
func (r Register) OfSession(agent, session string) (leave policy.Leave, err error) {
	id, _ := json.Marshal(session) // A string always encodes.
	found, err := r.read(id)
	for _, s := range found {
		if s.Kind == ForSession && s.Agent == agent && s.Session == session {
			leave.Relations, leave.Grants = append(leave.Relations, s.Relations...), append(leave.Grants, s.Grants...)
		}
	}
	return leave, err
}

// read parses only the lines that hold a text, as each call of a session passes here. A damaged line approves nothing.
func (r Register) read(holding []byte) (found []Standing, err error) {
	content, err := os.ReadFile(r.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the approvals: %w", err)
	}
	for line := range bytes.Lines(content) {
		var s Standing
		if bytes.Contains(line, holding) && json.Unmarshal(line, &s) == nil && !s.hasLapsed() {
			found = append(found, s)
		}
	}
	return found, nil
}

// Version changes whenever the register does.
func (r Register) Version() uint64 {
	var info unix.Stat_t
	if unix.Stat(r.path, &info) != nil {
		return 0
	}
	return uint64(info.Ctim.Nano()) ^ info.Ino<<32 ^ uint64(info.Size)<<48
}

// Add puts an approval in the register.
func (r Register) Add(s Standing) error {
	return r.update(func(all []Standing) ([]Standing, error) { return append(all, s), nil })
}

// Remove takes out the approvals of one call.
func (r Register) Remove(id string) error {
	return r.update(func(all []Standing) ([]Standing, error) {
		return slices.DeleteFunc(all, func(s Standing) bool { return s.ID == id }), nil
	})
}

// update replaces the file whole, so that readers need no lock.
func (r Register) update(change func([]Standing) ([]Standing, error)) error {
	lock, err := os.OpenFile(r.path+".lock", os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	all, err := r.All()
	if err == nil {
		all, err = change(all)
	}
	if err != nil {
		return err
	}
	var content bytes.Buffer
	for _, s := range all {
		err = errors.Join(err, json.NewEncoder(&content).Encode(s))
	}
	next, createErr := os.OpenFile(r.path+".new", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if createErr != nil {
		return createErr
	}
	_, writeErr := next.Write(content.Bytes())
	if err := errors.Join(err, writeErr, next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), r.path)
}
