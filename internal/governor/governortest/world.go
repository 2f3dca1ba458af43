// Package governortest gives a test a project, a HOME and a Remit home of its own.
package governortest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
)

// World is a throwaway project under a synced policy.
type World struct {
	*governor.Governor
	// Root holds the folders project, home and state. Its links are resolved.
	Root    string
	Project string
	t       testing.TB
}

// New lays out a world, syncs policy as its remit.yaml, and points HOME and REMIT_HOME into it.
func New(t testing.TB, policy string) *World {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	state := filepath.Join(root, "state")
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("REMIT_HOME", state)
	w := &World{Governor: governor.Open(state), Root: root, Project: filepath.Join(root, "project"), t: t}
	t.Cleanup(func() { w.must(w.Close()) })
	w.SetPolicy(policy)
	return w
}

// SetPolicy rewrites and syncs the project's remit.yaml.
func (w *World) SetPolicy(policy string) {
	w.t.Helper()
	_, err := sync.Files(w.Governor, w.Write("remit.yaml", policy))
	w.must(err)
}

// Path returns the absolute form of a name that is relative to the project.
func (w *World) Path(name string) string { return filepath.Join(w.Project, name) }

// Write creates a file, with its folders, and returns its path.
func (w *World) Write(name, content string) string {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	w.must(os.WriteFile(w.Path(name), []byte(content), 0o644))
	return w.Path(name)
}

// Link creates a symbolic link, with its folders.
func (w *World) Link(name, target string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	w.must(os.Symlink(target, w.Path(name)))
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// JoinFleet puts version 7 of a fleet's policy in the store.
func (w *World) JoinFleet(maxStaleness time.Duration, content string) {
	w.t.Helper()
	file, err := config.ParseFleet("fleet.yaml", []byte(content))
	if err != nil {
		w.t.Fatal(err)
	}
	entries, err := sync.FleetEntries(file, w.Root+"/home")
	if err == nil {
		err = w.Update(func(tx *store.Tx) (string, error) {
			return "", tx.PutFleet(store.Fleet{Version: 7, MaxStaleness: maxStaleness, Membership: store.Membership{UserHome: w.Root + "/home"}}, entries)
		})
	}
	if err != nil {
		w.t.Fatal(err)
	}
}
