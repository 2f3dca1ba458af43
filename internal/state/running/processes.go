package running

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Process is a program that runs in a session.
type Process struct {
	PID       int      `json:"pid"`
	Arguments []string `json:"arguments"`
}

// Processes returns what runs in the session, by the ids that the machine knows.
func (s Session) Processes() (processes []Process) {
	children := map[int][]int{}
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is valid.
	for _, file := range files {
		stat, _ := os.ReadFile(file) // It may have ended.
		var pid, parent int
		var state string
		// The name in brackets may hold anything.
		id, _, _ := strings.Cut(string(stat), " ")
		if _, err := fmt.Sscan(id+string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &pid, &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	// The server's child is the sandbox's init, which is Remit's too.
	var waiting []int
	for _, first := range children[s.PID] {
		waiting = append(waiting, children[first]...)
	}
	for len(waiting) > 0 {
		pid := waiting[0]
		waiting = append(waiting[1:], children[pid]...)
		if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); len(line) > 0 {
			processes = append(processes, Process{pid, strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")})
		}
	}
	slices.SortFunc(processes, func(a, b Process) int { return a.PID - b.PID })
	return processes
}

// holds reports whether a process has a file open.
func holds(pid int, file os.FileInfo) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // The pattern is valid.
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		open, err := os.Stat(descriptor)
		return err == nil && os.SameFile(open, file)
	})
}
