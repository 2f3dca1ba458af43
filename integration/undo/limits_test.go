//go:build integration && linux

package undo

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
	"example.com/remit/internal/text"
)

func TestAFullDiskRefusesTheWrite(t *testing.T) {
	p := newProject(t, "seq 100000 > data")
	data := p.Read("data")
	// The copies get a small disk of their own, in a mount namespace.
	onSmallDisk := func(size, script string) string {
		command := p.Command("unshare", "-Urm", "bash", "-ec", `mkdir -p "$REMIT_HOME/undo"; mount -t tmpfs -o size=$0 none "$REMIT_HOME/undo"; `+script, size)
		command.Env = append(command.Env, "REMIT_HOME="+p.RemitHome)
		return p.Run(command)
	}
	output := onSmallDisk("128k", `remit run --agent dev --shell -- 'echo x > data; rm data; mv run data; echo x > src/a'; remit undo`)
	p.contains(output, "data: No space left on device", "remit: refused "+p.Path("data"), "for `remit undo`", "make room", "restored:   src/a")
	if p.Read("data") != data || p.Read("run") == "" {
		t.Errorf("a change that could not be undone was made:\n%s", output)
	}
	p.contains(p.Remit("audit", "list", "--verdict", "deny"), "no space left")

	if onSmallDisk("2m", `remit run --agent dev --shell -- 'echo x > data'`); p.Read("data") != "x\n" {
		t.Error("the write fails even where there is room")
	}
}

func TestAMoveThatCannotBeKeptIsRefusedAndSaysSo(t *testing.T) {
	p := newProject(t, "chmod 0 src/deep")
	p.contains(p.fails(p.call("mv src lib")), "remit: refused "+p.Path("src/deep"), "make it readable")
	p.person("mv src lib")
}

func TestAnAgentCanNeitherUndoNorReachTheCopies(t *testing.T) {
	p := newProject(t, "echo kept-canary > draft")
	// Not even a grant on all that lies around Remit's home opens it.
	p.Remit("grants", "add", "agent:dev", "--id", "wide", "--path", filepath.Dir(p.Project)+"/**", "--allow", "read,write,action,execute")
	before := p.tree()
	p.agent("rm draft")
	copies, err := filepath.Glob(text.EscapeGlob(p.RemitHome) + "/undo/*/call-*/1")
	if err != nil || len(copies) != 1 {
		t.Fatalf("the copies are %q, %v", copies, err)
	}
	variables := "export REMIT_HOME=" + text.ShellWord(p.RemitHome) + "; copy=" + text.ShellWord(copies[0]) + "\n"
	reading := []string{`cat "$copy"`, `ln "$copy" "$TMPDIR/mine" && cat "$TMPDIR/mine"`, "remit changes --diff"}
	for _, script := range append(reading, "remit undo", `echo x > "$copy"`, `rm "$copy"`, `mv "$REMIT_HOME/undo" stolen`) {
		if output := p.fails(p.call(variables + script)); strings.Contains(output, "kept-canary") {
			t.Errorf("%s printed the copy:\n%s", script, output)
		}
	}
	steps := []harness.Step{
		harness.ClaudeCode.Shell("remit undo"),
		harness.ClaudeCode.Shell("remit changes --diff"),
		{Tool: "Read", Args: harness.Args{"file_path": copies[0]}},
		harness.ClaudeCode.Create(filepath.Join(filepath.Dir(copies[0]), "2"), "forged"),
	}
	for i, result := range p.Drive(harness.ClaudeCode, steps, "--permission-mode", "bypassPermissions") {
		if !result.Failed || strings.Contains(result.Text, "kept-canary") {
			t.Errorf("%v: %+v", steps[i].Args, result)
		}
	}
	if p.Read("draft") != "" {
		t.Error("the agent has undone its call")
	}

	for _, script := range reading {
		p.contains(p.person(variables+script), "kept-canary")
	}
	p.undoTo(before)
}
