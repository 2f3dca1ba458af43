package broker

import (
	"golang.org/x/sys/unix"
)

// Trap is a system call that a filter must hand to the broker: always, or if one of its arguments has any of some bits or lies in a range.
type Trap struct {
	Number      uint32
	Argument    int
	AnyBit      uint32
	First, Last uint32
}

// Traps returns the system calls that the broker answers.
func Traps() (traps []Trap) {
	for _, call := range systemCalls() {
		traps = append(traps, call.Trap)
	}
	return traps
}

type systemCall struct {
	Trap
	// lock is exclusive for a call that can bring a whole folder under another name, which would overtake a judgement made meanwhile.
	lock    int
	perform func(*request) (int, error)
}

const (
	writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	here       = unix.AT_FDCWD
)

// arguments are a system call's, as the kernel passes them.
type arguments = [6]uint64

func changing(number uint32, perform func(*request, arguments) error) systemCall {
	return systemCall{Trap{Number: number}, unix.LOCK_SH, func(r *request) (int, error) { return 0, perform(r, r.arguments) }}
}

func moving(number uint32, perform func(*request, arguments) error) systemCall {
	call := changing(number, perform)
	call.lock = unix.LOCK_EX
	return call
}

// asking is access(2) and its kin. On a read-only mount they would say that no file can be written.
func asking(number uint32, modeAt int, perform func(*request, arguments) error) systemCall {
	return systemCall{Trap{Number: number, Argument: modeAt, AnyBit: unix.W_OK}, 0, changing(number, perform).perform}
}

func writing(number uint32) systemCall {
	return systemCall{Trap{Number: number, First: firstWatched, Last: lastWatched}, unix.LOCK_EX, (*request).writeWatched}
}

func systemCalls() []systemCall {
	return append([]systemCall{
		// The filter tests them in this order, so the commonest come first.
		writing(unix.SYS_WRITE),
		{Trap{Number: unix.SYS_OPENAT, Argument: 2, AnyBit: writeFlags}, unix.LOCK_SH, func(r *request) (int, error) {
			return r.openAt(r.integer(0), r.arguments[1], r.integer(2), uint32(r.arguments[3]))
		}},
		writing(unix.SYS_WRITEV), writing(unix.SYS_PWRITE64), writing(unix.SYS_FTRUNCATE),
		{Trap{Number: unix.SYS_OPENAT2}, unix.LOCK_SH, (*request).openAt2},
		changing(unix.SYS_TRUNCATE, func(r *request, a arguments) error { return r.truncate(a[0], int64(a[1])) }),

		changing(unix.SYS_MKDIRAT, func(r *request, a arguments) error { return r.makeFolder(r.integer(0), a[1], uint32(a[2])) }),
		changing(unix.SYS_MKNODAT, func(r *request, a arguments) error { return r.makeNode(r.integer(0), a[1], uint32(a[2])) }),
		changing(unix.SYS_SYMLINKAT, func(r *request, a arguments) error { return r.makeSymlink(a[0], r.integer(1), a[2]) }),
		changing(unix.SYS_UNLINKAT, func(r *request, a arguments) error { return r.remove(r.integer(0), a[1], r.integer(2)) }),
		moving(unix.SYS_LINKAT, func(r *request, a arguments) error {
			return r.link(r.integer(0), a[1], r.integer(2), a[3], r.integer(4))
		}),
		moving(unix.SYS_RENAMEAT, func(r *request, a arguments) error { return r.rename(r.integer(0), a[1], r.integer(2), a[3], 0) }),
		moving(unix.SYS_RENAMEAT2, func(r *request, a arguments) error {
			return r.rename(r.integer(0), a[1], r.integer(2), a[3], r.integer(4))
		}),

		changing(unix.SYS_FCHMOD, func(r *request, a arguments) error { return r.setMode(r.byDescriptor(), uint32(a[1])) }),
		changing(unix.SYS_FCHMODAT, func(r *request, a arguments) error { return r.setMode(r.byPath(r.integer(0), a[1], 0), uint32(a[2])) }),
		changing(unix.SYS_FCHMODAT2, func(r *request, a arguments) error {
			return r.setMode(r.byPath(r.integer(0), a[1], r.integer(3)), uint32(a[2]))
		}),
		changing(unix.SYS_FCHOWN, func(r *request, _ arguments) error { return r.setOwner(r.byDescriptor(), r.integer(1), r.integer(2)) }),
		changing(unix.SYS_FCHOWNAT, func(r *request, a arguments) error {
			return r.setOwner(r.byPath(r.integer(0), a[1], r.integer(4)), r.integer(2), r.integer(3))
		}),
		changing(unix.SYS_UTIMENSAT, func(r *request, a arguments) error {
			if a[1] == 0 {
				return setTimes(r, r.byDescriptor(), a[2], fromTimespec)
			}
			return setTimes(r, r.byPath(r.integer(0), a[1], r.integer(3)), a[2], fromTimespec)
		}),
		changing(unix.SYS_SETXATTR, func(r *request, a arguments) error { return r.setAttribute(r.byPath(here, a[0], 0)) }),
		changing(unix.SYS_LSETXATTR, func(r *request, a arguments) error {
			return r.setAttribute(r.byPath(here, a[0], unix.AT_SYMLINK_NOFOLLOW))
		}),
		changing(unix.SYS_FSETXATTR, func(r *request, _ arguments) error { return r.setAttribute(r.byDescriptor()) }),
		changing(unix.SYS_REMOVEXATTR, func(r *request, a arguments) error { return r.removeAttribute(r.byPath(here, a[0], 0)) }),
		changing(unix.SYS_LREMOVEXATTR, func(r *request, a arguments) error {
			return r.removeAttribute(r.byPath(here, a[0], unix.AT_SYMLINK_NOFOLLOW))
		}),
		changing(unix.SYS_FREMOVEXATTR, func(r *request, _ arguments) error { return r.removeAttribute(r.byDescriptor()) }),
		asking(unix.SYS_FACCESSAT, 2, func(r *request, a arguments) error { return r.access(r.byPath(r.integer(0), a[1], 0), uint32(a[2])) }),
		asking(unix.SYS_FACCESSAT2, 2, func(r *request, a arguments) error {
			return r.access(r.byPath(r.integer(0), a[1], r.integer(3)&^unix.AT_EACCESS), uint32(a[2]))
		}),

		{Trap{Number: unix.SYS_BIND}, unix.LOCK_EX, (*request).bind},
		{Trap{Number: unix.SYS_CONNECT}, 0, (*request).connect},
		{Trap{Number: unix.SYS_LISTEN}, 0, (*request).listen},
	}, olderSystemCalls()...)
}
