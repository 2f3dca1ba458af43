//go:build integration && linux

package undo

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/remit/integration/harness"
	"example.com/remit/internal/text"
)

// Each of these runs with no prompt.
func TestLostWorkComesBack(t *testing.T) {
	losses := []struct{ command, shown string }{
		{"sh clean.sh", "-> (none)"},
		{"find src -delete", "deleted:    src/new"},
		{"git rm -rf src", "deleted:    src/a"},
		{"git checkout :/", "modified:   src/a"},
		{`python3 -c 'import shutil; shutil.rmtree("src")'`, "deleted:    src/deep/c"},
		{"sh reset.sh", "modified:   src/deep/c"},
		{"make clean", "deleted:    notes.log"},
		{"find .git/objects -type f -delete", "git:        .git/"},
		{"git reflog expire --expire=now --all && git gc --prune=now", "git:        .git/"},
	}
	p := newProject(t, `
echo 'rm -rf src .git/objects .git/refs' > clean.sh
echo 'git reset --hard' > reset.sh
printf 'clean:\n\tgit clean -fdx\n' > Makefile`)
	before := p.tree()
	done := 0
	putBack := func() {
		loss := losses[done]
		done++
		if len(before.differences(p.tree())) == 0 {
			t.Errorf("%s lost nothing", loss.command)
		}
		marked := regexp.MustCompile(`changed files: remit changes (\S+)`).FindAllStringSubmatch(p.Remit("audit", "list", "--limit", "1"), -1)
		if len(marked) != 1 {
			t.Fatalf("the log does not lead to what %s changed:\n%s", loss.command, p.Remit("audit", "list"))
		}
		p.contains(p.Remit("changes", marked[0][1]), loss.command, loss.shown)
		p.undoTo(before)
		p.checkRepository()
	}
	var script []harness.Step
	for i, loss := range losses {
		if script = append(script, harness.ClaudeCode.Shell(loss.command)); i > 0 {
			script[i].Before = putBack
		}
	}
	p.Drive(harness.ClaudeCode, script)
	putBack()
}

func TestEachKindOfChangeIsUndoneAndRedone(t *testing.T) {
	for name, c := range map[string]struct{ script, shown string }{
		"content":            {"echo more >> src/a; sed -i s/second/third/ src/b; truncate -s 2 src/new", "+third"},
		"a mapped file":      {`python3 -c 'import mmap; f = open("src/a", "r+b"); mmap.mmap(f.fileno(), 0)[:5] = b"FIRST"'`, "+FIRST"},
		"modes":              {"chmod -x run; chmod 700 src", "run  (mode 100755 -> 100644)"},
		"attributes":         {`python3 -c 'import os; os.removexattr("src/a", "user.note"); os.setxattr("docs", "user.note", b"x")'`, "modified:   docs/"},
		"symbolic links":     {"ln -sfn docs link; ln -s nowhere dangling; rm src/b; ln -s a src/b", "new:        dangling"},
		"hard links":         {"echo more >> twin; ln src/a third; echo more >> third", "modified:   src/a"},
		"a hard link's name": {"rm twin", "deleted:    twin"},
		"folders":            {"mv src lib; rmdir empty; rm -r docs; echo file > docs", "src/a -> lib/a"},
		"a read-only folder": {"chmod u+w locked; rm locked/e; echo x > locked/f; chmod u-w locked", "deleted:    locked/e"},
		"closed folders":     {"rm src/deep/c; echo x >> src/a; mkdir -p made/in; touch made/in/f; chmod 0 made/in made src/deep; chmod 644 src", "modified:   src/a"},
		"ignored files":      {"rm -r build; echo x > notes.log", "deleted:    build/out"},
		"created files":      {"mkdir -p a/b; echo x > a/b/c; mkfifo a/pipe; cp -a src $'odd\\n\\xff'", "new:        a/b/c"},
		"a commit":           {"git switch -qc topic; git add -A; git commit -qm third; git tag v1; git stash drop -q", "HEAD  main -> topic"},
		"a new repository":   {"git clone -q . copy; git -C copy commit -q --allow-empty -m more", "git:        copy/.git/"},
		"a move out":         {"mv src \"$TMPDIR\"", "deleted:    src/a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			before := p.tree()
			p.agent(c.script)
			after := p.tree()
			p.contains(p.Remit("changes", "--diff"), c.shown)
			p.contains(p.Remit("undo", "--dry-run"), "Nothing has been changed.")
			p.expect(after, "after a dry run")
			id := p.undoTo(before)
			p.checkRepository()
			p.undoTo(after, id)
		})
	}
}

func TestAWriteThroughALinkInACacheIsUndone(t *testing.T) {
	p := newProject(t, "mkdir node_modules")
	p.agent("ln src/a node_modules/a")
	before := p.tree()
	p.agent("echo spoilt > node_modules/a")
	p.undoTo(before)
}

func TestThePersonsLaterWorkIsLeftAlone(t *testing.T) {
	p := newProject(t, "")
	before := p.tree()
	p.agent("echo agent | tee src/a src/b; git commit -qam agent")
	p.person("echo person > src/a; touch src/b; git status")
	p.contains(p.fails(p.RemitCommand("undo")), "left alone: src/a  (it has been changed since)", "restored:   src/b", "--force")
	if got := p.person("cat src/a; git log -1 --format=%s"); got != "person\nsecond\n" {
		t.Errorf("want the person's edit, and not the agent's commit:\n%s", got)
	}
	p.undoTo(before, "--force")
}

func TestWhatABackgroundJobChangesIsToldFromThePersonsWork(t *testing.T) {
	p := newProject(t, "mkfifo go done")
	p.agent("(read < go; echo job | tee src/a src/b; echo > done; sleep 100) >/dev/null 2>&1 &")
	p.person("echo > go; read < done")
	showJournal := "cat " + text.ShellWord(p.RemitHome) + "/undo/*/*/journal"
	for deadline := time.Now().Add(20 * time.Second); !strings.Contains(p.person(showJournal), `"after"`); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the job's changes are never noted")
		}
	}
	p.Write("src/a", "person\n")
	p.contains(p.fails(p.RemitCommand("undo")), "left alone: src/a", "restored:   src/b")
}

func TestWithTheListenerTakenLossesAreAskedAboutOrKept(t *testing.T) {
	p := newProject(t, "")
	before := p.tree()
	check := func() *exec.Cmd {
		hook := p.RemitCommand("hook", "claude-code", "--agent", "dev")
		hook.Stdin = strings.NewReader(fmt.Sprintf(
			`{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": %q, "tool_name": "Bash", "tool_input": {"command": "git checkout :/"}}`, p.Project))
		return hook
	}
	p.contains(p.Run(check()), `"allow"`)
	p.Run(harness.WithListenerTaken(p.RemitCommand("permissions", "sync")))
	p.contains(p.Run(harness.WithListenerTaken(check())), `"ask"`, "would discard unsaved work in "+p.Path("src/a"))

	p.Run(harness.WithListenerTaken(p.RemitCommand("run", "--agent", "dev", "--shell", "--", "git checkout :/ && rm src/new")))
	if len(before.differences(p.tree())) != 2 {
		t.Fatalf("two files should have changed: %q", before.differences(p.tree()))
	}
	p.undoTo(before)
}

func TestTheClientsOwnToolsAreUndoneWithItsShellCalls(t *testing.T) {
	p := newProject(t, "")
	before := p.tree()
	p.Drive(harness.ClaudeCode, []harness.Step{
		{Tool: "Read", Args: harness.Args{"file_path": p.Path("src/a")}},
		{Tool: "Edit", Args: harness.Args{"file_path": p.Path("src/a"), "old_string": "unsaved", "new_string": "edited"}},
		harness.ClaudeCode.Shell("echo appended >> src/a && ls"),
		harness.ClaudeCode.Create(p.Path("new/file"), "created"),
		harness.ClaudeCode.Shell("git status && cat src/a"),
	})
	p.contains(p.Remit("changes", "--diff"), "-unsaved\n+edited\n+appended\n", "+created")
	if log := p.Remit("audit", "list"); strings.Count(log, "changed files:") != 3 {
		t.Errorf("three of the calls changed something:\n%s", log)
	}
	p.undoTo(before, "--session", "last")
}

func TestALinkedWorktreeIsCovered(t *testing.T) {
	p := newProject(t, "git worktree add -q ../side -b side; echo unsaved > ../side/draft")
	p.Remit("permissions", "sync")
	before := p.tree()
	p.agent("cd ../side; rm draft; git commit -q --allow-empty -m side")
	undo := p.RemitCommand("undo")
	undo.Dir = p.Path("../side")
	p.Run(undo)
	if p.expect(before, "after an undo in the worktree"); p.Read("../side/draft") != "unsaved\n" {
		t.Error("the worktree's file is not back")
	}
}

func TestChangesNamesWhatWasNotKeptAndShowsNoSecret(t *testing.T) {
	const token = "ghp_" + "0123456789abcdefghijABCDEFGHIJ012345"
	p := newProject(t, "truncate -s 257M large; mkdir node_modules; echo x > node_modules/x; echo 'token: "+token+"' > settings.yaml")
	p.person("echo DB_PASSWORD=correct-horse-battery > .env; echo 'log in with correct-horse-battery' >> settings.yaml")
	p.agent("echo x > large; rm -r node_modules settings.yaml")
	changes := p.Remit("changes", "--diff")
	p.contains(changes, "large  (not kept: it is over 256 MB)", "node_modules/  (not kept:", "-token: [masked]", "-log in with [masked]")
	if strings.Contains(changes+p.Remit("changes", "--diff", "--json"), token) {
		t.Errorf("the token is shown:\n%s", changes)
	}
	p.contains(p.fails(p.RemitCommand("undo")), "left alone: large", "restored:   settings.yaml")
}
