package broker

import "golang.org/x/sys/unix"

// olderSystemCalls are the forms without a folder, which newer architectures lack.
func olderSystemCalls() []systemCall {
	return []systemCall{
		{Trap{Number: unix.SYS_OPEN, Argument: 1, AnyBit: writeFlags}, unix.LOCK_SH, func(r *request) (int, error) {
			return r.openAt(here, r.arguments[0], r.integer(1), uint32(r.arguments[2]))
		}},
		{Trap{Number: unix.SYS_CREAT}, unix.LOCK_SH, func(r *request) (int, error) {
			return r.openAt(here, r.arguments[0], unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC, uint32(r.arguments[1]))
		}},
		changing(unix.SYS_MKDIR, func(r *request, a arguments) error { return r.makeFolder(here, a[0], uint32(a[1])) }),
		changing(unix.SYS_MKNOD, func(r *request, a arguments) error { return r.makeNode(here, a[0], uint32(a[1])) }),
		changing(unix.SYS_SYMLINK, func(r *request, a arguments) error { return r.makeSymlink(a[0], here, a[1]) }),
		changing(unix.SYS_UNLINK, func(r *request, a arguments) error { return r.remove(here, a[0], 0) }),
		changing(unix.SYS_RMDIR, func(r *request, a arguments) error { return r.remove(here, a[0], unix.AT_REMOVEDIR) }),
		moving(unix.SYS_LINK, func(r *request, a arguments) error { return r.link(here, a[0], here, a[1], 0) }),
		moving(unix.SYS_RENAME, func(r *request, a arguments) error { return r.rename(here, a[0], here, a[1], 0) }),
		changing(unix.SYS_CHMOD, func(r *request, a arguments) error { return r.setMode(r.byPath(here, a[0], 0), uint32(a[1])) }),
		changing(unix.SYS_CHOWN, func(r *request, a arguments) error {
			return r.setOwner(r.byPath(here, a[0], 0), r.integer(1), r.integer(2))
		}),
		changing(unix.SYS_LCHOWN, func(r *request, a arguments) error {
			return r.setOwner(r.byPath(here, a[0], unix.AT_SYMLINK_NOFOLLOW), r.integer(1), r.integer(2))
		}),
		changing(unix.SYS_UTIME, func(r *request, a arguments) error { return setTimes(r, r.byPath(here, a[0], 0), a[1], fromSeconds) }),
		changing(unix.SYS_UTIMES, func(r *request, a arguments) error { return setTimes(r, r.byPath(here, a[0], 0), a[1], fromTimeval) }),
		changing(unix.SYS_FUTIMESAT, func(r *request, a arguments) error {
			if a[1] == 0 {
				return setTimes(r, r.byDescriptor(), a[2], fromTimeval)
			}
			return setTimes(r, r.byPath(r.integer(0), a[1], 0), a[2], fromTimeval)
		}),
		asking(unix.SYS_ACCESS, 1, func(r *request, a arguments) error { return r.access(r.byPath(here, a[0], 0), uint32(a[1])) }),
	}
}

func fromSeconds(seconds int64) unix.Timespec { return unix.Timespec{Sec: seconds} }

func fromTimeval(t unix.Timeval) unix.Timespec { return unix.Timespec{Sec: t.Sec, Nsec: t.Usec * 1000} }
