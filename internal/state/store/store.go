// Package store keeps policy in a SQLite database that many processes share.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
)

const (
	// readPatience leaves the hook time to explain itself before its own deadline.
	readPatience  = 3 * time.Second
	writePatience = 20 * time.Second
)

// Store is the database of one home. It is safe for concurrent use.
type Store struct {
	path string

	mutex sync.Mutex
	conn  *sqlite3.Conn
	// opened is the file that conn holds, to notice when it is replaced.
	opened fs.FileInfo
}

// Open returns the store in a home. Nothing is read or created until it is used.
func Open(home string) *Store { return &Store{path: filepath.Join(home, "remit.db")} }

// Close releases the database. The store reopens it if used again.
func (s *Store) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.disconnect()
}

// View runs read on one consistent state of the store. A store that does not
// exist yet reads as empty, and is not created.
func (s *Store) View(read func(*Tx) error) error { return s.transact(false, read) }

// Update runs change in a transaction that is durable on return. An error undoes all of it.
func (s *Store) Update(change func(*Tx) error) error {
	turn, err := s.awaitTurn()
	if err != nil {
		return err
	}
	defer turn.Close()
	return s.transact(true, change)
}

func (s *Store) transact(writes bool, work func(*Tx) error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err := s.connect(writes)
	if err == nil {
		err = s.run(writes, work)
	}
	if _, isDatabaseError := errors.AsType[*sqlite3.Error](err); isDatabaseError || s.opened == nil {
		// Cached pages must not outlive a fault, nor the empty stand-in its one use.
		err = errors.Join(err, s.disconnect())
	}
	return s.explain(err)
}

func (s *Store) run(writes bool, work func(*Tx) error) (err error) {
	patience, begin := readPatience, "BEGIN"
	if writes {
		patience, begin = writePatience, "BEGIN IMMEDIATE"
	}
	if err := s.conn.BusyTimeout(patience); err != nil {
		return err
	}
	tx := &Tx{store: s, conn: s.conn, now: time.Now()}
	defer func() { err = errors.Join(err, tx.finish()) }()
	if err := tx.migrate(); err != nil {
		return err
	}
	if err := s.conn.Exec(begin); err != nil {
		return err
	}
	changes := s.conn.TotalChanges()
	if err := work(tx); err != nil {
		return err
	}
	// Before the commit, so that the copy never holds a grant that was revoked.
	if s.conn.TotalChanges() != changes {
		if err := tx.updateSpare(); err != nil {
			return err
		}
	}
	return s.conn.Exec("COMMIT")
}

func (s *Store) connect(create bool) error {
	info, err := os.Stat(s.path)
	if err == nil && s.conn != nil && os.SameFile(info, s.opened) && info.ModTime().Equal(s.opened.ModTime()) {
		return nil
	}
	if closeErr := s.disconnect(); closeErr != nil {
		return closeErr
	}
	if errors.Is(err, fs.ErrNotExist) {
		if !create {
			s.conn, err = sqlite3.Open(":memory:")
			return err
		}
		info, err = createPrivate(s.path)
	}
	if err != nil {
		return err
	}
	// The rollback journal is deliberate: with it every commit changes the main file, which a Stamp relies on.
	if s.conn, err = sqlite3.OpenFlags(s.path, sqlite3.OPEN_READWRITE); err == nil {
		s.opened = info
	}
	return err
}

func createPrivate(path string) (fs.FileInfo, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

func (s *Store) disconnect() error {
	conn := s.conn
	s.conn, s.opened = nil, nil
	return conn.Close()
}

// explain names the cause of a database fault, and the repair.
func (s *Store) explain(err error) error {
	switch {
	case errors.Is(err, sqlite3.BUSY), errors.Is(err, sqlite3.LOCKED):
		return fmt.Errorf("the store %s is locked by another process: %w", s.path, err)
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB), errors.Is(err, errDamaged):
		return fmt.Errorf("the store %s is damaged (restore it, or move it away and sync each policy file again, then run `remit permissions recover`): %w", s.path, err)
	case errors.Is(err, sqlite3.FULL):
		return fmt.Errorf("the disk that holds the store %s is full: %w", s.path, err)
	}
	if _, isDatabaseError := errors.AsType[*sqlite3.Error](err); isDatabaseError {
		return fmt.Errorf("the store %s cannot be used: %w", s.path, err)
	}
	return err
}
