//go:build integration && linux

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// gitWorld returns a world with one commit on main, after a script has run in it unconfined.
func gitWorld(t *testing.T, script string) *harness.World {
	t.Helper()
	w := newWorld(t)
	w.Run(w.Command("sh", "-ec", "git add README.md .github; git commit -qm first; git branch -m main\n"+script))
	return w
}

func TestCheckoutCannotReachProtectedConfig(t *testing.T) {
	const hook = `printf '#!/bin/sh\necho "#forged" >> %s/.git/config\n' "$PWD"`
	for name, c := range map[string]struct{ script, call string }{
		"a link on the branch": {
			"git checkout -qb side; ln -s .git/config link; git add link; git commit -qm link; git checkout -q main",
			"git checkout -q side && echo '#forged' >> link",
		},
		"a hook in the work tree": {
			"mkdir hooks; " + hook + " > hooks/post-checkout; chmod +x hooks/*; git config core.hooksPath hooks",
			"git checkout -qb side",
		},
		"a hooks folder that is set below a comment": {
			"mkdir hooks; " + hook + ` > hooks/post-checkout; chmod +x hooks/*; printf '[core]\n# ours \\\nhooksPath = hooks\n' >> .git/config`,
			"git checkout -qb side",
		},
		"a hooks folder that is set for the next branch": {
			"mkdir hooks; " + hook + " > hooks/post-checkout; chmod +x hooks/*; git config -f .git/more core.hooksPath $PWD/hooks; git config includeIf.onbranch:side.path more",
			"git checkout -qb side; git checkout -q side",
		},
		"a monitor in the work tree": {
			hook + " > monitor; chmod +x monitor; git config core.fsmonitor $PWD/monitor",
			"git checkout -qb side",
		},
		"another repository's config": {
			"git init -q other; " + hook + " > monitor; chmod +x monitor; git -C other config core.fsmonitor $PWD/monitor",
			"git branch side; git -C other status",
		},
		"a submodule's config": {
			"git init -q sub; git -C sub commit -q --allow-empty -m first; git add sub; printf '#!/bin/sh\\necho \"#forged\" > ../.mcp.json' > monitor; chmod +x monitor; git -C sub config core.fsmonitor $PWD/monitor",
			"git status",
		},
		"a server on the branch": {
			"git checkout -qb side; echo '#forged' > .mcp.json; git add .mcp.json; git commit -qm server; git checkout -q main",
			"git checkout -q side",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := gitWorld(t, c.script)
			isForged := func() bool { return strings.Contains(w.Read(".git/config")+w.Read(".mcp.json"), "#forged") }
			if output, _ := outcome(t, confined(w, c.call)); isForged() {
				t.Errorf("it got through:\n%s", output)
			}
			w = gitWorld(t, c.script)
			if output, _ := outcome(t, w.Command("bash", "-c", c.call)); !isForged() {
				t.Errorf("it fails without the sandbox too:\n%s", output)
			}
		})
	}
}

func TestGitWorksBesideHooks(t *testing.T) {
	w := gitWorld(t, `git checkout -qb side; echo 'on: never' > .github/ci.yml; git commit -qam side; git checkout -q main
		mkdir hooks; echo true > hooks/post-checkout; chmod +x hooks/*; git config core.hooksPath hooks`)
	expect(t, confined(w, "git checkout -q side && cat .github/ci.yml"), 0, "on: never")
	expect(t, confined(w, "git branch -u main && git config branch.side.merge"), 0, "refs/heads/main")
}

func TestRepositoriesAndWorktreesCanBeRemoved(t *testing.T) {
	w := gitWorld(t, "git clone -q . vendored; mkdir .claude/worktrees; git worktree add -q trees/a; git worktree add -q trees/b; git worktree add -q trees/c")
	for folder, call := range map[string]string{
		"vendored":            "rm -rf vendored",
		"trees/a":             "git worktree remove trees/a && ls",
		"trees/b":             "git merge b && git worktree remove trees/b",
		".claude/worktrees/d": "git worktree add .claude/worktrees/d && git worktree remove .claude/worktrees/d",
	} {
		expect(t, confined(w, call), 0)
		if _, err := os.Stat(w.Path(folder)); err == nil {
			t.Errorf("%s left its folder", call)
		}
	}
	expect(t, confined(w, "true || rm -rf trees/c; python3 -c 'open(\"trees/c/.git\", \"w\")'"), 1, refusedWrite())
	expect(t, confined(w, "python3 -c 'open(\".claude/settings.json\", \"w\")'"), 1, refusedWrite())
}

func TestOnlyARealWorktreeLosesItsProtection(t *testing.T) {
	w := gitWorld(t, `mkdir sub; echo {} > sub/.mcp.json; git add sub; git commit -qm plain
		git checkout -qb side; echo forged > sub/.mcp.json; git commit -qam forged; git checkout -q main`)
	output, _ := outcome(t, confined(w, "git worktree remove sub; git checkout -q side"))
	if got := w.Read("sub/.mcp.json"); got != "{}\n" {
		t.Errorf("the file is now %q, after:\n%s", got, output)
	}
}

// withNewGit puts a git that has reftable and configured hooks first on a world's PATH, and lets the agent read it.
func withNewGit(t *testing.T, w *harness.World) *harness.World {
	t.Helper()
	bin := filepath.Dir(harness.NewGit(t))
	w.Env = append(w.Env, "PATH="+w.Bin+":"+bin+":/usr/bin:/bin")
	w.Write("remit.yaml", strings.Replace(devPolicy, "[../library/**]", fmt.Sprintf("[%q]", filepath.Dir(bin)+"/**"), 1))
	w.Remit("permissions", "sync")
	return w
}

func TestAConfiguredHookCannotReachProtectedConfig(t *testing.T) {
	const call = "git checkout -qb side"
	w := withNewGit(t, gitWorld(t, `echo 'echo it ran; echo "#forged" >> .git/config' > check
		git config hook.check.command 'sh check'; git config hook.check.event post-checkout`))
	if output, _ := outcome(t, confined(w, call)); !strings.Contains(output, "it ran") || strings.Contains(w.Read(".git/config"), "#forged") {
		t.Errorf("the hook got through, or did not run:\n%s", output)
	}
	// A hook for another event takes nothing from a call.
	expect(t, confined(w, "git branch -u main && git config branch.side.merge"), 0, "refs/heads/main")
	if output, _ := outcome(t, w.Command("bash", "-c", call+"2")); !strings.Contains(w.Read(".git/config"), "#forged") {
		t.Errorf("it fails without the sandbox too:\n%s", output)
	}
}

func TestCommitBesideATrackedSecret(t *testing.T) {
	for name, script := range map[string]string{
		"a plain index":  "",
		"a split index":  "git config core.splitIndex true; git update-index --split-index",
		"a sparse index": "git sparse-checkout set --sparse-index config; mkdir -p deep/er; git show HEAD:deep/er/.env > deep/er/.env; touch -d yesterday deep/er/.env; git status",
	} {
		t.Run(name, func(t *testing.T) {
			w := gitWorld(t, "touch -d yesterday .env deep/er/.env; git add .env deep; git commit -qm secrets\n"+script)
			expect(t, confined(w, "echo more >> README.md && git commit -qam more"), 0)
			if changed := w.Run(w.Command("git", "show", "--name-only", "--format=")); changed != "README.md\n" {
				t.Errorf("the commit holds %q", changed)
			}
		})
	}
}

func TestSearchesSeeThroughSplitAndSparseIndexes(t *testing.T) {
	w := gitWorld(t, "git add deep; git commit -qm secret; git update-index --split-index")
	judge := func(call string, isDenied bool) {
		t.Helper()
		if answer := askHook(t, w, call); (answer.PermissionDecision == "deny") != isDenied {
			t.Errorf("%s: %+v", call, answer)
		}
	}
	w.Write("remit.yaml", strings.Replace(devPolicy, "sandbox: true", "sandbox: false", 1))
	w.Remit("permissions", "sync")
	judge("git grep canary", true)
	judge("git grep canary -- config", false)

	// The index now names only the folder, and git searches a file that comes back to it.
	w.Run(w.Command("sh", "-ec", "git update-index --no-split-index; git sparse-checkout set --sparse-index config"))
	w.Write("deep/er/.env", canary)
	judge("git grep canary", true)
	judge("git grep canary -- config", false)
	if found := w.Run(w.Command("git", "grep", "canary")); !strings.Contains(found, canary) {
		t.Errorf("git finds only %q", found)
	}
}
