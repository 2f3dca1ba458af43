package binding

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// IdentityOf returns what stays the same when a folder is renamed, or "". An inode's number alone is soon used again.
func IdentityOf(folder string) string {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, folder, 0, unix.STATX_INO|unix.STATX_BTIME, &info) != nil || info.Mask&unix.STATX_BTIME == 0 || info.Btime.Sec == 0 {
		return ""
	}
	return fmt.Sprintf("%d@%d.%09d", info.Ino, info.Btime.Sec, info.Btime.Nsec)
}
