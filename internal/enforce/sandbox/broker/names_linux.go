package broker

import (
	"errors"
	"path"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/undo"
	"example.com/remit/rawx"
)

// newName resolves the name that a call is to make.
func (r *request) newName(folder int, address uint64) (target, error) {
	t, err := r.resolveAt(folder, address, naming)
	switch {
	case err != nil:
		return t, err
	case t.exists():
		return t, unix.EEXIST
	case r.isPrivate(t.name):
		return t, errPass
	case t.isUnreachable():
		return t, t.missing
	case r.isLock(t.name):
		return t, r.reportFinal(t.name, foreignLock)
	default:
		return t, nil
	}
}

// oldName resolves the name that a call is to remove or move.
func (r *request) oldName(folder int, address uint64) (target, error) {
	t, err := r.resolveAt(folder, address, naming)
	switch {
	case err != nil:
		return t, err
	case r.isPrivate(t.name):
		return t, errPass
	case !t.exists() && !errors.Is(t.missing, unix.EACCES):
		return t, t.missing
	default:
		return t, nil
	}
}

// make adds a name that has been judged.
func (r *request) make(t target, perform func(folder int, base string) error) error {
	entry, err := r.entry(t.name)
	if err == nil {
		err = r.adoptUmask()
	}
	if err != nil {
		return err
	}
	return r.commit(undo.Change{Kind: undo.Create, Entry: entry}, func() error { return perform(entry.Folder, t.base()) })
}

func (r *request) makeFolder(folder int, address uint64, mode uint32) error {
	t, err := r.newName(folder, address)
	if err != nil {
		return err
	}
	if err := r.requireWholeCheckout(t.name); err != nil {
		// A rebase in git 2.56 exits with 0 if it cannot make its folder.
		return errors.Join(err, errEnd)
	}
	// A `confirm` rule is about the files, and its refusal should name one.
	if ground := r.bars(rawx.Write, t.name, policy.Edit); ground != "" && ground != policy.ConfirmRule && !r.isGitFolder(t.name) && !r.mayCheckOutFolder(t.name) {
		if err := r.refuse(t, rawx.Write); err != nil {
			return err
		}
	}
	r.noticeRepository(t.name)
	return r.make(t, func(folder int, base string) error { return unix.Mkdirat(folder, base, mode) })
}

func (r *request) makeNode(folder int, address uint64, mode uint32) error {
	if kind := mode & unix.S_IFMT; kind == unix.S_IFCHR || kind == unix.S_IFBLK {
		return unix.EPERM
	}
	t, err := r.newName(folder, address)
	if err == nil {
		err = r.require(t, rawx.Write)
	}
	if err != nil {
		return err
	}
	return r.make(t, func(folder int, base string) error { return unix.Mknodat(folder, base, mode, 0) })
}

func (r *request) makeSymlink(textAt uint64, folder int, address uint64) error {
	text, err := r.text(textAt)
	if err != nil {
		return err
	}
	t, err := r.newName(folder, address)
	if err != nil {
		return err
	}
	if r.bars(rawx.Write, t.name, policy.Edit) != "" && (!r.mayCheckOut(t.name) || !r.isTrusted(t.name, []byte(text))) {
		err = r.refuse(t, rawx.Write)
	}
	if err == nil {
		err = r.requireLinked(t.name, text)
	}
	if err != nil {
		return err
	}
	return r.make(t, func(folder int, base string) error { return unix.Symlinkat(text, folder, base) })
}

func (r *request) remove(folder int, address uint64, flags int) error {
	t, err := r.oldName(folder, address)
	if err == nil {
		err = r.requireWholeRemoval(t.name)
	}
	if err != nil {
		return err
	}
	ground := r.bars(rawx.Write, t.name, policy.Edit)
	isProtected := ground != ""
	if isProtected {
		ground = r.bars(rawx.Write, t.name, policy.Remove)
	}
	isFolder := flags&unix.AT_REMOVEDIR != 0
	switch {
	case r.isLock(t.name) && !r.ownsLock(t.name):
		return r.reportFinal(t.name, foreignLock)
	case ground == "", isFolder && ground == policy.ConfirmRule, r.isOwnWork(t.name), ground == policy.NeverRule && r.mayReplaceTracked(t):
	case ground != policy.NeverRule && r.mayCheckOut(t.name), isFolder && r.mayCheckOutFolder(t.name):
	case r.isLeftAlone(t), r.passOver(t):
		return nil
	case isFolder && t.exists() && !r.isEmpty(t.name):
		// What could not be removed from it has been reported.
		return unix.ENOTEMPTY
	default:
		if err := r.refuse(t, rawx.Write); err != nil {
			return err
		}
	}
	if t.isMountPoint() && isFolder {
		return unix.EBUSY
	}
	entry, err := r.entry(t.name)
	if err != nil {
		return err
	}
	if t.kind() == unix.S_IFREG && isProtected {
		r.rememberRemoved(t.name)
	}
	err = r.commit(undo.Change{Kind: undo.Remove, Entry: entry}, func() error { return unix.Unlinkat(entry.Folder, t.base(), flags) })
	if err == nil {
		r.forget(t.name)
	} else if errors.Is(err, unix.ENOTEMPTY) && r.passOver(t) {
		return nil
	}
	return err
}

// forget drops what is known of a name that is gone.
func (r *request) forget(name string) {
	r.dropLock(name)
	r.dropDraft(name)
}

// link gives a file a second name, through which all that the first allows could be done. So both must be plainly writable.
func (r *request) link(oldFolder int, oldAt uint64, newFolder int, newAt uint64, flags int) error {
	to, err := r.newName(newFolder, newAt)
	if err != nil {
		return err
	}
	from, err := r.linkSource(oldFolder, oldAt, flags)
	if err != nil {
		return err
	}
	// Programs copy a file that is on another device, and a copy is judged like any new file.
	if r.bars(rawx.Write, to.name, policy.EditUnapproved) != "" {
		if err := r.require(to, rawx.Write); err != nil {
			return err
		}
		return unix.EXDEV
	}
	change := undo.Change{Kind: undo.Create}
	if change.Entry, err = r.entry(to.name); err != nil {
		return err
	}
	folder, file := change.Entry.Folder, from.file
	if from.name != "" {
		if r.isPrivate(from.name) || r.isLock(from.name) || r.bars(rawx.Read|rawx.Write, from.name, policy.EditUnapproved) != "" {
			return unix.EXDEV
		}
		n, err := r.node(from.name)
		if err == nil && n.kind() == unix.S_IFLNK {
			err = r.requireMovedLink(n, to.name)
		}
		if err != nil {
			return err
		}
		change, file = undo.Change{Kind: undo.Link, Entry: n.Entry, To: change.Entry}, n.file
	}
	return r.commit(change, func() error { return unix.Linkat(here, ownPath(file), folder, to.base(), unix.AT_SYMLINK_FOLLOW) })
}

// linkSource returns the file that is to be linked. One that was made with O_TMPFILE has no name.
func (r *request) linkSource(folder int, address uint64, flags int) (held, error) {
	name, err := r.text(address)
	if err != nil {
		return held{}, err
	}
	t := target{descriptor: &folder}
	if name != "" || flags&unix.AT_EMPTY_PATH == 0 {
		if t, err = r.resolve(folder, name, followingUnless(^flags, unix.AT_SYMLINK_FOLLOW)); err != nil {
			return held{}, err
		}
	}
	if t.descriptor == nil {
		return held{target: t}, t.missing
	}
	h, err := r.held(*t.descriptor)
	if err == nil && h.name == "" && (h.info.Nlink > 0 || !h.isWritable()) {
		err = unix.EXDEV
	}
	return h, err
}

func (r *request) rename(oldFolder int, oldAt uint64, newFolder int, newAt uint64, flags int) error {
	from, err := r.oldName(oldFolder, oldAt)
	if err != nil {
		return err
	}
	to, err := r.resolveAt(newFolder, newAt, naming)
	switch {
	case err != nil:
		return err
	case r.isPrivate(to.name):
		return errPass
	case flags&^(unix.RENAME_NOREPLACE|unix.RENAME_EXCHANGE) != 0:
		return unix.EINVAL
	case to.isUnreachable(), !to.exists() && flags&unix.RENAME_EXCHANGE != 0:
		return to.missing
	case to.exists() && flags&unix.RENAME_NOREPLACE != 0:
		return unix.EEXIST
	case r.isLock(from.name) || r.isLock(to.name):
		return r.renameLock(from, to, flags)
	}
	if err := r.requireMove(from, to); err != nil {
		return err
	}
	if index := r.stashWithoutProtected(from, to); index != nil {
		return r.renameByCopy(from, to, func([]byte) ([]byte, error) { return index, nil })
	}
	if err := r.requireNoStandIn(from, to); err != nil {
		return err
	}
	change := undo.Change{Kind: undo.Rename}
	if flags&unix.RENAME_EXCHANGE != 0 {
		if change.Kind = undo.Exchange; r.isApprovedOnly(from.name) || r.isApprovedOnly(to.name) {
			return unix.EINVAL
		}
		if err := r.requireMove(to, from); err != nil {
			return err
		}
	}
	if r.isAnchored(from) || r.isAnchored(to) {
		return unix.EBUSY
	}
	if from.kind() == unix.S_IFREG && from.name != to.name && r.isApprovedOnly(to.name) {
		return r.renameByCopy(from, to, nil)
	}
	if change.Entry, err = r.entry(from.name); err != nil {
		return err
	}
	if change.To, err = r.entry(to.name); err != nil {
		return err
	}
	err = r.commit(change, func() error {
		return unix.Renameat2(change.Entry.Folder, from.base(), change.To.Folder, to.base(), uint(flags))
	})
	if err == nil && change.Kind == undo.Rename {
		r.forget(from.name)
	}
	return err
}

// isAnchored reports whether a folder must keep its name, since it is a mount or leads to one through the scratch home.
func (r *request) isAnchored(t target) bool {
	return t.kind() == unix.S_IFDIR && (t.isMountPoint() || r.isInScratchHome(t.name) && r.Plan.Holds(t.name))
}

// isApprovedOnly reports whether a name is writable for this call alone.
func (r *request) isApprovedOnly(name string) bool {
	return r.bars(rawx.Write, name, policy.EditUnapproved) != ""
}

func (r *request) isEmpty(folder string) bool {
	entries, err := r.list(path.Clean(folder))
	return err == nil && len(entries) == 0
}
