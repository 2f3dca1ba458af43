package undo

import (
	"errors"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// maxCopy is the size of the largest file that is copied. It is also how much one move copies before it turns to links.
const maxCopy = 256 << 20

// keepContent completes the state of a file or folder.
//
// A hard link costs no room, but any write to the file spoils it. So it is the first choice only for a file that
// nothing can reach once its name is gone, and otherwise the last.
func (b *batch) keepContent(e Entry, state *State, fate fate) error {
	file, openErr := e.open(state)
	if openErr == nil {
		defer file.Close()
	} else if !errors.Is(openErr, unix.EACCES) {
		return openErr
	}
	// A container leaves such files. They move with the folder around them, and can be moved back.
	if openErr != nil && fate == moves && state.IsFile() && int(state.Owner) != os.Geteuid() {
		state.Omitted = Foreign
		return nil
	}
	if state.IsFolder() && b.excludes(e.Name) {
		state.Omitted = Excluded
	}
	if state.IsFile() && fate == stays {
		state.Omitted = notAtStake
	}
	if state.IsFolder() || fate == stays {
		return nil
	}
	if err := b.open(); err != nil {
		return err
	}
	b.copies++
	b.kept += state.Size
	state.Copy = strconv.Itoa(b.copies)
	name := b.pathOf(state.Copy)
	b.made = append(b.made, name)

	isUnreachable := fate == goes && state.Links == 1 && (file == nil || !mayHaveWriter(file))
	if isUnreachable && link(e, state, name) {
		return nil
	}
	if file != nil && clone(file, name) == nil {
		return nil
	}
	if isCostly := file == nil || state.Size > maxCopy || fate == moves && b.copied+state.Size > maxCopy; isCostly {
		if _ = os.Remove(name); fate != mayChange && link(e, state, name) {
			b.session.noteShared(state.inode(), name)
			return nil
		}
	}
	if state.Size > maxCopy {
		state.Copy, state.Omitted = "", TooLarge
		return nil
	}
	if openErr != nil {
		return openErr
	}
	b.copied += state.Size
	var err error
	state.Size, err = copyTo(name, file)
	return err
}

// link goes by name, because no link can be made from the sandbox's own mount of the project. So it checks what it got.
func link(e Entry, state *State, name string) bool {
	if unix.Linkat(unix.AT_FDCWD, e.Name, unix.AT_FDCWD, name, 0) != nil {
		return false
	}
	linked, err := statPath(name)
	if err != nil || linked.inode() != state.inode() {
		_ = os.Remove(name)
		return false
	}
	state.Linked, state.Changed = &linked.Modified, linked.Changed
	return true
}

func copyTo(name string, source *os.File) (int64, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, source)
	return size, errors.Join(err, file.Close())
}

// separate replaces a hard link with a copy that has the same time of modification.
func separate(name string) error {
	source, err := os.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	fresh := name + ".new"
	if _, err = copyTo(fresh, source); err == nil {
		err = os.Chtimes(fresh, time.Time{}, info.ModTime())
	}
	if err != nil {
		_ = os.Remove(fresh)
		return err
	}
	return os.Rename(fresh, name)
}

func mayHaveWriter(file *os.File) bool {
	found, err := findWriter(file)
	return found || err != nil
}
