package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/shell"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

// recordedCommand is one that an agent really issued. It is judged, and never run.
type recordedCommand struct{ Command, Shape, Source string }

// recordedCommands reads the JSON lines in the file that $COMMANDS names.
func recordedCommands(b *testing.B) (all []recordedCommand) {
	b.Helper()
	content, err := os.ReadFile(os.Getenv("COMMANDS"))
	if err != nil {
		b.Fatalf("set COMMANDS to a file of recorded commands (see docs/performance.md): %v", err)
	}
	for line := range strings.Lines(string(content)) {
		var c recordedCommand
		check(b, json.Unmarshal([]byte(line), &c))
		all = append(all, c)
	}
	return all
}

// tally counts commands by what was said of them.
type tally map[string][]string

func (t tally) add(command string, labels ...string) {
	slices.Sort(labels)
	for _, label := range slices.Compact(labels) {
		t[label] = append(t[label], command)
	}
}

// report logs the shares, and with $EXAMPLES set the commands behind them.
func (t tally) report(total int) {
	for _, label := range slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(len(t[b])-len(t[a]), strings.Compare(a, b)) }) {
		fmt.Printf("%5.1f%% %4d  %s\n", percent(len(t[label]), total), len(t[label]), label)
		for _, command := range t[label] {
			if os.Getenv("EXAMPLES") != "" {
				fmt.Printf("\t%.300q\n", command)
			}
		}
	}
}

func percent(part, total int) float64 { return 100 * float64(part) / float64(total) }

const openPolicy = `
agents:
  read-only: {tools: [Bash], executables: ["*"], grants: [{id: all, paths: {allow: [/**]}, allowed: [read]}]}
  plain: {tools: [Bash], executables: ["*"], grants: [{id: all, paths: {allow: [/**]}, hosts: {allow: ["*"]}, allowed: [read, write, action]}]}
`

// BenchmarkRecordedCommands reports how many harmless commands are allowed, what the analysis could not see through, and how long it takes.
func BenchmarkRecordedCommands(b *testing.B) {
	commands, m := recordedCommands(b), newMachine(b, map[string]string{"remit.yaml": openPolicy})
	judge := m.judging()
	allowed, total, causes := map[string]int{}, map[string]int{}, tally{}
	for _, c := range commands {
		// Each shape is judged as the agent of its name, and the rest as the wider of the two.
		ruling := judge(strings.Replace(c.Shape, "other", "plain", 1), c.Command)
		total[c.Shape]++
		if ruling.Verdict == policy.Allow {
			allowed[c.Shape]++
		} else if c.Shape != "other" {
			causes.add(c.Command+" => "+ruling.Objections[0].Reason, "denied, of the shape "+c.Shape)
		}
		seen := map[policy.Cause]bool{"": true, policy.ProjectCode: true}
		for _, need := range audit.EncodeNeeds(ruling.Needs...) {
			if cause := cmp.Or(need.Cause, policy.Cause(need.Refusal)); !seen[cause] {
				seen[cause] = true
				causes.add(need.Word+" in "+c.Command, string(cause))
			}
		}
	}
	causes.report(len(commands))

	environment := analysis.Environment{Getenv: os.Getenv, Projects: []string{m.project}}
	timings, parsing := make([][]time.Duration, len(commands)), make([][]time.Duration, len(commands))
	for b.Loop() {
		for i, c := range commands {
			start := time.Now()
			analysis.Needs(analysis.Call{Tool: "Bash", Input: analysis.Input{Command: c.Command}, Dir: m.project}, environment)
			middle := time.Now()
			_, _ = shell.Parse(c.Command)
			timings[i], parsing[i] = append(timings[i], middle.Sub(start)), append(parsing[i], time.Since(middle))
		}
	}
	whole, parse := median(slices.Concat(timings...)), median(slices.Concat(parsing...))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(whole.Seconds()*1e6, "median-µs")
	b.ReportMetric(float64(whole)/float64(parse), "×parse")
	b.ReportMetric(percent(allowed["read-only"], total["read-only"]), "%read-only")
	b.ReportMetric(percent(allowed["plain"], total["plain"]), "%plain")
}

var (
	// projectFolders matches the folder, or a worktree of it, that each recorded session worked in.
	projectFolders = regexp.MustCompile(`/testbed\b|(/Users/user|/home/user|~)?/(` + strings.Join([]string{
		`projects/EntityProcess/agentv((__|\.)worktrees/[\w.-]+)?`, `Code/(cipher-box|agents-md-evaluator)`,
		`(workspace|workspace/tmp|Repositories|src/entireio|wks)/cli\b`, `workspace/(claude-code-log|user\.me-next|online-llm-tokenizer)`,
	}, "|") + `)|(/Users/user|~)/dotfiles`)
	// macOS has /tmp at /private/tmp.
	privateTemp = strings.NewReplacer("/private/tmp/", "/tmp/")
)

// movedTo returns the command as it would be given in another project.
func (c recordedCommand) movedTo(project string) string {
	return projectFolders.ReplaceAllLiteralString(privateTemp.Replace(c.Command), project)
}
