package governor_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

const guardingLosses = `
agents:
  dev:
    mode: ask
    sandbox: auto
    tools: [Bash, Write]
    executables: ["*"]
    grants: [{id: all, paths: {allow: [./**, ../scratch/**]}, allowed: [read, write, action]}]
    confirm: {commands: [git reset --hard]}
`

func TestLossesNeedAYesWhereThereIsNoBroker(t *testing.T) {
	w := governortest.New(t, guardingLosses)
	for _, name := range []string{"src/edited.go", "src/saved.go", "lib/saved.go", "lib/touched.go"} {
		w.Write(name, "committed")
	}
	w.Write(".gitignore", "dist/\n*.log\n")
	setUp := exec.Command("sh", "-c", "git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm first && touch -t 200001010000 lib/touched.go")
	setUp.Dir, setUp.Env = w.Project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.Root}
	if output, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, name := range []string{"src/edited.go", "notes/new.md", "dist/deep/app.js", "lib/run.log", "lib/__pycache__/a.pyc", "../scratch/a"} {
		w.Write(name, "not saved")
	}
	judge := func(call analysis.Call, hasBroker bool) governor.Ruling {
		call.Dir = w.Project
		ruling, err := w.Preview(governor.Request{
			Point: audit.Hook, Agent: "dev", Getenv: os.Getenv, Calls: []analysis.Call{call},
			CanPrompt: true, CanConfine: call.Tool == "Bash", Offer: policy.Offer{Unsupported: !hasBroker},
		})
		if err != nil {
			t.Fatal(err)
		}
		return ruling
	}
	shell := func(command string) analysis.Call {
		return analysis.Call{Tool: "Bash", Input: analysis.Input{Command: command}}
	}

	for reason, commands := range map[string][]string{
		"discard unsaved work in " + w.Path("src/edited.go"): {
			"find src -delete", "find . -name 'e*.go' -exec rm {} +", "git ls-files -z src | xargs -0 rm", "rm src/edited.go", "rm src/*", "unlink src/edited.go",
			"git rm -rf src", "git checkout :/", "git -C lib checkout HEAD :/src", "git checkout HEAD src", "git restore '*.go'", "git switch -f main",
			"git read-tree --reset -u HEAD", "git checkout-index -af", "cd lib && find . -type f -delete; cd ../src && find . -type f -delete",
		},
		"discard unsaved work in " + w.Path("notes/new.md"): {"find notes -type f -delete", "rm notes/*", "git clean -fd", "rm -r notes"},
		"discard history": {
			"git reflog expire --expire=now --all", "git gc --prune=now", "git gc --pru=all", "git prune", "git repack -ad", "git update-ref -d refs/heads/main",
		},
		"only git may write under .git": {
			"find .git/objects -type f -delete", "find . -name HEAD -delete", "echo > .git/HEAD", "mv .git/refs old", "cp src/saved.go .git/index",
		},
	} {
		for _, command := range commands {
			if got := judge(shell(command), false); got.Verdict != policy.Prompt || !strings.Contains(got.Explain(), reason) {
				t.Errorf("%s: %s, %s", command, got.Verdict, got.Explain())
			}
			if got := judge(shell(command), true); got.Verdict != policy.Allow {
				t.Errorf("with a broker, %s: %s", command, got.Explain())
			}
		}
	}
	for _, command := range []string{
		"find lib -delete", "rm src/saved.go lib/touched.go", "rm notes/new.md", "find dist -delete", "rm dist/deep/*", "find . -name '*.pyc' -delete",
		"find . -name '*.log' -delete", "find ../scratch -delete", "mv src/edited.go src/moved.go", "git mv src new", "git rm -r --cached src", "git rm -r src",
		"git rm -rf lib", "git checkout HEAD lib", "git checkout -b topic", "git restore --staged src", "git reset HEAD", "git stash -u", "git gc", "git gc --prune=never",
		"git prune -n", "git reflog", "git repack -Ad", "git update-ref refs/heads/x HEAD", "git add -A && git commit -m x", "git init", "cat .git/HEAD", "git clean -n",
	} {
		if got := judge(shell(command), false); got.Verdict != policy.Allow {
			t.Errorf("%s: %s", command, got.Explain())
		}
	}
	if got := judge(analysis.Call{Tool: "Write", Input: analysis.Input{FilePath: w.Path(".git/HEAD")}}, true); got.Verdict != policy.Prompt {
		t.Errorf("a file tool's write under .git: %s", got.Verdict)
	}

	w.SetPolicy(strings.Replace(guardingLosses, "git reset --hard", "git push", 1))
	if got := judge(shell("find src -delete"), false); got.Verdict != policy.Allow {
		t.Errorf("under a policy that lets work be discarded: %s", got.Explain())
	}
}
