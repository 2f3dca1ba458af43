package sandbox

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// lineage is a process, and then its ancestors.
type lineage []process

type process struct {
	id int
	// innerID and innerSession are as its own PID namespace counts.
	innerID, innerSession int
}

// lineageOf reads a lineage, which ends below the process root or else at the first of all.
func lineageOf(id, root int) (l lineage, err error) {
	const longest = 1000
	for len(l) == 0 || id != root && id > 1 && len(l) < longest {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
		if err != nil {
			return nil, fmt.Errorf("the process that started it has ended: %w", err)
		}
		l = append(l, process{id, lastNumber(string(status), "NSpid"), lastNumber(string(status), "NSsid")})
		id = lastNumber(string(status), "PPid")
	}
	return l, nil
}

// lastNumber reads a field of proc_pid_status(5). A process cannot forge one with its name, in which a line break is escaped.
func lastNumber(status, field string) int {
	_, rest, _ := strings.Cut(status, "\n"+field+":")
	line, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.Atoi(line[strings.LastIndexByte(line, '\t')+1:])
	return number
}

// arguments returns the command line that the process shows.
func (p process) arguments() []string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.id)) // One that has ended shows none.
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
}
