package starter

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/sync"
)

// notesWorld is a synced starter for the project "app", which has the worktree "topic".
type notesWorld struct {
	*testing.T
	root, home string
	governor   *governor.Governor
}

// newNotesWorld calls prepare, with the root of the world, before the sync.
func newNotesWorld(t *testing.T, prepare func(root string)) notesWorld {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := notesWorld{t, root, root + "/my [home]", governor.Open(root + "/state")}
	t.Cleanup(func() { _ = w.governor.Close() })
	t.Setenv("HOME", w.home)
	for name, content := range map[string]string{
		"app/src/a": "", "app/two/a": "", "app-two/a": "",
		"app/.git/worktrees/topic/gitdir": root + "/topic/.git", "app/.git/worktrees/topic/commondir": "../..",
		"topic/.git": "gitdir: " + root + "/app/.git/worktrees/topic",
	} {
		write(t, filepath.Join(root, name), []byte(content))
	}
	prepare(root)
	// The world lies in the temporary folder, which the starter opens.
	write(t, root+"/app/remit.yaml", []byte("agents: {app: {preset: coding, grants: [{id: temporary}]}}"))
	if _, err := sync.Files(w.governor, root+"/app/remit.yaml"); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w notesWorld) expect(file string, want policy.Verdict) {
	w.Helper()
	for _, tool := range []string{"Read", "Write"} {
		ruling, err := w.governor.Enforce(governor.Request{
			Getenv: os.Getenv,
			Point:  audit.Hook, Agent: "app", CanPrompt: true,
			Calls: []analysis.Call{{Tool: tool, Input: analysis.Input{FilePath: file}, Dir: w.root + "/app"}},
		})
		if err != nil || ruling.Verdict != want {
			w.Errorf("%s %s: got %s (%v), want %s", tool, file, ruling.Verdict, err, want)
		}
	}
}

// claudeSession leaves what Claude Code does of a session started in a folder, and returns the place of its notes.
func (w notesWorld) claudeSession(folder string) string {
	dir := filepath.Join(w.root, folder)
	notes := w.home + "/.claude/projects/" + regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(dir, "-")
	write(w.T, notes+"/s1.jsonl", fmt.Appendf(nil, "{\"type\":\"queue-operation\"}\n{\"type\":\"user\",\"cwd\":%q}\n", dir))
	return notes
}

func TestOnlyThisProjectsNotesAreGranted(t *testing.T) {
	w := newNotesWorld(t, func(string) {})
	w.expect(w.home+"/.claude/plans/a.md", policy.Allow)
	var registered []string
	// Claude Code spells app-two as it would app/two, which an agent could make.
	for folder, want := range map[string]policy.Verdict{
		"app": policy.Allow, "app/src": policy.Allow, "topic": policy.Allow,
		"other": policy.Prompt, "app-two": policy.Prompt, "app-src-old": policy.Prompt, "apple": policy.Prompt, ".": policy.Prompt,
	} {
		notes := w.claudeSession(folder)
		w.expect(notes+"/memory/MEMORY.md", want)
		w.expect(notes+"/s1/tool-results/a.txt", want)
		w.expect(notes+"/s1.jsonl", policy.Prompt)

		name := fmt.Sprint("app-", len(registered))
		registered = append(registered, fmt.Sprintf("%q: %q", filepath.Join(w.root, folder), name))
		write(t, w.home+"/.gemini/projects.json", []byte(`{"projects": {`+strings.Join(registered, ",")+`}}`))
		notes = w.home + "/.gemini/tmp/" + name
		for _, file := range []string{"/memory/MEMORY.md", "/s1/plans/a.md", "/tool-outputs/session-s1/a.txt"} {
			w.expect(notes+file, want)
		}
		w.expect(notes+"/chats/s1.json", policy.Prompt)
	}
	// The name that the project would get may be another's.
	w.expect(w.home+"/.gemini/tmp/app/memory/MEMORY.md", policy.Prompt)
}

func TestNotesMayBeKeptBehindALink(t *testing.T) {
	w := newNotesWorld(t, func(root string) {
		write(t, root+"/synced/keep", nil)
		write(t, os.Getenv("HOME")+"/.claude/keep", nil)
		if err := os.Symlink(root+"/synced", os.Getenv("HOME")+"/.claude/projects"); err != nil {
			t.Fatal(err)
		}
	})
	w.expect(w.claudeSession("app")+"/memory/MEMORY.md", policy.Allow)
	w.expect(w.claudeSession("other")+"/memory/MEMORY.md", policy.Prompt)
}
