package sandbox

import (
	"io"
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// A file that is not granted is absent in the sandbox, and a trap on each read would be too slow.
// So what a failed call has printed is the best sign of a read that it missed.
var (
	complaints = text.LazyRegexp(`(?i).*(no such file|not found|cannot find|can't open|does not exist|permission denied|ENOENT|EACCES).*`)
	// A path is taken whole, since the end of src/var/log would name another file.
	pathsInText = text.LazyRegexp("[^\\s'\"`‘’:,;=<>()\\[\\]]*/[^\\s'\"`‘’:,;<>()\\[\\]]+")
)

// mostMissedReads bounds the notes on them.
const mostMissedReads = 3

// tellOfMissedReads names the files that the end of a call's output complains of, and that are there but not granted.
func (c *runningCall) tellOfMissedReads(output []byte, stderr io.Writer) {
	var told []string
	for _, name := range complainedOf(output) {
		need, isMissed := c.missedRead(name)
		if !isMissed || slices.Contains(told, need.Resource.Name) || len(told) == mostMissedReads {
			continue
		}
		told = append(told, need.Resource.Name)
		request := c.request
		request.Tool, request.Input, request.Needs = "read", analysis.Input{FilePath: need.Resource.Name}, []policy.Need{need}
		request.IsAfterTheFact = true
		if ruling, err := c.session.governor.Enforce(request); err == nil && ruling.Verdict != policy.Allow {
			_, _ = io.WriteString(stderr, "remit: "+ruling.Explain()+"\n")
		}
	}
}

// complainedOf returns the paths in programs' complaints. A refusal of Remit's own has already said what would permit it.
func complainedOf(output []byte) (names []string) {
	for _, line := range complaints().FindAllString(string(output), -1) {
		if !strings.Contains(line, "Permission denied: agent:") {
			names = append(names, pathsInText().FindAllString(line, -1)...)
		}
	}
	return names
}

func (c *runningCall) missedRead(name string) (need policy.AccessNeed, isMissed bool) {
	file, err := new(fspath.Resolver).Resolve(c.call.Dir, name)
	if err != nil || fspath.Within("/proc", file.Name) || fspath.Within("/dev", file.Name) || file.Name == "/" {
		return need, false
	}
	info, err := os.Stat(file.Name)
	// What no grant could open is not spoken of, since that would show which secrets exist.
	if err != nil || c.files.Bars(rawx.Read, file, policy.Edit) != policy.MissingGrant {
		return need, false
	}
	need = policy.Access(rawx.Read, file)
	if need.Note = "it exists, but the sandbox does not show it to the call " + c.loggedAs; info.IsDir() {
		need.Tree = &policy.Tree{}
	}
	return need, true
}
