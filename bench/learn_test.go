package bench

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/tune/learn"
)

// homePaths finds where a recorded command's author kept their home.
var homePaths = regexp.MustCompile(`/(Users|home)/user\b`)

// relocate moves a source's commands into the test's project and home.
func relocate(commands []recordedCommand, project, home string) (moved []string) {
	for _, c := range commands {
		moved = append(moved, homePaths.ReplaceAllLiteralString(c.movedTo(project), home))
	}
	return moved
}

// BenchmarkLearn observes the first 80% of each source's commands, has `remit
// learn` propose a policy, and holds all the commands against it. With
// $EXAMPLES set it prints each proposal and what it missed.
func BenchmarkLearn(b *testing.B) {
	bySource := map[string][]recordedCommand{}
	for _, c := range recordedCommands(b) {
		bySource[c.Source] = append(bySource[c.Source], c)
	}
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		b.Run(filepath.Base(source), func(b *testing.B) { measureLearning(b, bySource[source]) })
	}
}

func measureLearning(b *testing.B, recorded []recordedCommand) {
	m := newMachine(b, map[string]string{"remit.yaml": "agents: {dev: {mode: observe}}"})
	judge := m.judging()
	commands := relocate(recorded, m.project, os.Getenv("HOME"))
	taught := len(commands) * 4 / 5

	g := governor.Open(os.Getenv("REMIT_HOME"))
	defer g.Close()
	current, err := g.Policy("dev")
	check(b, err)
	// This learner only says which calls are set apart or beyond any policy.
	sorter, isGrantable := learn.New(current, m.project, os.Getenv("HOME")), make([]bool, len(commands))
	for i, command := range commands {
		request := governor.Request{
			Getenv: os.Getenv, Point: audit.Hook, Agent: "dev", Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: m.project}},
		}
		decide := g.Check
		if i < taught {
			decide = g.Enforce
		}
		ruling, err := decide(request)
		check(b, err)
		isGrantable[i] = sorter.Add(&audit.Entry{Point: audit.Hook, Needs: audit.EncodeNeeds(ruling.Needs...)})
	}
	var proposal []byte
	for b.Loop() {
		proposal, err = m.command("remit", "learn").Output()
		check(b, err)
	}
	check(b, os.WriteFile(filepath.Join(m.project, "remit.yaml"), proposal, 0o644))
	m.run(m.command("remit", "permissions", "sync"))

	share := func(from, to int, suffix string) {
		permitted, grantable := 0, 0
		for i := from; i < to; i++ {
			ruling := judge("dev", commands[i])
			if !isGrantable[i] {
				continue
			}
			grantable++
			if ruling.Verdict == policy.Allow {
				permitted++
			} else if os.Getenv("EXAMPLES") != "" {
				fmt.Printf("missed (%s): %s\n", suffix, ruling.Objections[0].Message)
			}
		}
		b.ReportMetric(percent(permitted, grantable), "%permitted-"+suffix)
		b.ReportMetric(percent(permitted, to-from), "%permitted-of-all-"+suffix)
		b.ReportMetric(percent(to-from-grantable, to-from), "%set-apart-"+suffix)
	}
	share(0, taught, "taught")
	share(taught, len(commands), "unseen")
	b.ReportMetric(float64(strings.Count(string(proposal), "\n")), "lines")
	if os.Getenv("EXAMPLES") != "" {
		fmt.Printf("%s", proposal)
	}
}
