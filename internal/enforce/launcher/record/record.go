// Package record carries the hook's decision on a shell call to the launcher.
//
// The launcher is told only the session, the folder and the command, so that is the key, and two calls can share one.
// A record serves one launch. Where several wait under one key, each launch gets only what all of them allow.
package record

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

// StubsVariable is how the sandbox tells the launcher's script what a call's PATH must start with.
// It is not with the stubs, whose encoding would slow each start of the hook.
const StubsVariable = "REMIT_STUBS"

const (
	// lifetime is short, since without its record a call is only judged again.
	lifetime = time.Minute
	// approvedLifetime leaves a person time to answer a prompt.
	approvedLifetime = 24 * time.Hour
	// approvedSuffix ends the name of such a record.
	approvedSuffix = ".approved"
)

// Record is a call that may start.
type Record struct {
	Agent string
	// PolicyFile, if set, is an absolute path that stands in for the store.
	PolicyFile string
	// Subagents are the types of the delegates, with rules of their own, whose call it may be.
	Subagents []string
	Place     policy.Place
	// HasStubs is set if the call names a program that is unconfined.
	HasStubs bool `json:",omitempty"`
	// Approved is what a person says yes to, if the call starts at all. It is nil if the call needs no yes.
	Approved audit.Needs

	// LoggedAs is the id of the call's line in the log. If it has none yet, Pending is that line.
	LoggedAs string
	Pending  *audit.Entry

	// Analysis is what the call was found to need, with Path for its PATH.
	Analysis *Analysis
	Path     string

	// Projects is set if no broker will see the call change files in them. Project is the one that it is made in.
	Projects []string `json:",omitempty"`
	Project  string   `json:",omitempty"`
	// Unsaved are the files with unsaved work that it would discard, which its needs may not name.
	Unsaved []string `json:",omitempty"`
}

// Analysis is a call's needs, whole.
type Analysis struct {
	Needs audit.Needs
	// Fills are the positions of the needs that have [policy.AccessNeed.Fills], which the log leaves out.
	Fills []int
}

// NewAnalysis encodes needs.
func NewAnalysis(needs []policy.Need) *Analysis {
	a := &Analysis{Needs: audit.EncodeNeeds(needs...)}
	for i, need := range needs {
		if access, _ := need.(policy.AccessNeed); access.Fills {
			a.Fills = append(a.Fills, i)
		}
	}
	return a
}

// Decode returns the needs.
func (a *Analysis) Decode() []policy.Need {
	needs := a.Needs.Decode()
	for i, need := range needs {
		if access, isAccess := need.(policy.AccessNeed); isAccess && slices.Contains(a.Fills, i) {
			access.Fills = true
			needs[i] = access
		}
	}
	return needs
}

// narrowTo leaves a record with only what another for the same command allows too.
func (r *Record) narrowTo(other Record) error {
	if r.Agent != other.Agent || r.PolicyFile != other.PolicyFile {
		return fmt.Errorf("two hooks judge this session, for agent:%s and agent:%s: keep one (see `remit doctor`)", r.Agent, other.Agent)
	}
	r.Subagents = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Subagents, other.Subagents))))
	if r.Place == "" || r.Place == policy.Unsandboxed && other.Place != "" || other.Place == policy.Confined {
		r.Place = other.Place
	}
	theirs := policy.Approval(other.Approved.Decode())
	if r.Approved = slices.DeleteFunc(slices.Clone(r.Approved), func(need audit.Need) bool { return !theirs.Covers(need.Decode()) }); len(r.Approved) == 0 {
		r.Approved = nil
	}
	return nil
}

func keyOf(dir, command string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return callPrefix + digest(dir+"\x00"+command) + "-"
}

// Leave saves the record of a command that a subagent, or with no id the agent itself, is about to start in a folder.
func (s Session) Leave(id, dir, command string, r Record) error {
	name := keyOf(dir, command) + rand.Text()
	if r.Approved != nil {
		name += approvedBy(id)
	}
	return s.locked(func() error { return s.save(name, r) })
}

func approvedBy(id string) string { return "-" + digest(id) + approvedSuffix }

// DropDeclined removes the record of a prompt that got no yes, by its id in the log.
// It would otherwise serve, or narrow, a later launch of the same command.
func (s Session) DropDeclined(loggedAs string) error {
	return s.drop(func(name string) bool {
		var r Record
		content, _ := os.ReadFile(filepath.Join(s.folder, name)) // One that cannot be read serves no launch.
		return strings.HasSuffix(name, approvedSuffix) && json.Unmarshal(content, &r) == nil && r.LoggedAs == loggedAs
	})
}

// DropApprovals removes the approvals that still wait for a caller whose turn is over, since no event tells of a prompt that ended the turn.
func (s Session) DropApprovals(id string) error {
	return s.drop(func(name string) bool { return strings.HasSuffix(name, approvedBy(id)) })
}

func (s Session) drop(isDropped func(name string) bool) error {
	if _, err := os.Stat(s.folder); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return s.locked(func() error {
		entries, err := os.ReadDir(s.folder)
		for _, entry := range entries {
			if isDropped(entry.Name()) {
				err = errors.Join(err, s.remove(entry.Name()))
			}
		}
		return err
	})
}

func (s Session) save(name string, r Record) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.folder, name), content, 0o600)
}

// Claim takes a record of a command, if one waits. While a skill may be running its scripts, which no hook
// announces, it takes none: the launch could be a script's, and the record another call's.
func (s Session) Claim(dir, command string) (claimed Record, found bool, err error) {
	if _, err := os.Stat(s.folder); errors.Is(err, fs.ErrNotExist) {
		return claimed, false, nil
	}
	err = s.locked(func() error {
		entries, err := os.ReadDir(s.folder)
		if err != nil || slices.ContainsFunc(entries, isRunningSkill) {
			return err
		}
		waiting, err := s.waiting(entries, keyOf(dir, command))
		if err != nil || len(waiting) == 0 {
			return err
		}
		for i := range waiting {
			for _, other := range waiting {
				if err := waiting[i].narrowTo(other.Record); err != nil {
					return err
				}
			}
		}
		// No one can tell whose launch this is, so those that are left must stay as narrow for the next.
		for _, other := range waiting[1:] {
			if err := errors.Join(s.save(other.name, other.Record), os.Chtimes(filepath.Join(s.folder, other.name), other.left, other.left)); err != nil {
				return err
			}
		}
		claimed, found = waiting[0].Record, true
		return os.Remove(filepath.Join(s.folder, waiting[0].name))
	})
	return claimed, found && err == nil, err
}

// AwaitsLauncher reports whether the hook has left it to the launcher to log or to confine a command. It writes nothing.
func (s Session) AwaitsLauncher(dir, command string) bool {
	entries, _ := os.ReadDir(s.folder) // A folder that is hidden holds no record.
	key := keyOf(dir, command)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		info, err := entry.Info()
		if err != nil || !strings.HasPrefix(entry.Name(), key) {
			return false
		}
		var r Record
		content, _ := os.ReadFile(filepath.Join(s.folder, entry.Name()))
		return json.Unmarshal(content, &r) == nil && (r.Pending != nil || r.Place == policy.Confined) && (r.Approved != nil || time.Since(info.ModTime()) < lifetime)
	})
}

type waitingRecord struct {
	Record
	name string
	left time.Time
}

// waiting returns the live records of a key, the newest first. It removes those of any key that have expired.
func (s Session) waiting(entries []fs.DirEntry, key string) (waiting []waitingRecord, err error) {
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), callPrefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		w, path := waitingRecord{name: entry.Name(), left: info.ModTime()}, filepath.Join(s.folder, entry.Name())
		isLive := time.Since(w.left) < lifetime || strings.HasSuffix(w.name, approvedSuffix) && time.Since(w.left) < approvedLifetime
		if isLive && strings.HasPrefix(w.name, key) {
			content, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			// One that does not parse was cut short, and its hook then blocked the call.
			isLive = json.Unmarshal(content, &w.Record) == nil && (w.Approved != nil || time.Since(w.left) < lifetime)
			if isLive {
				waiting = append(waiting, w)
			}
		}
		if !isLive {
			if err := os.Remove(path); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(waiting, func(a, b waitingRecord) int { return b.left.Compare(a.left) })
	return waiting, nil
}
