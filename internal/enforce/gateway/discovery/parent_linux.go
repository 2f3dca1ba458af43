package discovery

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

// parentOf returns -1 if it cannot tell.
func parentOf(pid int) (parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The fields follow the program's name, which is in brackets and may hold anything.
	var state string
	if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err != nil {
		return -1
	}
	return parent
}

// ClientArguments returns the command line of the gateway's parent, or nothing if it cannot tell.
func ClientArguments() []string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", os.Getppid()))
	return strings.Split(string(line), "\x00")
}
