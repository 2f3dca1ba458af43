// Package undo keeps what a call is about to change in a project, and puts it back.
//
// Each call that changes something has a journal. For every name that the call touches, it holds the
// state before the first change, with a copy of the content, and the state in which the call left it.
// A moved folder counts as the names in it. So each name can be put back by itself, in any number of tries.
//
// The broker passes each change through [Journal.Record], a new hard link as a [Link]. Where there is no broker, call
// [Journal.KeepNamed] with the call's needs before it starts. Either way, end with [Journal.Settle].
package undo

import (
	"errors"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/text"
)

// Folder is the folder of Remit's home that holds the journals.
const Folder = "undo"

// Call names a call. ID is the id of its line in the audit log.
type Call struct {
	ID      string `json:"id"`
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"`
	Project string `json:"project,omitempty"`
	// Undoes is set for an undo, to the id of the call or the session that it undid.
	Undoes string `json:"undoes,omitempty"`
}

// Entry is a name in a folder.
type Entry struct {
	// Folder is a descriptor of the parent folder, which may be opened with O_PATH.
	Folder int
	// Name is the absolute path, with no link in it.
	Name string
}

func (e Entry) base() string { return path.Base(e.Name) }

// Kind is a kind of change.
type Kind int

// The kinds of change.
const (
	// Create makes a file, folder, link or other node.
	Create Kind = iota + 1
	// Write opens an existing file for writing, or truncates it.
	Write
	// SetAttributes changes the mode, owner, times or extended attributes.
	SetAttributes
	// Remove removes a file or an empty folder.
	Remove
	// Rename moves Entry to To, which may exist.
	Rename
	// Exchange swaps Entry and To.
	Exchange
	// Link makes To a hard link to Entry. Unlike Create, it keeps Entry, which a write to To would change.
	Link
)

// Change is one system call's change. Only Rename, Exchange and Link have a To.
type Change struct {
	Kind      Kind
	Entry, To Entry
}

// KeepError says that a change was not made, because it could not have been undone.
type KeepError struct {
	Name string
	// Store is the folder of the copies.
	Store string
	Err   error
}

func (e *KeepError) Error() string {
	message := "cannot keep a copy of " + text.Printable(e.Name) + " for `remit undo`: " + text.Printable(e.Err.Error())
	if errors.Is(e.Err, unix.ENOSPC) || errors.Is(e.Err, unix.EDQUOT) {
		message += ". A person must make room on the disk of " + text.Printable(e.Store) + ", or delete the earlier copies there"
	}
	return message
}

func (e *KeepError) Unwrap() error { return e.Err }

// within reports whether name is folder or lies below it.
func within(name, folder string) bool {
	rest, has := strings.CutPrefix(name, folder)
	return has && (rest == "" || rest[0] == '/')
}
