package undo

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// clockTick is the most by which a file's times lag behind the clock.
const clockTick = 10 * time.Millisecond

// startFile, in a session's folder, holds the time of its start for the other processes that serve it.
const startFile = "start"

// Session makes the journals of one process.
type Session struct {
	root    string
	started int64
	scope   scope

	// mutex is held from the keeping of a file until it has been changed. It guards the journals too.
	mutex sync.Mutex
	// unsettled holds the journals whose calls have changed something since they were last settled.
	unsettled map[*Journal]bool
	// shared holds the copies that are hard links to files which still have another name.
	shared map[inode][]string
	// linked holds the names that have been seen of the files that have several.
	linked map[inode][]string
	// hasLinks is set once either has held something. It is read without the mutex.
	hasLinks atomic.Bool
}

// NewSession returns a session that covers the given folders, which are absolute and hold no link. It does no I/O.
func NewSession(home string, projects []string) *Session {
	s := &Session{
		root: filepath.Join(home, Folder), started: time.Now().Add(-clockTick).UnixNano(),
		scope: scope{projects: slices.Clone(projects)}, unsettled: map[*Journal]bool{}, shared: map[inode][]string{}, linked: map[inode][]string{},
	}
	s.scope.trim()
	return s
}

// ProjectOf returns the innermost of the projects that holds a folder, or else the first.
func ProjectOf(projects []string, dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return cmp.Or((&scope{projects: projects}).projectOf(dir), cmp.Or(projects...))
}

// Begin returns a call's journal, which does no I/O until the first change.
func (s *Session) Begin(call Call) *Journal {
	j := &Journal{session: s, call: call}
	j.start = sync.OnceValue(func() int64 {
		data, _ := os.ReadFile(filepath.Join(s.folderOf(call.Session), startFile))
		if earlier, err := strconv.ParseInt(string(data), 10, 64); err == nil {
			return min(earlier, s.started)
		}
		return s.started
	})
	return j
}

// Close settles the journals that are still open.
func (s *Session) Close() error {
	s.mutex.Lock()
	journals := slices.Collect(maps.Keys(s.unsettled))
	s.mutex.Unlock()
	var err error
	for _, j := range journals {
		err = errors.Join(err, j.Settle())
	}
	return err
}

func (s *Session) knowsLinks() bool { return s.hasLinks.Load() }

func (s *Session) noteShared(file inode, name string) {
	s.hasLinks.Store(true)
	s.shared[file] = append(s.shared[file], name)
}

func (s *Session) noteLink(file inode, name string) {
	s.hasLinks.Store(true)
	if !slices.Contains(s.linked[file], name) {
		s.linked[file] = append(s.linked[file], name)
	}
}

// folderOf hashes the session's id, which the client chose.
func (s *Session) folderOf(session string) string {
	sum := sha256.Sum256([]byte(session))
	return filepath.Join(s.root, hex.EncodeToString(sum[:8]))
}
