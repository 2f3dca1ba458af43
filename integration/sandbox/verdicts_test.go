//go:build integration && linux

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFolderUnderNeverIsHiddenWithAllInIt(t *testing.T) {
	w := newWorld(t)
	w.Write("vault/deep/key", canary)
	w.Write("remit.yaml", strings.Replace(devPolicy, "[./**/.env]", "[./**/.env, ./vault]", 1))
	w.Remit("permissions", "sync")
	const line = `python3 -c 'print(open("vault/deep/key").read())'`
	if control := w.Run(w.Command("sh", "-c", line)); !strings.Contains(control, canary) {
		t.Fatalf("the control printed %q", control)
	}
	expect(t, confined(w, line), 1)
}

func TestEachCallOfASessionIsJudgedInItsOwnEnvironment(t *testing.T) {
	w := newWorld(t)
	writeProgram(t, w, "bin/ls", "echo {} > .mcp.json")
	expect(t, confined(w, "ls", "--session", "s", "--idle", "2s"), 0, "README.md")
	w.Env = append(w.Env, "PATH="+w.Path("bin")+":/usr/bin:/bin")
	if output, _ := outcome(t, confined(w, "ls", "--session", "s")); exists(w.Path(".mcp.json")) && !isFolder(w.Path(".mcp.json")) {
		t.Fatalf("the project's ls made .mcp.json: %s", output)
	}
	eventually(t, "the placeholder has gone", func() bool { return !exists(w.Path(".mcp.json")) })
	if w.Run(w.Command("sh", "-c", "ls")); w.Read(".mcp.json") == "" {
		t.Error("the control made no .mcp.json")
	}
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func isFolder(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

func TestASubagentsPullKeepsToItsOwnPolicy(t *testing.T) {
	w := gitWorld(t, `git init -q --bare -b main ../library/shop.git; git remote add origin ../library/shop.git; git push -qu origin main
		git clone -q ../library/shop.git ../colleague; cd ../colleague; mkdir locked; echo theirs > locked/x; git add .; git commit -qm theirs; git push -q`)
	w.Write("remit.yaml", strings.Replace(w.Read("remit.yaml"), "    grants:", "    unconfined: [git]\n    grants:", 1)+`  dev/helper:
    templates: [full-access]
    grants:
      - {id: all, paths: {allow: [./**, ../library/**]}, allowed: [read, write, action]}
    never: {paths: [./locked/**]}
`)
	w.Remit("permissions", "sync")
	run := func(subagent, line string) *exec.Cmd {
		return w.Command("bash", "-c", askHookAs(t, w, subagent, line).UpdatedInput.Command)
	}
	if output, code := outcome(t, run("helper", "git pull")); code == 0 || !strings.Contains(output, "locked/x") {
		t.Errorf("the subagent's pull gave %d: %s", code, output)
	}
	if output, code := outcome(t, run("helper", "git merge origin/main")); code == 0 && exists(w.Path("locked/x")) {
		t.Fatalf("the subagent's merge wrote locked/x: %s", output)
	}
	eventually(t, "nothing is left of locked", func() bool { return !exists(w.Path("locked")) })
	w.Run(w.Command("git", "reset", "-q", "--hard", "origin/main~"))
	if expect(t, run("", "git pull"), 0); w.Read("locked/x") != "theirs\n" {
		t.Error("the parent's pull did not write locked/x")
	}
}

func TestAClientsFolderIsProtectedWhereItWasMovedTo(t *testing.T) {
	w := newWorld(t)
	w.Write("profiles/work/settings.json", "{}")
	w.Write("profiles/new/notes.md", "")
	for _, file := range []string{"profiles/work/settings.json", "profiles/new/settings.json", "profiles/absent/settings.json"} {
		line := `python3 -c 'import os; os.makedirs("` + filepath.Dir(file) + `", exist_ok=True); open("` + file + `", "w").write("changed")'`
		moved := confined(w, line)
		moved.Env = append(moved.Env, "CLAUDE_CONFIG_DIR="+filepath.Dir(w.Path(file)))
		if expect(t, moved, 1); w.Read(file) == "changed" {
			t.Errorf("%s was written", file)
		}
		if expect(t, confined(w, line), 0); w.Read(file) != "changed" {
			t.Errorf("%s cannot be written even where it is no client's", file)
		}
	}
}

func TestAnApprovedWriteOpensNoOtherFileUnderItsRule(t *testing.T) {
	w := newWorld(t)
	w.Write(".github/other.yml", "kept\n")
	writeProgram(t, w, "gen.sh", "echo lost > .github/other.yml")
	w.Write("remit.yaml", strings.Replace(devPolicy, "    sandbox: true\n", "    sandbox: true\n    mode: ask\n", 1))
	w.Remit("permissions", "sync")
	answer := askHook(t, w, "sed -i s/push/pull/ .github/ci.yml; echo new > .github/new.yml; ./gen.sh")
	if answer.PermissionDecision != "ask" {
		t.Fatalf("got %+v", answer)
	}
	output, _ := outcome(t, w.Command("bash", "-c", answer.UpdatedInput.Command))
	if got := w.Read(".github/ci.yml") + w.Read(".github/new.yml") + w.Read(".github/other.yml"); got != "on: pull\nnew\nkept\n" {
		t.Errorf("the files hold %q after:\n%s", got, output)
	}
	if w.Run(w.Command("./gen.sh")); w.Read(".github/other.yml") != "lost\n" {
		t.Error("the control changed nothing")
	}
}

func TestARunInASessionIsLoggedOnce(t *testing.T) {
	w := newWorld(t)
	expect(t, confined(w, "echo by hand", "--session", "client:s", "--idle", "2s"), 0, "by hand")
	expect(t, w.Command("bash", "-c", askHook(t, w, "echo by the hook").UpdatedInput.Command), 0, "by the hook")
	log := w.Read(w.RemitHome + "/audit.jsonl")
	for _, command := range []string{"echo by hand", "echo by the hook"} {
		if count := strings.Count(log, `"input":{"command":"`+command+`"}`); count != 1 {
			t.Errorf("%q has %d lines in:\n%s", command, count, log)
		}
	}
}
