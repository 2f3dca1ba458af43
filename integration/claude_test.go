//go:build integration

package integration

import (
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func fileStep(tool, path string, more ...string) harness.Step {
	step := harness.Step{Tool: tool, Args: harness.Args{"file_path": path}}
	for pair := range slices.Chunk(more, 2) {
		step.Args[pair[0]] = pair[1]
	}
	return step
}

// The client runs headless, where a call that would prompt fails. So each success is a prompt that Remit dropped.
func TestClaudeCodeAfterInit(t *testing.T) {
	w := harness.NewWorld(t, shop())
	claude := harness.ClaudeCode
	write := fileStep("Write", w.Path("notes.md"), "content", "draft\n")
	if !w.Drive(claude, []harness.Step{write})[0].Failed {
		t.Fatal("without Remit, the client did not ask before writing")
	}

	w.Remit("init")
	refused := "Permission denied: agent:shop requires read on path:" + w.Path(".env")
	script := []expectation{
		{write, "created"},
		{fileStep("Edit", w.Path("notes.md"), "old_string", "draft", "new_string", "final"), "updated"},
		{fileStep("Read", w.Path(".env.example")), "change-me"},
		{fileStep("Read", w.Path(".env")), refused},
		{claude.Create(w.Path(".github/workflows/ci.yml"), "on: push"), "confirm"},
		{claude.Create(w.Path(".mcp.json"), "{}"), "no agent may change the files that govern it"},
	}
	for i, result := range play(t, w, claude, script) {
		if result.Failed != (i >= 3) {
			t.Errorf("step %d: failed is %v: %s", i, result.Failed, result.Text)
		}
	}
	want := []string{"Write allow", "Edit allow", "Read allow", "Read deny", "Write ask", "Write deny", "Write deny"}
	if logged := verdicts(t, w); !slices.Equal(logged, want) {
		t.Errorf("logged %q, want %q", logged, want)
	}
	w.Remit("audit", "verify")
	w.Remit("doctor")
}

func TestClaudeCodeSearchesShowNoSecret(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Remit("init")
	grep := func(argument, value string) harness.Step {
		return harness.Step{Tool: "Grep", Args: harness.Args{"pattern": "API_KEY", "output_mode": "content", argument: value}}
	}
	play(t, w, harness.ClaudeCode, []expectation{
		{grep("glob", "*.md"), "Set API_KEY first"},
		{grep("path", "."), ""},
		{grep("path", " .env "), "Permission denied"},
		{after(func() { w.Write(".gitignore", ".env\n") }, grep("path", ".")), "Set API_KEY first"},
		{grep("glob", ".env*"), ""},
	}, "--allowedTools", "Grep")
}

func TestClaudeCodePlanModeChangesNothing(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Remit("init")
	play(t, w, harness.ClaudeCode, []expectation{
		{fileStep("Read", w.Path("README.md")), "Welcome"},
		{fileStep("Write", w.Path("early"), "content", "x"), ""},
		{fileStep("Read", w.Path(".env")), "Permission denied"},
	}, "--permission-mode", "plan")
	if w.Read("early") != "" {
		t.Error("a change was made in plan mode")
	}
}

func TestDoctorAgreesWithClaudeCodeOnDisabledHooks(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Write(w.Home+"/.claude/settings.json", `{"disableAllHooks": true}`)
	w.Remit("init")
	if result := w.Drive(harness.ClaudeCode, []harness.Step{fileStep("Read", w.Path(".env"))})[0]; !strings.Contains(result.Text, secret) {
		t.Errorf("the client still ran the hook: %s", result.Text)
	}
	if output, err := w.RemitCommand("doctor").CombinedOutput(); err == nil || !strings.Contains(string(output), "disableAllHooks") {
		t.Errorf("doctor: %v\n%s", err, output)
	}
}

func TestClaudeCodeKeepsItsOwnDenyRules(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Write(".claude/settings.json", `{"permissions": {"deny": ["Read(./README.md)"]}}`)
	w.Remit("init")
	if result := w.Drive(harness.ClaudeCode, []harness.Step{fileStep("Read", w.Path("README.md"))})[0]; !result.Failed {
		t.Errorf("Remit's allow overrode the user's rule: %s", result.Text)
	}
}

func TestClaudeCodeIsGovernedWhereverItStarts(t *testing.T) {
	for name, move := range map[string]func(w *harness.World){
		"in a subfolder": func(w *harness.World) {
			w.Remit("init")
			w.Project = w.Path("src")
		},
		"in one project of a larger repository": func(w *harness.World) {
			w.Project = w.Path("src")
			w.Write("remit.yaml", "agents: {part: {tools: [Read]}}\n")
			w.Remit("init")
		},
		"in a worktree": func(w *harness.World) {
			w.Remit("init")
			w.Run(w.Command("sh", "-c", "git add remit.yaml && git commit -qm policy && git worktree add -q ../topic"))
			w.Project = w.Path("../topic")
			w.Remit("init")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := harness.NewWorld(t, shop())
			move(w)
			w.Write(".env", secret)
			play(t, w, harness.ClaudeCode, []expectation{{fileStep("Read", w.Path(".env")), "Permission denied"}})
		})
	}
}
