package broker

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/state/undo"
)

// maxLinks is the kernel's own limit on the links followed in one path.
const maxLinks = 40

// target is the name that a system call means.
type target struct {
	// name is absolute, and has no link before its last part.
	name string
	// seen is what the caller finds there, and missing why it finds nothing.
	seen    unix.Statx_t
	missing error
	// hasSlash is set if the path ended in one.
	hasSlash bool
	// descriptor is set, and nothing else, if the path leads to one of the caller's, as /dev/stdout does.
	descriptor *int
}

func (t target) exists() bool { return t.missing == nil }

func (t target) kind() uint32 { return uint32(t.seen.Mode) & unix.S_IFMT }

// base is the last part as the caller wrote it, for the kernel to object to a slash after a file.
func (t target) base() string {
	if t.hasSlash {
		return path.Base(t.name) + "/"
	}
	return path.Base(t.name)
}

// isMountPoint is true of a grant's top, which must keep its name for as long as it is mounted.
func (t target) isMountPoint() bool { return t.seen.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 }

// lookup says how the last part of a path is taken.
type lookup uint8

const (
	following lookup = iota
	notFollowing
	// naming is for a call that makes, moves or removes a name. It never follows, and has no use for "." or "..".
	naming
)

func followingUnless(flags int, noFollow int) lookup {
	if flags&noFollow != 0 {
		return notFollowing
	}
	return following
}

// resolveAt resolves the path at an address of the caller's, from one of its folders.
func (r *request) resolveAt(folder int, address uint64, how lookup) (target, error) {
	name, err := r.text(address)
	if err != nil {
		return target{}, err
	}
	return r.resolve(folder, name, how)
}

// resolve follows a path as the kernel would for the caller, within the caller's root. Past a folder that is absent or
// closed it goes on by the words alone, so that a refusal has a name.
func (r *request) resolve(folder int, name string, how lookup) (t target, err error) {
	trimmed := strings.TrimRight(name, "/")
	if last := path.Base(trimmed); name == "" || how == naming && (last == "." || last == "..") {
		return t, errPass
	}
	if t.hasSlash = trimmed != name; t.hasSlash && how != naming {
		how = following
	}
	start := "/"
	if name[0] != '/' {
		if start, err = r.pathOf(folder); err != nil || !path.IsAbs(start) {
			return t, errPass
		}
	}
	// Most paths hold no link, which one system call shows.
	if !strings.Contains(name, "..") {
		t.name = path.Join(start, name)
		if link := r.look(&t); !errors.Is(t.missing, unix.ELOOP) && (link == "" || how != following) {
			return t, nil
		}
	}
	return r.walk(t, start, trimmed, how)
}

func (r *request) walk(t target, start, name string, how lookup) (target, error) {
	t.name = start
	r.look(&t)
	parts := strings.Split(name, "/")
	for links := 0; len(parts) > 0; {
		part := parts[0]
		parts = parts[1:]
		if part == "" {
			continue
		}
		if t.exists() && t.kind() != unix.S_IFDIR || !t.exists() && part == ".." {
			return t, cmp.Or[error](t.missing, unix.ENOTDIR)
		}
		t.name = path.Join(t.name, part)
		link := ""
		if (t.name == "/proc/self" || t.name == "/proc/thread-self") && len(parts) > 0 {
			// These would name the broker.
			var err error
			if link, parts, err = r.ownLink(parts); err != nil {
				return t, err
			}
			if number, err := strconv.Atoi(link); err == nil && len(parts) == 0 && how == following {
				return target{descriptor: &number}, nil
			} else if err == nil {
				link, _ = r.pathOf(number)
			}
			if !path.IsAbs(link) || len(parts) == 0 && how != following {
				return t, errPass
			}
		} else if link = r.look(&t); link == "" || len(parts) == 0 && how != following {
			continue
		}
		if links++; links > maxLinks {
			return t, unix.ELOOP
		}
		if t.name = path.Dir(t.name); path.IsAbs(link) {
			t.name = "/"
		}
		r.look(&t)
		parts = slices.Concat(strings.Split(link, "/"), parts)
	}
	return t, nil
}

// ownLink reads the start of a path below /proc/self: a folder, or the number of a descriptor.
func (r *request) ownLink(parts []string) (link string, rest []string, err error) {
	switch {
	case parts[0] == "root":
		return "/", parts[1:], nil
	case parts[0] == "cwd":
		link, err = r.pathOf(unix.AT_FDCWD)
		return link, parts[1:], err
	case parts[0] == "fd" && len(parts) > 1 && !strings.HasPrefix(parts[1], "-"):
		return parts[1], parts[2:], nil
	default:
		return "", nil, errPass
	}
}

// look notes what the caller finds at a target's name, and returns the text of a link there.
func (r *request) look(t *target) (link string) {
	t.seen = unix.Statx_t{}
	file, err := r.openInView(t.name)
	if t.missing = err; err != nil {
		return ""
	}
	defer closeFile(file)
	t.missing = unix.Statx(file, "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, unix.STATX_BASIC_STATS, &t.seen)
	if t.exists() && t.kind() == unix.S_IFLNK {
		link, t.missing = r.readLink(file, "")
	}
	return link
}

func (b *Broker) openInView(name string) (int, error) {
	return unix.Openat2(b.root, name, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS,
	})
}

// isPrivate reports whether a name is the sandbox's own, and no name of the machine's. The kernel answers for those.
func (b *Broker) isPrivate(name string) bool {
	return fspath.Within("/dev", name) || fspath.Within("/proc", name) || fspath.Within("/sys", name) ||
		b.Plan.Enclosing(name).Kind == plan.PrivateTemp
}

// entry opens the real folder of a name. With no link on the way, it is the folder that the name was judged in.
func (r *request) entry(name string) (undo.Entry, error) {
	name = r.realName(name)
	folder, err := unix.Openat2(unix.AT_FDCWD, path.Dir(name), &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	if err != nil {
		return undo.Entry{}, err
	}
	r.opened = append(r.opened, folder)
	return undo.Entry{Folder: folder, Name: name}, nil
}

// node is a real file, held so that no other can take its place.
type node struct {
	undo.Entry
	file int
	info unix.Stat_t
}

func (n node) kind() uint32 { return n.info.Mode & unix.S_IFMT }

// node opens the real file at a name. The entry is set even if the file is absent.
func (r *request) node(name string) (n node, err error) {
	if n.Entry, err = r.entry(name); err != nil {
		return n, err
	}
	if n.file, err = unix.Openat(n.Folder, path.Base(name), unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err != nil {
		return n, err
	}
	r.opened = append(r.opened, n.file)
	return n, unix.Fstat(n.file, &n.info)
}

// held is a descriptor of the caller's.
type held struct {
	file, flags int
	info        unix.Stat_t
	// target has no name unless that leads to the same file.
	target
}

func (h held) isWritable() bool { return h.flags&unix.O_ACCMODE != unix.O_RDONLY }

func (r *request) held(number int) (h held, err error) {
	if h.file, err = r.descriptor(number); err != nil {
		return h, errPass
	}
	r.opened = append(r.opened, h.file)
	if h.flags, err = unix.FcntlInt(uintptr(h.file), unix.F_GETFL, 0); err != nil {
		return h, err
	}
	if err = unix.Fstat(h.file, &h.info); err != nil {
		return h, err
	}
	if h.name, _ = r.readLink(unix.AT_FDCWD, ownPath(h.file)); path.IsAbs(h.name) {
		r.look(&h.target)
	}
	if !h.exists() || h.seen.Ino != h.info.Ino || unix.Mkdev(h.seen.Dev_major, h.seen.Dev_minor) != h.info.Dev {
		h.target = target{missing: unix.ENOENT}
	}
	return h, nil
}
