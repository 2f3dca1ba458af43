package broker

import (
	"crypto/rand"
	"errors"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/state/undo"
)

// renameByCopy is a rename to a protected name. The content moves to a new file, since a descriptor
// that is open on the old one could change it after it was judged. The function check, if any, returns the content to use.
func (r *request) renameByCopy(from, to target, check func(content []byte) ([]byte, error)) error {
	old, err := r.node(from.name)
	if err != nil {
		return err
	}
	if old.kind() != unix.S_IFREG || old.info.Size > largestCopy {
		return unix.EXDEV
	}
	content, err := os.ReadFile(ownPath(old.file))
	if err == nil && check != nil {
		content, err = check(content)
	}
	if err != nil {
		return err
	}
	entry, err := r.entry(to.name)
	if err != nil {
		return err
	}
	if err := r.replaceLike(entry, content, &old.info); err != nil {
		return err
	}
	defer r.forget(from.name)
	return r.commit(undo.Change{Kind: undo.Remove, Entry: old.Entry}, func() error { return unix.Unlinkat(old.Folder, path.Base(old.Name), 0) })
}

// replace puts a new file under a name in one step. The exclusive lock keeps every confined program from its first name.
func (r *request) replace(entry undo.Entry, content []byte, mode uint32, times []unix.Timespec) error {
	draft := undo.Entry{Folder: entry.Folder, Name: path.Join(path.Dir(entry.Name), ".remit-"+rand.Text())}
	base := path.Base(draft.Name)
	err := r.commit(undo.Change{Kind: undo.Create, Entry: draft}, func() error {
		descriptor, err := unix.Openat(entry.Folder, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
		if err != nil {
			return err
		}
		file := os.NewFile(uintptr(descriptor), draft.Name)
		_, err = file.Write(content)
		return errors.Join(err, unix.UtimesNanoAt(entry.Folder, base, times, unix.AT_SYMLINK_NOFOLLOW), file.Close())
	})
	if err == nil {
		err = r.commit(undo.Change{Kind: undo.Rename, Entry: draft, To: entry}, func() error {
			return unix.Renameat(entry.Folder, base, entry.Folder, path.Base(entry.Name))
		})
	}
	if err != nil {
		_ = unix.Unlinkat(entry.Folder, base, 0) // It may not have been made.
	}
	return err
}

// removedFile is a protected file that was allowed to go, as it may with the folder around it.
type removedFile struct {
	content []byte
	info    unix.Stat_t
}

// rememberRemoved prepares for a program that replaces a file by removing it first, as git, tar and `cp -f` do.
func (r *request) rememberRemoved(name string) {
	n, err := r.node(name)
	if err != nil || n.kind() != unix.S_IFREG || r.removedSize+n.info.Size > largestCopy {
		return
	}
	if content, err := os.ReadFile(ownPath(n.file)); err == nil {
		put(&r.removed, name, removedFile{content, n.info})
		r.removedSize += n.info.Size
	}
}

// restoreRemoved puts such a file back when its replacement is refused. If that fails, `remit undo` still has it.
func (r *request) restoreRemoved(name string) {
	file, wasRemoved := r.removed[name]
	if !wasRemoved || unix.Flock(r.lock, unix.LOCK_EX) != nil {
		return
	}
	if n, err := r.node(name); n.Name != "" && errors.Is(err, unix.ENOENT) {
		_ = r.replaceLike(n.Entry, file.content, &file.info)
	}
}

func (r *request) replaceLike(entry undo.Entry, content []byte, original *unix.Stat_t) error {
	unix.Umask(0)
	return r.replace(entry, content, original.Mode&0o777, []unix.Timespec{original.Atim, original.Mtim})
}
