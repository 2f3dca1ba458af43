//go:build integration && linux

package sandbox

import (
	"os"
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
	expect(t, confined(w, "true || rm -rf trees/c; python3 -c 'open(\"trees/c/.git\", \"w\")'"), 1, "Read-only")
	expect(t, confined(w, "python3 -c 'open(\".claude/settings.json\", \"w\")'"), 1, "Read-only")
}

func TestOnlyARealWorktreeLosesItsProtection(t *testing.T) {
	w := gitWorld(t, `mkdir sub; echo {} > sub/.mcp.json; git add sub; git commit -qm plain
		git checkout -qb side; echo forged > sub/.mcp.json; git commit -qam forged; git checkout -q main`)
	output, _ := outcome(t, confined(w, "git worktree remove sub; git checkout -q side"))
	if got := w.Read("sub/.mcp.json"); got != "{}\n" {
		t.Errorf("the file is now %q, after:\n%s", got, output)
	}
}
