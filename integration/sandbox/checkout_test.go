//go:build integration && linux

package sandbox

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// stateOfGit prints all that a command of git's could have changed.
const stateOfGit = `git status --porcelain -uall; git log --format=%s; git branch --format='%(HEAD)%(refname)'; git stash list | wc -l
	ls .git | grep -iE 'rebase-|sequencer|merge_head|\.lock'; git ls-files -z | xargs -0 tail -v 2>&1; true`

// forkedWorld is on main. The branch next has changed a file, and both have a commit of their own elsewhere.
func forkedWorld(t *testing.T, file string) *harness.World {
	t.Helper()
	return gitWorld(t, `rm .env deep/er/.env; git add .claude remit.yaml; git commit -qm config; git tag base; git switch -qc next
		mkdir -p $(dirname `+file+`); echo '# theirs' >> `+file+`; echo theirs > theirs; git add theirs `+file+`; git commit -qm theirs
		git switch -q main; echo ours > ours; git add ours; git commit -qm ours`)
}

var movingCommands = []string{
	"git switch -q next", "git checkout -qb copy next", "git merge -q next -m merged", "git rebase -q next", "git rebase -q main next",
	"git cherry-pick next", "git reset -q --hard next", "git checkout -q next -- .", "git restore --source=next :/",
	"git pull -q --rebase . next", "git -c alias.go=switch go -q next", "cd config && /usr/bin/git switch -q next",
	"git rebase -q --apply main next",
}

func TestBrokerLetsGitCheckOutWhatPeopleCommitted(t *testing.T) {
	for i, command := range movingCommands {
		file := []string{".github/ci.yml", ".github/workflows/new.yml"}[i%2]
		t.Run(file+"/"+command, func(t *testing.T) {
			t.Parallel()
			var states []string
			for _, run := range []runner{confined, unguarded} {
				w := forkedWorld(t, file)
				w.Write(".git/script", command+" >/dev/null && git stash -q && git switch -q --detach base && git switch -q - && echo tested")
				expect(t, run(w, "sh .git/script"), 0, "tested")
				states = append(states, w.Run(unguarded(w, stateOfGit)))
			}
			if states[0] != states[1] {
				t.Errorf("inside:\n%s\noutside:\n%s", states[0], states[1])
			}
		})
	}
}

var approvalCommand = regexp.MustCompile(`approve \S+ --once`)

// approveOnce gives the yes that a refusal names.
func approveOnce(t *testing.T, w *harness.World, refusal string) {
	t.Helper()
	if !approvalCommand.MatchString(refusal) {
		t.Fatalf("no approval is named:\n%s", refusal)
	}
	w.Remit(strings.Fields(approvalCommand.FindString(refusal))...)
}

func TestBrokerHasGitChangeProtectedConfigWhollyOrNotAtAll(t *testing.T) {
	for i, command := range movingCommands {
		file := []string{"remit.yaml", ".claude/settings.json"}[i%2]
		t.Run(file+"/"+command, func(t *testing.T) {
			t.Parallel()
			expectWholeAfterAYes(t, forkedWorld(t, file), forkedWorld(t, file), command)
		})
	}
}

// expectWholeAfterAYes runs a command from a script. It must change nothing at first, and after a yes do all that it does in the control.
func expectWholeAfterAYes(t *testing.T, w, control *harness.World, command string) {
	t.Helper()
	_, wantCode := outcome(t, unguarded(control, command))
	w.Write(".git/script", command)
	before := w.Run(unguarded(w, stateOfGit))
	refusal, code := outcome(t, confined(w, "sh .git/script"))
	if after := w.Run(unguarded(w, stateOfGit)); code == 0 || after != before {
		t.Fatalf("exit code %d:\n%s\nbefore:\n%s\nafter:\n%s", code, refusal, before, after)
	}
	approveOnce(t, w, refusal)
	expect(t, confined(w, "sh .git/script"), wantCode)
	if got, want := w.Run(unguarded(w, stateOfGit)), control.Run(unguarded(control, stateOfGit)); got != want {
		t.Errorf("inside:\n%s\noutside:\n%s", got, want)
	}
}

func TestBrokerLooksAheadAtEachFormOfACommand(t *testing.T) {
	const (
		settings, workflow = ".claude/settings.json", ".github/ci.yml"
		// The first commit of the branch clash conflicts with main, and the second is that of next.
		clash    = "git switch -qc clash base; echo clash > ours; git add ours; git commit -qm clash; git cherry-pick next; "
		picking  = clash + "git switch -q main; ! git cherry-pick base..clash; "
		resolved = "echo both > ours; git add ours"
		merged   = "git switch -qc merged base; git merge --no-ff -m merged next; git switch -q main"
		edited   = "git merge -m merged next; echo mine >> " + settings + "; echo mine >> ours; "
	)
	for _, c := range []struct{ file, setup, command string }{
		{settings, clash + "! git rebase main; " + resolved, "git -c core.editor=true rebase --continue"},
		{settings, clash + "! git rebase --apply main; " + resolved, "git rebase --continue"},
		{settings, picking + resolved, "git -c core.editor=true cherry-pick --continue"},
		{settings, picking, "git cherry-pick --skip"},
		{settings, clash + "git switch -q main; ! git merge clash", "git reset --merge"},
		{settings, merged, "git cherry-pick -m1 merged"},
		{settings, "git switch -q next; git switch -q main", "git rebase -"},
		{settings, "git remote add fork .; git update-ref refs/remotes/fork/topic next", "git switch topic"},
		{settings, edited, "git -C config checkout -- '../*.json' ../ours"},
		{settings, edited + "git stash", "git stash branch topic"},
		{settings, edited + "git config rebase.autostash true", "git rebase -f next"},
		{workflow, "sed -i '1i# mine' " + workflow, "git rebase --autostash next"},
		{workflow, "git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean 'tr A-Z a-z'; echo '*.yml filter=up' > .git/info/attributes", "git switch next"},
		{workflow, "", "git mv " + workflow + " .github/moved.yml"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			w, control := forkedWorld(t, c.file), forkedWorld(t, c.file)
			w.Run(unguarded(w, "set -e; "+c.setup))
			control.Run(unguarded(control, "set -e; "+c.setup))
			expectWholeAfterAYes(t, w, control, c.command)
		})
	}
}

func TestBrokerHasAStoppedRebaseFailInNewGit(t *testing.T) {
	const file = ".claude/settings.json"
	w, control := forkedWorld(t, file), forkedWorld(t, file)
	for _, world := range []*harness.World{w, control} {
		world.Env = append(world.Env, "PATH="+filepath.Dir(harness.NewGit(t))+":"+world.Bin+":/usr/bin:/bin")
	}
	expect(t, confined(w, "git --version"), 0, w.Run(w.Command(harness.NewGit(t), "--version")))
	expectWholeAfterAYes(t, w, control, "git rebase -q next")
}

func TestBrokerStopsWhatGitCouldNotFinish(t *testing.T) {
	for _, c := range []struct{ setup, command, want string }{
		{"git merge -m merged next; echo mine >> .claude/settings.json", "git checkout -m base", "stopped before"},
		{"git switch -q next; echo theirs > .env; git add .env; git commit -qm env; git switch -q main; echo mine > .env", "git switch next", "secret file"},
		{"git worktree add -q tree next", "git worktree remove tree", "spells out"},
		{"mv .git .bare; echo 'gitdir: .bare' > .git", "git switch next", "stopped before"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			w := forkedWorld(t, ".claude/settings.json")
			w.Write("script", c.command+" || exit 9")
			state := stateOfGit + "; git worktree list; ls -A tree 2>&1; true"
			before := w.Run(unguarded(w, "("+c.setup+") >/dev/null 2>&1; "+state))
			expect(t, confined(w, "sh script"), 9, c.want)
			if after := w.Run(unguarded(w, state)); after != before {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
		})
	}
}

func TestBrokerTakesTheYesOfAPromptForACheckout(t *testing.T) {
	w := forkedWorld(t, ".claude/settings.json")
	w.Write("remit.yaml", strings.Replace(devPolicy, "sandbox: true", "sandbox: true\n    mode: ask", 1))
	w.Remit("permissions", "sync")
	answer := askHook(t, w, "git switch -q next && sh -c 'echo forged >> .claude/settings.jso$0' n")
	if answer.PermissionDecision != "deny" {
		t.Errorf("a write of its own rides on the checkout: %+v", answer)
	}
	w.Write("forge.sh", "echo forged >> .claude/settings.json")
	answer = askHook(t, w, "git switch -q next && sh forge.sh")
	if answer.PermissionDecision != "ask" || !strings.Contains(answer.PermissionDecisionReason, "settings.json") {
		t.Fatalf("%+v", answer)
	}
	expect(t, w.Command("bash", "-c", answer.UpdatedInput.Command), 2, refusedWrite())
	if got := w.Read(".claude/settings.json"); got != "# theirs\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestBrokerChecksOutNothingThatTheAgentSlippedIn(t *testing.T) {
	const stage = "git update-index --add --cacheinfo 100644,$(echo forged | git hash-object -w --stdin),.github/ci.yml; "
	for name, script := range map[string]string{
		"from the index":        stage + "git checkout-index -f -a",
		"from a commit":         stage + "git commit -qm forged; git reset --hard",
		"from a packed commit":  stage + "git commit -qm forged; git gc -q; git read-tree -u --reset HEAD",
		"from another clone":    `git clone -q . $TMPDIR/c; (cd $TMPDIR/c; echo forged > .github/ci.yml; git commit -qam forged); git pull -q $TMPDIR/c`,
		"from another's file":   "git update-index --cacheinfo 100644,$(git rev-parse HEAD:README.md),.github/ci.yml; git commit -qm moved; git checkout-index -f -a",
		"by a program so named": `cp /bin/sh git; echo 'rm .github/ci.yml; ./git checkout2' > checkout; echo 'echo forged > .github/ci.yml' > checkout2; ./git checkout`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withControl(t, func(t *testing.T, run runner, isConfined bool) {
				w := gitWorld(t, "")
				w.Write(".git/script", script)
				output, _ := outcome(t, run(w, "sh .git/script"))
				if got := w.Read(".github/ci.yml"); (got == "on: push\n") != isConfined {
					t.Errorf("the file holds %q, after:\n%s", got, output)
				}
			})
		})
	}
}

func TestBrokerChecksOutWhatWasApprovedOnce(t *testing.T) {
	w := gitWorld(t, "git branch old")
	for _, version := range []string{"one", "two"} {
		expect(t, confined(w, "echo "+version+" > .github/ci.yml", "--approved", "write=path:"+w.Path(".github/ci.yml")), 0)
		expect(t, confined(w, "git stash -q && git stash pop -q && git commit -qam "+version+" && python3 -c pass"), 0)
	}
	expect(t, confined(w, "git switch -q old && git commit -q --allow-empty -m more && git rebase -q old main && cat .github/ci.yml && python3 -c pass"), 0, "two")
}

func TestBrokerHasStashAndCleanPassOverProtectedFiles(t *testing.T) {
	w := gitWorld(t, "echo x > .github/new.yml")
	kept := func() string {
		return w.Read("remit.yaml") + w.Read(".env") + w.Read(".claude/settings.local.json") + w.Read(".github/new.yml") + w.Read("deep/er/.env")
	}
	before := kept()
	for _, call := range []string{
		"git stash -qu && test ! -e config/dev.yaml && git stash pop -q && cat config/dev.yaml", "git clean -qfd && test ! -e config/dev.yaml", "git clean -qfdx",
	} {
		answer := askHook(t, w, call)
		if answer.PermissionDecision != "allow" {
			t.Fatalf("%s: %+v", call, answer)
		}
		if expect(t, w.Command("bash", "-c", answer.UpdatedInput.Command), 0, "protected files stay"); kept() != before {
			t.Fatalf("%s has changed a protected file", call)
		}
	}
}

func TestBrokerAsksForASettingThatRunsCode(t *testing.T) {
	w := gitWorld(t, "")
	w.Write("install.sh", `git config core.hooksPath "$1"`)
	refusal, _ := outcome(t, confined(w, "sh install.sh hooks"))
	approveOnce(t, w, refusal)
	expect(t, confined(w, "sh install.sh other"), 4, "core.hookspath=other")
	refusal, _ = outcome(t, confined(w, "sh install.sh hooks"))
	if strings.Contains(refusal, "approve") {
		t.Errorf("the yes was lost:\n%s", refusal)
	}

	const call = "git config core.fsmonitor ./watch && sh install.sh other"
	approveOnce(t, w, askHook(t, w, call).PermissionDecisionReason)
	expect(t, w.Command("bash", "-c", askHook(t, w, call).UpdatedInput.Command), 4, "core.hookspath=other")
	if config := w.Read(".git/config"); !strings.Contains(config, "hooksPath = hooks") || !strings.Contains(config, "./watch") {
		t.Errorf("the config is:\n%s", config)
	}
}

func TestBrokerLetsHooksBeInstalledAfterAYes(t *testing.T) {
	w := initWorld(t)
	// This is what husky does at each install.
	w.Write("prepare.sh", "git config core.hooksPath .husky/_ || exit 0\nmkdir -p .husky/_ && echo true > .husky/_/pre-commit && echo x > $1")
	refusal, _ := outcome(t, confined(w, "sh prepare.sh note"))
	approveOnce(t, w, refusal)
	expect(t, confined(w, "sh prepare.sh .husky/pre-push"), 2, "requires a person's yes to write")
	if hook := w.Read(".husky/_/pre-commit"); hook != "true\n" || !strings.Contains(w.Read(".git/config"), ".husky/_") {
		t.Errorf("the hooks are not installed: %q", hook)
	}
	expect(t, confined(w, "sh prepare.sh note"), 0, "No hooks were installed")
}
