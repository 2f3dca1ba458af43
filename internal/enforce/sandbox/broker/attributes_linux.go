package broker

import (
	"path"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/undo"
	"example.com/remit/rawx"
)

// largestAttribute is the kernel's limit on an extended attribute's value.
const largestAttribute = 64 << 10

// subject is the existing file that a system call acts on, or why the broker does not answer it.
type subject struct {
	target
	// isOpen is set if the caller has it open for writing, as it may have a stream from outside.
	isOpen bool
	err    error
}

func (r *request) byDescriptor() subject { return r.byNumber(r.integer(0)) }

func (r *request) byNumber(number int) subject {
	h, err := r.held(number)
	if h.name == "" {
		err = errPass
	}
	return subject{h.target, h.isWritable(), err}
}

func (r *request) byPath(folder int, address uint64, flags int) subject {
	name, err := r.text(address)
	switch {
	case err != nil, flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0:
		return subject{err: errPass}
	case name == "" && flags&unix.AT_EMPTY_PATH != 0 && folder != here:
		return r.byNumber(folder)
	case name == "" && flags&unix.AT_EMPTY_PATH != 0:
		name = "."
	}
	t, err := r.resolve(folder, name, followingUnless(flags, unix.AT_SYMLINK_NOFOLLOW))
	if err == nil && t.descriptor != nil {
		return r.byNumber(*t.descriptor)
	}
	if err == nil && (!t.exists() || t.hasSlash && t.kind() != unix.S_IFDIR) {
		err = errPass
	}
	return subject{target: t, err: err}
}

// change has perform change a file, which it gets as a path that leads to no other.
// A barred change that would leave the file as it is succeeds without being made.
func (r *request) change(s subject, kind undo.Kind, isNeedless func(unix.Statx_t) bool, perform func(file string) error) error {
	if s.err != nil {
		return s.err
	}
	if r.isPrivate(s.name) {
		return errPass
	}
	isBarred := r.bars(rawx.Write, s.name, policy.Edit) != "" && (kind == undo.Write || !r.isOwnWork(s.name))
	switch {
	case isBarred && s.isOpen:
		return errPass
	case isBarred && isNeedless != nil && isNeedless(s.seen):
		return nil
	case isBarred:
		if err := r.refuse(s.target, rawx.Write); err != nil {
			return err
		}
	case r.isLock(s.name) && !r.ownsLock(s.name):
		return r.reportFinal(s.name, foreignLock)
	}
	return r.changePermitted(s.name, kind, perform)
}

func (r *request) changePermitted(name string, kind undo.Kind, perform func(file string) error) error {
	n, err := r.node(name)
	if err == nil {
		err = r.requireOtherNames(n)
	}
	if err != nil {
		return err
	}
	return r.commit(undo.Change{Kind: kind, Entry: n.Entry}, func() error { return perform(ownPath(n.file)) })
}

func (r *request) setMode(s subject, mode uint32) error {
	differs := func(seen unix.Statx_t) uint32 { return (uint32(seen.Mode) ^ mode) &^ unix.S_IFMT & 0xffff }
	perform := func(file string) error { return unix.Chmod(file, mode) }
	switch {
	case s.err == nil && s.kind() == unix.S_IFLNK:
		return unix.EOPNOTSUPP
	// Git flips this bit of its config to learn whether the file system keeps it.
	case s.err == nil && differs(s.seen) == unix.S_IXUSR && !r.isPrivate(s.name) && r.isConfig(s.name):
		return r.changePermitted(s.name, undo.SetAttributes, perform)
	default:
		return r.change(s, undo.SetAttributes, func(seen unix.Statx_t) bool { return differs(seen) == 0 }, perform)
	}
}

func (r *request) setOwner(s subject, user, group int) error {
	isSame := func(seen unix.Statx_t) bool {
		return (user == -1 || user == int(seen.Uid)) && (group == -1 || group == int(seen.Gid))
	}
	return r.change(s, undo.SetAttributes, isSame, func(file string) error { return unix.Chown(file, user, group) })
}

func fromTimespec(t unix.Timespec) unix.Timespec { return t }

// setTimes takes a pair of times in one of the kernel's formats, or none for the present.
func setTimes[Time any](r *request, s subject, address uint64, convert func(Time) unix.Timespec) error {
	var times []unix.Timespec
	if address != 0 {
		pair, err := read[[2]Time](r, address)
		if err != nil {
			return err
		}
		times = []unix.Timespec{convert(pair[0]), convert(pair[1])}
	}
	return r.change(s, undo.SetAttributes, nil, func(file string) error { return unix.UtimesNanoAt(here, file, times, 0) })
}

func (r *request) setAttribute(s subject) error {
	name, nameErr := r.text(r.arguments[1])
	value, err := r.bytes(r.arguments[2], r.arguments[3], largestAttribute)
	if nameErr != nil || err != nil {
		return errPass
	}
	return r.change(s, undo.SetAttributes, nil, func(file string) error { return unix.Setxattr(file, name, value, r.integer(4)) })
}

func (r *request) removeAttribute(s subject) error {
	name, err := r.text(r.arguments[1])
	if err != nil {
		return errPass
	}
	return r.change(s, undo.SetAttributes, nil, func(file string) error { return unix.Removexattr(file, name) })
}

// access answers as a write would be answered. Of a folder it asks whether a file can be added.
func (r *request) access(s subject, mode uint32) error {
	if s.err != nil || r.isPrivate(s.name) {
		return errPass
	}
	// A tool asks this of the home before it makes its cache there.
	if enclosing := r.Plan.Enclosing(s.name); enclosing.Kind == plan.ScratchHome && enclosing.Path == s.name {
		return nil
	}
	name, capabilities := s.name, rawx.Write
	if s.kind() == unix.S_IFDIR {
		name = path.Join(name, policy.AnyName)
	} else if mode&unix.R_OK != 0 {
		capabilities |= rawx.Read
	}
	if r.bars(capabilities, name, policy.Edit) != "" {
		return unix.EACCES
	}
	n, err := r.node(s.name)
	if err != nil {
		return err
	}
	return mayAccess(ownPath(n.file), mode)
}

// mayAccess is access(2) for the broker's thread. The plain call would give root its capabilities back for the test.
func mayAccess(name string, mode uint32) error {
	return unix.Faccessat2(here, name, mode, unix.AT_EACCESS)
}
