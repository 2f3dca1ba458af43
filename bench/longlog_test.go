package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/server/console"
	"example.com/remit/internal/state/audit"
)

const workingPolicy = `
agents:
  dev:
    toolgroups: [read-only, write, execute]
    executables: [cat, git, go, grep, head]
    grants: [{id: project, paths: {allow: [./**]}, allowed: [read, write, action]}]
    never: {paths: [./**/.env]}
`

const kindsOfCall = 5

// nthCall names a new file in most calls, so that what remembers them all would show it.
func nthCall(n int, project string) governor.Request {
	file := fmt.Sprintf("src/p%d/f%d.go", n%997, n)
	call := []analysis.Call{
		{Tool: "Read", Input: analysis.Input{FilePath: file}},
		{Tool: "Edit", Input: analysis.Input{FilePath: file}},
		{Tool: "Bash", Input: analysis.Input{Command: "git status --short"}},
		{Tool: "Bash", Input: analysis.Input{Command: "cat " + file + " | head -40"}},
		{Tool: "Bash", Input: analysis.Input{Command: "go test ./... && grep -rn TODO ."}},
	}[n%kindsOfCall]
	if n%100 == 0 {
		call.Input.FilePath = "/opt/" + file
	}
	call.Dir = project
	return governor.Request{Getenv: os.Getenv, Point: audit.Hook, Agent: "dev", Calls: []analysis.Call{call}}
}

// BenchmarkLongLog runs each reader of the log on a tenth of a million lines, and on a million.
func BenchmarkLongLog(b *testing.B) {
	m := newMachine(b, map[string]string{"remit.yaml": workingPolicy})
	g := m.synced()
	check(b, os.WriteFile(filepath.Join(m.project, "candidate.yaml"), []byte(strings.Replace(workingPolicy, "./**]", "./**], deny: [./src/p1*/**]", 1)), 0o644))
	p, err := g.Policy("dev")
	check(b, err)

	// The git and go commands are the same each time, and are judged once.
	written, repeated := 0, map[int]governor.Ruling{}
	for _, lines := range []int{100_000, 1_000_000} {
		for written < lines {
			entries := make([]*audit.Entry, 100)
			for i := range entries {
				request := nthCall(written, m.project)
				call := request.Calls[0]
				ruling, isKnown := repeated[written%kindsOfCall]
				if !isKnown {
					ruling = governor.Decide(p, request)
				}
				if strings.HasPrefix(call.Input.Command, "g") {
					repeated[written%kindsOfCall] = ruling
				}
				entries[i] = &audit.Entry{
					Point: audit.Hook, Agent: "dev", Tool: call.Tool, Input: call.Input, Dir: call.Dir, Needs: audit.EncodeNeeds(ruling.Needs...), Decision: ruling.Decision,
				}
				written++
			}
			check(b, g.Log().Append(entries...))
		}
		for _, arguments := range [][]string{{"simulate", "candidate.yaml"}, {"learn", "--denied"}, {"audit", "verify"}} {
			b.Run(fmt.Sprint(arguments[0], "/", lines), func(b *testing.B) { m.readLog(b, lines, arguments) })
		}
		for name, query := range map[string]string{"first-page": "entries", "no-match": "entries?verdict=ask", "chart": "chart?span=24h"} {
			b.Run(fmt.Sprint("console-", name, "/", lines), func(b *testing.B) { askConsole(b, g, query) })
		}
	}
}

func (m machine) readLog(b *testing.B, lines int, arguments []string) {
	for b.Loop() {
		var hints bytes.Buffer
		command := m.command("remit", arguments...)
		command.Stderr = &hints
		// The candidate denies some of what was allowed, so simulate exits 1.
		if output, err := command.Output(); len(output) == 0 || err != nil && arguments[0] != "simulate" {
			b.Fatalf("%s: %v\n%s", command, err, &hints)
		}
		// Linux counts what the child had before its exec, so this is at least the benchmark's own size.
		peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
		if runtime.GOOS == "linux" {
			peak *= 1024
		}
		processor := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		b.ReportMetric(peak, "peak-MB")
		b.ReportMetric(float64(processor)/float64(time.Microsecond)/float64(lines), "cpu-µs/line")
		b.ReportMetric(float64(strings.Count(hints.String(), " entries\n")), "progress-lines")
	}
}

func askConsole(b *testing.B, g *governor.Governor, query string) {
	handler, started := console.Handler(g, "token", nil), processorTime(b)
	defer func() {
		b.ReportMetric(float64((processorTime(b)-started).Microseconds())/1e3/float64(b.N), "cpu-ms/op")
	}()
	for b.Loop() {
		request, answer := httptest.NewRequest(http.MethodGet, "http://localhost/console/api/"+query, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer token")
		if handler.ServeHTTP(answer, request); answer.Code != http.StatusOK {
			b.Fatal(answer.Body)
		}
	}
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
