package broker

import (
	"errors"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/undo"
	"example.com/remit/rawx"
)

const (
	tempFile = unix.O_TMPFILE &^ unix.O_DIRECTORY
	// resolveCached is RESOLVE_CACHED, which asks only for speed.
	resolveCached = 0x20
	// pipePatience is how often an open that waits for a pipe's reader tries again.
	pipePatience = 2 * time.Millisecond
)

func capabilitiesOf(flags int) rawx.Capabilities {
	if flags&unix.O_ACCMODE == unix.O_WRONLY {
		return rawx.Write
	}
	return rawx.Read | rawx.Write
}

func isExclusive(flags int) bool { return flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL }

func lookupFor(flags int) lookup {
	if isExclusive(flags) {
		return notFollowing
	}
	return followingUnless(flags, unix.O_NOFOLLOW)
}

func (r *request) openAt(folder int, address uint64, flags int, mode uint32) (int, error) {
	t, err := r.resolveAt(folder, address, lookupFor(flags))
	if err != nil {
		return 0, err
	}
	return r.open(t, flags, mode)
}

// openAt2 has the kernel apply the caller's limits on resolving, to the folder and to the file if it exists.
func (r *request) openAt2() (int, error) {
	how, err := read[unix.OpenHow](r, r.arguments[2])
	if err != nil || r.arguments[3] < unix.SizeofOpenHow || how.Flags&writeFlags == 0 {
		return 0, errPass
	}
	flags := int(how.Flags)
	name, err := r.text(r.arguments[1])
	if err != nil || name == "" {
		return 0, errPass
	}
	if how.Resolve != 0 {
		if name, err = r.resolveWithin(r.integer(0), name, flags, how.Resolve); err != nil {
			return 0, err
		}
	}
	t, err := r.resolve(r.integer(0), name, lookupFor(flags))
	if err != nil {
		return 0, err
	}
	return r.open(t, flags, uint32(how.Mode))
}

func (r *request) resolveWithin(folder int, name string, flags int, limits uint64) (string, error) {
	startName, err := r.pathOf(folder)
	if err != nil {
		return "", errPass
	}
	start, err := r.openInView(startName)
	if err != nil {
		return "", err
	}
	defer closeFile(start)
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: limits&^resolveCached | unix.RESOLVE_NO_MAGICLINKS}
	if limits&(unix.RESOLVE_BENEATH|unix.RESOLVE_IN_ROOT) == 0 {
		// Resolving would start from the broker's root, or reach it.
		if start = r.root; !path.IsAbs(name) {
			name = startName + "/" + name
		}
		how.Resolve = how.Resolve&^unix.RESOLVE_NO_XDEV | unix.RESOLVE_IN_ROOT
	}
	base := ""
	found, err := unix.Openat2(start, name, &how)
	if errors.Is(err, unix.ENOENT) || lookupFor(flags) == notFollowing {
		if err == nil {
			closeFile(found)
		}
		name, base = path.Split(name)
		found, err = unix.Openat2(start, name+".", &how)
	}
	if err != nil {
		return "", err
	}
	defer closeFile(found)
	name, err = r.readLink(unix.AT_FDCWD, ownPath(found))
	return path.Join(name, base), err
}

func (r *request) open(t target, flags int, mode uint32) (int, error) {
	if t.descriptor != nil {
		h, err := r.held(*t.descriptor)
		if err != nil || h.info.Mode&unix.S_IFMT != unix.S_IFREG && h.name == "" {
			return 0, errPass
		}
		// A file that is open already may be opened again in the same way, as /dev/stderr is.
		if h.info.Mode&unix.S_IFMT == unix.S_IFREG && h.isWritable() && capabilitiesOf(h.flags).Contains(capabilitiesOf(flags)) {
			return r.giveOpened(flags)(reopen(h.file, flags))
		}
		t = h.target
	}
	isReadOnly := flags&unix.O_ACCMODE == unix.O_RDONLY && flags&unix.O_TRUNC == 0
	switch {
	case t.name == "", r.isPrivate(t.name), flags&unix.O_PATH != 0:
		return 0, errPass
	case flags&tempFile != 0:
		return r.openUnnamed(t, flags, mode)
	case isExclusive(flags) && r.isLeftAlone(t):
		return r.giveOpened(flags)(unix.Open("/dev/null", unix.O_WRONLY|unix.O_CLOEXEC, 0))
	case t.hasSlash, flags&unix.O_DIRECTORY != 0, t.exists() && (isReadOnly || isExclusive(flags) || t.kind() == unix.S_IFLNK):
		return 0, errPass
	case t.exists() && t.kind() == unix.S_IFDIR:
		return 0, unix.EISDIR
	case errors.Is(t.missing, unix.ENOENT) && flags&unix.O_CREAT == 0, t.isUnreachable():
		return 0, t.missing
	}
	if err := r.requireWholeCheckout(t.name); err != nil {
		return 0, err
	}
	if r.isLock(t.name) {
		return r.openLock(t, flags, mode)
	}
	ground := r.bars(capabilitiesOf(flags), t.name, policy.Edit)
	switch {
	case ground == "":
	case r.isPointer(t.name) && flags&unix.O_TRUNC != 0 && r.isGit():
		return r.openWatched(t.name, flags, nil)
	case t.exists() && flags&(unix.O_ACCMODE|unix.O_TRUNC) == unix.O_RDWR && r.isOnlyProtected(t.name, ground):
		return r.openForUpdate(t, flags)
	case !t.exists() && (r.bars(capabilitiesOf(flags), t.name, policy.Create) == "" || r.isSampleHook(t.name) || r.isInClone(t.name) && r.mayCheckOut(t.name) || r.mayDraft(t.name, ground, flags, mode)):
		flags |= unix.O_EXCL
		r.spareSecret(t.name)
	case !t.exists() && r.mayCheckOut(t.name):
		r.spareSecret(t.name)
		return r.openCheckedOut(t.name, flags, mode)
	default:
		if file := r.draftedFile(t.name, ground, flags, mode); file != "" && !t.exists() {
			if err := r.report(policy.Access(rawx.Write, r.file(file))); err != nil || !r.mayDraft(t.name, ground, flags, mode) {
				return 0, unix.EACCES
			}
		} else if err := r.refuse(t, capabilitiesOf(flags)); err != nil {
			return 0, err
		}
	}
	return r.openPermitted(t.name, flags, mode)
}

// isUnreachable is true where the path is at fault, and no rule.
func (t target) isUnreachable() bool {
	return !t.exists() && !errors.Is(t.missing, unix.ENOENT) && !errors.Is(t.missing, unix.EACCES)
}

func (r *request) openPermitted(name string, flags int, mode uint32) (int, error) {
	for {
		n, err := r.node(name)
		switch {
		case err == nil && isExclusive(flags):
			return 0, unix.EEXIST
		case err == nil:
			return r.openExisting(n, flags)
		case !errors.Is(err, unix.ENOENT) || n.Name == "" || flags&unix.O_CREAT == 0:
			return 0, err
		}
		// Another process may make the file first, which is then opened like any that exists.
		if file, err := r.create(n.Entry, flags, mode); !errors.Is(err, unix.EEXIST) {
			return r.giveOpened(flags)(file, err)
		}
	}
}

func (r *request) create(entry undo.Entry, flags int, mode uint32) (file int, err error) {
	if err := r.adoptUmask(); err != nil {
		return -1, err
	}
	err = r.commit(undo.Change{Kind: undo.Create, Entry: entry}, func() error {
		file, err = unix.Openat(entry.Folder, path.Base(entry.Name), flags|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
		return err
	})
	return file, err
}

func (r *request) openExisting(n node, flags int) (int, error) {
	switch n.kind() {
	case unix.S_IFREG:
	case unix.S_IFIFO:
		return r.openPipe(n, flags)
	case unix.S_IFDIR:
		return 0, unix.EISDIR
	case unix.S_IFLNK:
		return 0, unix.ELOOP
	case unix.S_IFSOCK:
		return 0, unix.ENXIO
	default:
		// The sandbox has devices of its own, and no others.
		return 0, unix.EACCES
	}
	err := r.requireOtherNames(n)
	file := -1
	if err == nil {
		err = r.commit(undo.Change{Kind: undo.Write, Entry: n.Entry}, func() error {
			file, err = reopen(n.file, flags)
			return err
		})
	}
	return r.giveOpened(flags)(file, err)
}

// reopen opens the very file that a descriptor is on. It waits neither for a pipe's reader nor for a lease.
func reopen(file, flags int) (int, error) {
	again, err := unix.Open(ownPath(file), flags&^(unix.O_CREAT|unix.O_EXCL|unix.O_NOFOLLOW)|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	if _, err := unix.FcntlInt(uintptr(again), unix.F_SETFL, flags); err != nil {
		closeFile(again)
		return -1, err
	}
	return again, nil
}

// giveOpened returns a function that passes the result of an open on to the caller.
func (r *request) giveOpened(flags int) func(file int, err error) (int, error) {
	return func(file int, err error) (int, error) {
		if err != nil {
			return 0, err
		}
		return r.listener.give(r.id, file, anyNumber, flags)
	}
}

// openPipe waits for a reader as the kernel would, while the broker goes on serving.
func (r *request) openPipe(n node, flags int) (int, error) {
	file, err := reopen(n.file, flags)
	if !errors.Is(err, unix.ENXIO) || flags&unix.O_NONBLOCK != 0 {
		return r.giveOpened(flags)(file, err)
	}
	return r.later([]int{n.file}, func(waiting *request, pipe []int) (int, error) {
		for errors.Is(err, unix.ENXIO) && waiting.listener.isWaiting(waiting.id) {
			time.Sleep(pipePatience)
			file, err = reopen(pipe[0], flags)
		}
		return waiting.giveOpened(flags)(file, err)
	})
}

// openUnnamed makes a file with no name in a folder. It is judged again if it is given one.
func (r *request) openUnnamed(folder target, flags int, mode uint32) (int, error) {
	name := path.Join(folder.name, policy.AnyName)
	if !folder.exists() || r.bars(capabilitiesOf(flags), name, policy.Edit) != "" {
		return 0, errPass
	}
	entry, err := r.entry(name)
	if err == nil {
		err = r.adoptUmask()
	}
	if err != nil {
		return 0, err
	}
	return r.giveOpened(flags)(unix.Openat(entry.Folder, ".", flags|unix.O_CLOEXEC, mode))
}

func (r *request) truncate(address uint64, length int64) error {
	return r.change(r.byPath(here, address, 0), undo.Write, nil, func(file string) error { return unix.Truncate(file, length) })
}
