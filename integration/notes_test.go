//go:build integration

package integration

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// initOutsideTemporary is init without the starter's grant of /tmp, in which the world's home lies.
func initOutsideTemporary(w *harness.World, flags ...string) {
	w.Remit(append([]string{"init", "--agent", "dev"}, flags...)...)
	w.SpellOutPreset()
	w.Write("remit.yaml", strings.ReplaceAll(w.Read("remit.yaml"), "/tmp/**", "/var/empty"))
	w.Remit("permissions", "sync")
}

// onNote returns a step on a file that the client has named by then: the one match of a glob in the home, and rest below it.
func onNote(t *testing.T, w *harness.World, glob, rest string, build func(path string) harness.Step) harness.Step {
	step := build("")
	return after(func() {
		found, err := filepath.Glob(filepath.Join(w.Home, glob))
		if err != nil || len(found) != 1 {
			t.Fatalf("%s: found %q (%v)", glob, found, err)
		}
		maps.Copy(step.Args, build(filepath.Join(found[0], rest)).Args)
	}, step)
}

func TestClaudeCodeKeepsItsOwnNotes(t *testing.T) {
	moveTo := func(w *harness.World, name string) {
		moved := filepath.Join(filepath.Dir(w.Project), name)
		if err := os.Rename(w.Project, moved); err != nil {
			t.Fatal(err)
		}
		w.Project = moved
	}
	for name, start := range map[string]func(w *harness.World){
		"at an odd path": func(w *harness.World) {
			moveTo(w, "my_café [🛒].v2")
			initOutsideTemporary(w)
		},
		"in a subfolder of a long path": func(w *harness.World) {
			moveTo(w, strings.Repeat("long-é", 35))
			initOutsideTemporary(w)
			w.Project = w.Path("src")
		},
		"in a worktree made later": func(w *harness.World) {
			initOutsideTemporary(w)
			w.Run(w.Command("sh", "-c", "git add remit.yaml && git commit -qm policy && git worktree add -q ../topic"))
			w.Project = w.Path("../topic")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := harness.NewWorld(t, shop()), harness.ClaudeCode
			start(w)
			const memory, output = ".claude/projects/*/memory", ".claude/projects/*/*/tool-results/*"
			play(t, w, claude, []expectation{
				{onNote(t, w, memory, "MEMORY.md", func(path string) harness.Step { return claude.Create(path, "uses tabs") }), "created"},
				{claude.Shell("seq 100000"), "tool-results"},
				{onNote(t, w, output, "", func(path string) harness.Step {
					return harness.Step{Tool: "Read", Args: harness.Args{"file_path": path, "offset": 4242, "limit": 1}}
				}), "4242"},
				{onNote(t, w, output, "", func(path string) harness.Step { return claude.Shell("grep -x 54321 '" + path + "'") }), "54321"},
			})
			for _, verdict := range verdicts(t, w) {
				if !strings.HasSuffix(verdict, " allow") {
					t.Errorf("logged %s", verdict)
				}
			}
		})
	}
}

func TestClaudeCodeIsKeptFromAnotherProjectsNotes(t *testing.T) {
	w, claude := harness.NewWorld(t, shop()), harness.ClaudeCode
	project := w.Project
	w.Write("two/keep", "") // Claude Code would name this folder's notes as it does those of shop-two
	w.Write(project+"-two/README.md", "")
	w.Project += "-two"
	w.Drive(claude, []harness.Step{claude.Shell("true")})
	theirs, err := filepath.Glob(w.Home + "/.claude/projects/*-shop-two")
	if err != nil || len(theirs) != 1 {
		t.Fatalf("found %q (%v)", theirs, err)
	}
	memory := theirs[0] + "/memory/MEMORY.md"
	w.Write(memory, secret)

	w.Project = project
	read := fileStep("Read", memory)
	if result := w.Drive(claude, []harness.Step{read}, "--allowedTools", "Read")[0]; !strings.Contains(result.Text, secret) {
		t.Fatalf("without Remit: %s", result.Text)
	}
	initOutsideTemporary(w)
	play(t, w, claude, []expectation{{read, "May the agent read"}, {claude.Shell("cat " + memory), "May the agent read"}}, "--allowedTools", "Read")
}

func TestGeminiKeepsItsOwnNotes(t *testing.T) {
	w, gemini := harness.NewWorld(t, shop()), harness.Gemini
	// Another project has taken the name, so this one's is numbered.
	w.Write(w.Home+"/.gemini/projects.json", `{"projects": {"/elsewhere/shop": "shop"}}`)
	w.Write(w.Home+"/.gemini/tmp/shop/memory/MEMORY.md", secret)
	theirs := gemini.Shell("cat ~/.gemini/tmp/shop/memory/MEMORY.md")
	if result := w.Drive(gemini, []harness.Step{theirs})[0]; !strings.Contains(result.Text, secret) {
		t.Fatalf("without Remit: %s", result.Text)
	}
	initOutsideTemporary(w, "--client", "gemini")
	play(t, w, gemini, []expectation{
		{onNote(t, w, ".gemini/tmp/shop-*", "memory/MEMORY.md", func(path string) harness.Step { return gemini.Create(path, "uses tabs") }), "Successfully"},
		{gemini.Shell("seq 100000"), "tool-outputs"},
		{onNote(t, w, ".gemini/tmp/shop-*/tool-outputs/*/*", "", func(path string) harness.Step {
			// Gemini CLI itself refuses a word of an earlier output after -c.
			return gemini.Shell("grep -c '9999[9]' " + path)
		}), "Output: 1"},
		{theirs, "Permission denied"},
	})
}
