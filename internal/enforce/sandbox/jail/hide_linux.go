package jail

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
)

// hide adds masks to a mount namespace that is in use.
func hide(namespace *os.File, masks []plan.Mount, r *readers) error {
	if err := enter(namespace); err != nil {
		return err
	}
	unix.Umask(0)
	b := &builder{plan: &plan.Plan{Mounts: []plan.Mount{{Path: "/"}}}, standIns: map[string]string{}}
	defer b.closeAbove(0)
	var err error
	if b.root, err = b.source("/"); err != nil {
		return err
	}
	// Older kernels copy only a mount that is attached. Landlock keeps these files unread meanwhile.
	props, err := b.newFileSystem("tmpfs", 0)
	if err == nil {
		err = b.attach(props, backstage)
	}
	if err != nil {
		return err
	}
	defer unix.Unmount(backstage, unix.MNT_DETACH) //nolint:errcheck // It holds nothing but masks.
	for _, mask := range masks {
		var info unix.Statx_t
		err := unix.Statx(unix.AT_FDCWD, mask.Path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_MTIME, &info)
		// A stand-in for a file that has changed goes on top of the old one.
		isStale := mask.Kind == plan.StandIn && mask.Modified != time.Unix(info.Mtime.Sec, int64(info.Mtime.Nsec)).UnixNano()
		if err == nil && (info.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0 || isStale) {
			err = b.mount(mask, "")
		}
		// The programs here have the same user, so what this thread cannot reach, they cannot.
		if b.closeAbove(b.root); err != nil && !isGone(mask, err) && !errors.Is(err, unix.EACCES) {
			return fmt.Errorf("hiding %s: %w", mask.Path, err)
		}
	}
	r.watch(b)
	return nil
}
