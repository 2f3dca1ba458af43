package binding

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// IdentityOf returns what stays the same when a folder is renamed, or "". An inode's number alone is soon used again.
func IdentityOf(folder string) string {
	var info unix.Stat_t
	if unix.Stat(folder, &info) != nil || info.Btim.Sec <= 0 {
		return ""
	}
	return fmt.Sprintf("%d@%d.%09d", info.Ino, info.Btim.Sec, info.Btim.Nsec)
}
