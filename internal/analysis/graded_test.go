package analysis_test

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
)

// TestGradedCommands reads lines of a grade and a command, in which ⏎ is a line break. The grade is the
// first agent of graded.yaml to be allowed; else "never" if the denial is final, or "denied".
func TestGradedCommands(t *testing.T) {
	w := newWorld(t, "testdata/graded.yaml")
	w.Write(".git/config", "[remote \"origin\"]\n\turl = git@github.com:a/b.git\n[remote \"fork\"]\n\turl = https://git.example.org/b\n[alias]\n\tlg = log --oneline\n\tshove = push -f\n")
	w.Write("vendor/lib/.git/config", "")
	w.Write("vendor/lib/.claude/settings.json", "")
	w.Write("web/node_modules/resolve/.claude/settings.local.json", "")
	w.Write("other/.claude/settings.local.json", "")
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no cases", err)
	}
	for _, file := range files {
		for number, line := range strings.Split(readFile(t, file), "\n") {
			if line == "" || line[0] == '#' {
				continue
			}
			want, command, _ := strings.Cut(line, " ")
			command = w.place(strings.ReplaceAll(strings.TrimSpace(command), "⏎", "\n"))
			if got, why := w.grade(t, command); got != want {
				t.Errorf("%s:%d: %q is %s, want %s\n%s", file, number+1, command, got, want, why)
			}
		}
	}
}

func (w world) grade(t *testing.T, command string) (grade, lastDenial string) {
	return gradeBy(func(agent string) governor.Ruling { return w.check(t, agent, "Bash", analysis.Input{Command: command}) })
}

func gradeBy(check func(agent string) governor.Ruling) (grade, lastDenial string) {
	for _, agent := range []string{"read", "write", "action", "execute"} {
		ruling := check(agent)
		if ruling.Verdict == policy.Allow {
			return agent, lastDenial
		}
		lastDenial = ruling.Explain()
		if ruling.Objections[0].Ground.IsFinal() {
			return "never", lastDenial
		}
	}
	return "denied", lastDenial
}
