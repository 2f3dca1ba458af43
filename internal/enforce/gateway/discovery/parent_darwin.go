package discovery

import "golang.org/x/sys/unix"

// parentOf returns -1 if it cannot tell.
func parentOf(pid int) int {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return -1
	}
	return int(process.Eproc.Ppid)
}
