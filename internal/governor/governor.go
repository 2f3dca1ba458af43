// Package governor joins the store, the directory, the decision and the log.
// Every enforcement point asks it, and none decides for itself.
package governor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/toolchain"
)

// Governor decides and logs calls for one home. It is safe for concurrent use,
// and sees a change of policy, by any process, on its next call.
type Governor struct {
	// Actor is the agent that the log credits with policy changes. It is empty for a person.
	Actor string
	// IsUnattended is set for an agent's run that no one watches. No one-time approval is offered or spent in it.
	IsUnattended bool

	home    string
	store   *store.Store
	log     *audit.Log
	records recordSource
	// cache is what records reads, unless a file stands in for the store.
	cache *recordCache
	// policyFile is set when a file stands in for the store.
	policyFile string
	toolchains *toolchain.Finder
	known      *knownCache
}

// DefaultHome returns $REMIT_HOME, or else remit/ in the XDG state folder.
func DefaultHome() (string, error) {
	if home := os.Getenv("REMIT_HOME"); home != "" {
		return filepath.Abs(home)
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "remit"), nil
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("finding Remit's home (set REMIT_HOME): %w", err)
	}
	return filepath.Abs(filepath.Join(userHome, ".local", "state", "remit"))
}

// Open returns the governor of an absolute home. Nothing is read or created until it is used.
func Open(home string) *Governor {
	g := &Governor{home: home, store: store.Open(home), log: audit.Open(home), toolchains: &toolchain.Finder{Folder: filepath.Join(home, "sandbox")}}
	g.cache = &recordCache{store: g.store, read: g.store.Record}
	g.records, g.known = g.cache.record, new(knownCache)
	return g
}

// OpenForOneAgent is Open for a process that serves one agent and must start fast.
// It reads the agent's compiled copy, and starts SQLite only if that is out of date.
func OpenForOneAgent(home string) *Governor {
	g := Open(home)
	g.cache.read = g.store.CompiledRecord
	return g
}

// UseRecords makes the governor decide by what a policy file says, in place of the store. Call it before any other method.
// The governor parses no such file itself, which keeps the YAML library's start-up out of the hook.
func (g *Governor) UseRecords(policyFile string, records func(agent string) (*store.Record, error)) {
	g.policyFile, g.records = policyFile, records
}

// Home returns the folder that holds the store and the log.
func (g *Governor) Home() string { return g.home }

// Log returns the audit log.
func (g *Governor) Log() *audit.Log { return g.log }

// Close releases the store and the log.
func (g *Governor) Close() error { return errors.Join(g.store.Close(), g.log.Close()) }

// Stamp changes whenever the store does, or a session's approvals. See [store.Store.Stamp].
func (g *Governor) Stamp() (store.Stamp, bool) {
	stamp, isStamped := g.store.Stamp()
	end := stamp[len(stamp)-8:]
	binary.LittleEndian.PutUint64(end, binary.LittleEndian.Uint64(end)+approval.OpenRegister(g.home).Version())
	return stamp, isStamped
}

// View reads the store.
func (g *Governor) View(read func(*store.Tx) error) error { return g.store.View(read) }

// Update changes the store and logs what change says it did; "" means nothing.
// The line is written before the commit, so a change that cannot be logged is not made.
func (g *Governor) Update(change func(*store.Tx) (description string, err error)) error {
	return g.UpdateAt(audit.CLI, change)
}

// UpdateAt is Update for a change that is made at another point than the command line.
func (g *Governor) UpdateAt(point audit.Point, change func(*store.Tx) (description string, err error)) error {
	return g.store.Update(func(tx *store.Tx) error {
		if err := approval.OpenRegister(g.home).Forget(tx); err != nil {
			return err
		}
		description, err := change(tx)
		if err != nil || description == "" {
			return err
		}
		if err := g.log.Append(g.withoutKnown(&audit.Entry{Point: point, Agent: g.Actor, Change: description}, Request{}, nil)); err != nil {
			return err
		}
		// The commit will outlast a loss of power, so its line must too.
		return g.log.Sync()
	})
}
