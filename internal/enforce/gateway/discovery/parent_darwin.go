package discovery

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// parentOf returns -1 if it cannot tell.
func parentOf(pid int) int {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return -1
	}
	return int(process.Eproc.Ppid)
}

// ClientArguments returns the command line of the gateway's parent, among other words, or nothing if it cannot tell.
func ClientArguments() []string {
	line, _ := unix.SysctlRaw("kern.procargs2", os.Getppid())
	return strings.Split(string(line), "\x00")
}
