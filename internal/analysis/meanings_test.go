package analysis_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
)

// TestMeanings judges each command for an agent that holds some capabilities on the project and on github.com.
func TestMeanings(t *testing.T) {
	w := newWorld(t, "testdata/graded.yaml")
	w.Write("src/.env", "KEY=canary\n")
	for line := range strings.Lines(readFile(t, "testdata/meanings.jsonl")) {
		var c struct {
			Command, Shell, Why string
			Holds               []string
			Want                policy.Verdict
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		w.SetPolicy(`agents: {dev: {tools: [Bash], executables: ["*"], never: {paths: [./**/.env, /proc/**/environ], commands: [docker push]},
  grants: [{id: all, paths: {allow: [./**]}, hosts: {allow: [github.com, api.github.com]}, allowed: [` + strings.Join(c.Holds, ", ") + `]}]}}`)
		t.Setenv("SHELL", "/bin/"+c.Shell)
		systems := []string{"linux", "darwin"}
		if strings.HasPrefix(c.Why, "GNU ") {
			systems = systems[:1]
		}
		for _, system := range systems {
			if ruling := w.checkOn(t, system, "dev", c.Command); ruling.Verdict != c.Want {
				t.Errorf("%s on %s: got %s, want %s: %s\n%s", c.Command, system, ruling.Verdict, c.Want, c.Why, ruling.Explain())
			}
		}
	}
}

func (w world) checkOn(t *testing.T, system, agent, command string) governor.Ruling {
	t.Helper()
	own, err := w.Policy(agent)
	if err != nil {
		t.Fatal(err)
	}
	needs := analysis.Needs(analysis.Call{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: w.Project},
		analysis.Environment{Getenv: os.Getenv, System: system, Projects: own.Projects(), Descriptions: own.Descriptions()[0]})
	return governor.Decide(own, governor.Request{Getenv: os.Getenv, AsIfEnforcing: true, Needs: needs})
}

// TestCommandsOnAMac has the form of TestGradedCommands, for zsh and the programs that come with macOS.
func TestCommandsOnAMac(t *testing.T) {
	w := newWorld(t, "testdata/graded.yaml")
	t.Setenv("SHELL", "/bin/zsh")
	t.Setenv("PATH", "/usr/bin:/bin")
	for line := range strings.Lines(readFile(t, "testdata/mac.cases")) {
		want, command, _ := strings.Cut(line, " ")
		if command = strings.TrimSpace(command); command == "" || want == "#" {
			continue
		}
		got, why := gradeBy(func(agent string) governor.Ruling { return w.checkOn(t, "darwin", agent, command) })
		if got != want {
			t.Errorf("%s is %s, want %s\n%s", command, got, want, why)
		}
	}
}

func TestGNUsProgramKeepsItsMeaningOnAMac(t *testing.T) {
	w := newWorld(t, "testdata/graded.yaml")
	if err := os.Chmod(w.Write("../gnubin/sed", ""), 0o700); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{w.Root + "/gnubin:/usr/bin": false, "/usr/bin": true} {
		t.Setenv("PATH", path)
		needs := w.checkOn(t, "darwin", "execute", "sed -i 1d README.md").Needs
		if got := policy.Has(needs, func(need policy.AccessNeed) bool {
			return need.Cause == policy.InlineCode || need.Resource.Name == w.Path("EADME.md")
		}); got != want {
			t.Errorf("with PATH=%s, the file's name is taken for the script: %v", path, got)
		}
	}
}
