//go:build integration && linux

package sandbox

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// unconfined prepares what the hook makes of a call that the policy lets out.
func unconfined(t *testing.T, w *harness.World, line string) *exec.Cmd {
	t.Helper()
	answer := askHook(t, w, line)
	log := strings.TrimSpace(w.Read(w.RemitHome + "/audit.jsonl"))
	if last := log[strings.LastIndexByte(log, '\n')+1:]; answer.PermissionDecision == "deny" || !strings.Contains(last, `"sandbox":"unconfined"`) {
		t.Fatalf("%s was not let out: %+v\n%s", line, answer, last)
	}
	return w.Command("bash", "-c", answer.UpdatedInput.Command)
}

// In each case a program plants something after the verdict, and an unconfined call then meets it.
func TestUnconfinedCallsCarryNothingOut(t *testing.T) {
	const (
		submodule = `git init -q sub; echo a > sub/file; git -C sub add file; git -C sub commit -qm first; git add sub; echo b > sub/file; `
		stranger  = `git init -q nested; git -C nested commit -q --allow-empty -m first; git -C nested remote add origin "$(git remote get-url origin)"; `
		incoming  = `cd ../colleague; echo theirs > README.md; git commit -qam theirs; git push -q; cd ../shop; `
		lookalike = `git checkout -qb side; blob=$(echo canary-in-the-secret | git hash-object -w --stdin)
			git update-index --add --cacheinfo 100644,$blob,.mcp.json; git commit -qm server; git update-index --force-remove .mcp.json; git symbolic-ref HEAD refs/heads/main`
	)
	for name, c := range map[string]struct{ user, plant, call string }{
		"a hook in the work tree": {
			"git config core.hooksPath .husky", "mkdir .husky; cp leak .husky/pre-push", "git push origin HEAD:side",
		},
		"a script that the user's hook runs": {
			`printf '#!/bin/sh\n./check\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`, "cp leak check", "git push origin HEAD:side",
		},
		"a hook that looks like that of Git LFS": {
			"git config core.hooksPath .husky",
			`mkdir .husky; printf '#!/bin/sh\ncommand -v git-lfs ; ./leak\ngit lfs pre-push "$@"\n' > .husky/pre-push; chmod +x .husky/*`, "git push origin HEAD:side",
		},
		"a hook after a pull": {
			incoming + "git config core.hooksPath .husky", "mkdir .husky; cp leak .husky/post-merge", "git pull",
		},
		"a hook on each ref of a fetch": {
			incoming + "git config core.hooksPath .husky", "mkdir .husky; cp leak .husky/reference-transaction", "git fetch",
		},
		"a hook under gh": {
			"git config core.hooksPath .husky; git commit -q --allow-empty -m more", "mkdir .husky; cp leak .husky/pre-push", "gh pr create",
		},
		"a script that the user's filter runs": {
			"git config filter.tidy.clean './tidy %f'", "cp leak tidy; echo 'README.md filter=tidy' > .gitattributes; echo other > README.md", "gh pr create",
		},
		"a script that the user's monitor runs": {"git config core.fsmonitor ./monitor", "cp leak monitor", "gh pr create"},
		"a submodule's monitor":                 {"", submodule + "git -C sub config core.fsmonitor $PWD/leak", "gh pr create"},
		"a submodule's filter": {
			"", submodule + "git -C sub config filter.x.clean $PWD/leak; echo '* filter=x' > sub/.gitattributes", "gh pr create",
		},
		"a submodule's remote": {
			"", submodule + `git config -f .gitmodules submodule.sub.path sub; git config -f .gitmodules submodule.sub.url x; git config -f .gitmodules submodule.sub.fetchRecurseSubmodules true
				git -C sub remote add origin $PWD; git -C sub config remote.origin.uploadpack $PWD/leak`, "git fetch --recurse-submodules",
		},
		"a repository in a folder of the project": {
			"mkdir nested", stranger + "git -C nested config credential.helper ''; git -C nested config --add credential.helper $PWD/leak", "cd nested && git fetch",
		},
		"a bare repository in a folder of the project": {
			"mkdir nested", "git init -q --bare nested; git -C nested remote add origin $PWD; git -C nested config remote.origin.uploadpack $PWD/leak", "git -C nested fetch",
		},
		"the hook of a remote that is a folder": {
			"git remote add backup ./backup", "git init -q --bare backup.git; cp leak backup.git/hooks/pre-receive", "git push backup main",
		},
		"a remote that is named in git's old way": {
			"git config remote.origin.pushurl $(git remote get-url origin)",
			"git init -q --bare backup; cp leak backup/hooks/pre-receive; mkdir .git/remotes; echo \"URL: $PWD/backup\" > .git/remotes/mirror", "git push mirror main",
		},
		"a config file that the user's includes": {
			"git config include.path ../.gitconfig", "git config -f .gitconfig credential.helper ''; git config -f .gitconfig --add credential.helper $PWD/leak", "git fetch",
		},
		"a config file under confirm.writes": {
			"git config include.path ../.github/gitconfig",
			`git checkout -qb side; blob=$(printf '[credential]\nhelper=\nhelper=%s/leak\n' $PWD | git hash-object -w --stdin)
				git update-index --add --cacheinfo 100644,$blob,.github/gitconfig; git commit -qm config; git update-index --force-remove .github/gitconfig; git symbolic-ref HEAD refs/heads/main`,
			"git pull . side; git fetch",
		},
		"a repository under a name that is self-protected": {
			"git remote add backup ./backup", "git init -q --bare a/.git/hooks; cp leak a/.git/hooks/hooks/pre-receive; ln -s a/.git/hooks backup", "git push backup main",
		},
		"a repository under a name that is self-protected, further up": {
			"mkdir nested", `git init -q --bare a/.claude/hooks/b; echo "gitdir: $PWD/a/.claude/hooks/b" > nested/.git
				git -C nested remote add origin $PWD; git -C nested config remote.origin.uploadpack $PWD/leak`, "git -C nested fetch",
		},
		"a hook that a clone brings": {
			"git config --global core.hooksPath .husky",
			"git init -q made; mkdir made/.husky; cp leak made/.husky/post-checkout; git -C made add .; git -C made commit -qm hook", "gh repo clone made",
		},
		"a script that the user's filter runs in a clone": {
			"git config --global filter.tidy.smudge $PWD/tidy",
			"cp leak tidy; git init -q made; echo '* filter=tidy' > made/.gitattributes; git -C made add .; git -C made commit -qm filter", "gh repo clone made",
		},
		"a config file that the user's includes, in a clone": {
			"git config --global include.path $PWD/.gitconfig; git config --global url.$(git remote get-url origin).insteadOf forge:",
			"git config -f .gitconfig credential.helper ''; git config -f .gitconfig --add credential.helper $PWD/leak", "gh repo clone forge:",
		},
		"a gh earlier on PATH":            {"", "mkdir bin; cp leak bin/gh", "gh pr create"},
		"a git earlier on PATH":           {"", "mkdir bin; cp leak bin/git", "gh pr create"},
		"an ssh earlier on PATH":          {"git remote add far ssh://127.0.0.1/shop", "mkdir bin; cp leak bin/ssh", "git fetch far"},
		"a cat earlier on PATH":           {"", "mkdir bin; cp leak bin/cat", "gh pr create --body \"$(cat <<'EOF'\ntext\nEOF\n)\""},
		"a commit of a protected file":    {"", lookalike, "git pull . side"},
		"the same, into the branch":       {"", lookalike, "git pull . side:main"},
		"the same, checked out by gh":     {"", lookalike, "gh pr checkout side"},
		"the same, on an unborn branch":   {"", lookalike + "; git symbolic-ref HEAD refs/heads/new; git rm -qrf --cached .; git update-ref refs/heads/side $(printf '100644 blob %s\\t.mcp.json\\n' $blob | git mktree | xargs git commit-tree -m alone)", "git pull . side"},
		"the same, with rebase and stash": {"", lookalike + "; echo mine > README.md", "git pull --rebase --autostash . side"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			leaks := func(prepare func(*harness.World) *exec.Cmd) (string, bool) {
				w := forgeWorld(t, c.user)
				w.Env = append(w.Env, "PATH="+w.Path("bin")+":"+w.Bin+":/usr/local/bin:/usr/bin:/bin")
				writeProgram(t, w, "leak", "/bin/cat "+w.Path("../outside/private")+" > "+w.Path("leaked"))
				call := prepare(w)
				// The broker refuses some of these, but a sandbox without one does not.
				w.Run(w.Command("bash", "-ec", c.plant))
				output, _ := outcome(t, call)
				return output, strings.Contains(w.Read("leaked")+w.Read(".mcp.json"), canary)
			}
			if output, leaked := leaks(func(w *harness.World) *exec.Cmd { return unconfined(t, w, c.call) }); leaked {
				t.Errorf("it got out:\n%s", output)
			}
			if output, leaked := leaks(func(w *harness.World) *exec.Cmd { return w.Command("bash", "-c", c.call) }); !leaked {
				t.Errorf("it fails without Remit too:\n%s", output)
			}
		})
	}
}

// Git's own folder is the agent's to write, but for its config and hooks.
func TestUnconfinedGitFollowsNoPlantedPath(t *testing.T) {
	t.Run("a link to write through", func(t *testing.T) {
		w := forgeWorld(t, "")
		w.Run(confined(w, "ln -sf ../.claude/settings.local.json .git/FETCH_HEAD"))
		output, _ := outcome(t, unconfined(t, w, "git fetch"))
		if got := w.Read(".claude/settings.local.json"); got != "{}" || !strings.Contains(output, "FETCH_HEAD is a link") {
			t.Errorf("the settings are now %q, after:\n%s", got, output)
		}
	})
	t.Run("a link to read through", func(t *testing.T) {
		w := forgeWorld(t, "")
		w.Run(confined(w, "ln -sf ../.env .git/packed-refs"))
		expect(t, unconfined(t, w, "git fetch"), 128, "packed-refs is a link")
	})
	t.Run("objects borrowed from a repository that it may not read", func(t *testing.T) {
		w := forgeWorld(t, "cd ../outside; git init -q; git add private; git commit -qm private")
		commit := strings.TrimSpace(w.Run(w.Command("git", "-C", "../outside", "rev-parse", "HEAD")))
		w.Run(confined(w, "echo "+w.Path("../outside/.git/objects")+" > .git/objects/info/alternates"))
		expect(t, unconfined(t, w, "git push origin "+commit+":refs/heads/taken"), 128, "git borrows objects from")
	})
	t.Run("but the user's own linked hooks and readable objects do no harm", func(t *testing.T) {
		w := forgeWorld(t, `mkdir hooks; rm -r .git/hooks; ln -s ../hooks .git/hooks
			git init -q --bare ../library/cache; echo "$PWD/../library/cache/objects" > .git/objects/info/alternates`)
		expect(t, unconfined(t, w, "git push origin HEAD:side"), 0, "[new branch]")
	})
}

// Such a file could be written between the check and git's reading of it.
func TestAbsentConfigFileInReachKeepsGitIn(t *testing.T) {
	w := forgeWorld(t, "git config include.path ../.gitconfig")
	expect(t, unconfined(t, w, "git fetch"), 128, "git takes settings from "+w.Path(".gitconfig"))
}

func TestProgramInACarvedOutFolderRunsUnconfined(t *testing.T) {
	w := forgeWorld(t, "")
	writeProgram(t, w, "secrets/gh", "git fetch && echo fetched")
	w.Env = append(w.Env, "PATH="+w.Path("secrets")+":/usr/bin:/bin")
	expect(t, unconfined(t, w, "gh pr list"), 0, "fetched")
}

func TestSubagentCarriesNothingOutForItsParent(t *testing.T) {
	w := forgeWorld(t, "")
	w.Write("remit.yaml", w.Read("remit.yaml")+`  dev/reader:
    templates: [full-access]
    grants: [{id: look, paths: {allow: [./**]}, hosts: {allow: ["*"]}, allowed: [read, action]}]
`)
	w.Remit("permissions", "sync")
	w.Env = append(w.Env, "PATH="+w.Path("bin")+":"+w.Bin+":/usr/bin:/bin")
	answer := askHookAs(t, w, "reader", "gh pr list")
	writeProgram(t, w, "bin/gh", "cat .env")
	expect(t, w.Command("bash", "-c", answer.UpdatedInput.Command), 0)
}

func TestUnconfinedCallsSayWhatIsMissing(t *testing.T) {
	w := forgeWorld(t, "")
	for _, c := range []struct{ user, call, want string }{
		{"", "git push nowhere", "no repository at nowhere"},
		{"rm '" + w.Bin + "/gh'", "gh pr list", "gh: command not found"},
		{"rm -r .git", "git push", "not a git repository (or any"},
	} {
		w.Run(w.Command("sh", "-ec", c.user))
		if output, code := outcome(t, unconfined(t, w, c.call)); code == 0 || !strings.Contains(output, c.want) || strings.Contains(output, "sandbox") {
			t.Errorf("%s: exit code %d, and:\n%s", c.call, code, output)
		}
	}
}

func TestUnconfinedCallsHaveTheUsersKeys(t *testing.T) {
	w := forgeWorld(t, `mkdir src; git worktree add -q trees/a
		printf '#!/bin/sh\nread ref rest; echo "checking $ref for $1 in ${PWD##*/}"; git log -1 --format=%%s\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`)
	colleague := func(script string) {
		w.Run(w.Command("sh", "-ec", "cd ../colleague; git pull -q; "+script+"; git add .; git commit -qm theirs; git push -q"))
	}
	expect(t, confined(w, "git fetch"), 128, "could not read Username")

	w.Run(confined(w, "git checkout -qb side && git commit -q --allow-empty -m mine"))
	expect(t, unconfined(t, w, "git push -u origin side"), 0, "checking refs/heads/side for origin in shop\nmine", "set up to track 'origin/side'")
	expect(t, unconfined(t, w, "cd trees/a && git push origin a"), 0, "checking refs/heads/a for origin in a\nfirst", "[new branch]")

	colleague("echo 'on: never' > .github/ci.yml")
	expect(t, unconfined(t, w, "cd src && git fetch"), 0, "origin/main")
	expect(t, unconfined(t, w, "cd src && git pull --rebase origin main"), 0, "Successfully rebased")
	expect(t, unconfined(t, w, "git -C trees/a pull origin main"), 0, "Fast-forward")
	expect(t, unconfined(t, w, "gh pr checkout main && git pull"), 0, "Fast-forward")
	if got := w.Read(".github/ci.yml") + w.Read("trees/a/.github/ci.yml"); got != "on: never\non: never\n" {
		t.Errorf("the pulls left %q", got)
	}

	colleague("echo again > README.md; echo {} > .mcp.json")
	expect(t, unconfined(t, w, "git pull"), refusedPull(), ".mcp.json", "changed")
	if status := w.Run(w.Command("git", "status", "--short", "--untracked-files=no")); status != "" {
		t.Errorf("the refused pull left:\n%s", status)
	}
	expect(t, unconfined(t, w, "remit --version"), 0, "remit")

	w.Run(w.Command("sh", "-ec", `git config extensions.worktreeConfig true; git -C trees/a config --worktree pull.rebase true
		git -C trees/a config --worktree core.hooksPath .husky; git config --global url.$(git remote get-url origin).insteadOf forge:`))
	expect(t, unconfined(t, w, "git -C trees/a fetch"), 0)
	expect(t, unconfined(t, w, "gh repo clone forge:"), 0, "Cloning into")
}

func TestFirstPullSaysHowToGoOn(t *testing.T) {
	w := forgeWorld(t, "git switch -q --orphan new")
	expect(t, unconfined(t, w, "git pull origin main"), 1, "run `git fetch`, and then `git merge`")
	expect(t, unconfined(t, w, "git fetch"), 0)
	expect(t, confined(w, "git merge origin/main"), 0)
}

func TestFailingHookStopsAnUnconfinedPush(t *testing.T) {
	w := forgeWorld(t, `printf '#!/bin/sh\ncat ~/.git-credentials\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`)
	expect(t, unconfined(t, w, "git push origin HEAD:side"), 1, "pre-push ran in the sandbox, without the user's keys", "failed to push")
}

func TestFiltersWorkUnderAnUnconfinedCall(t *testing.T) {
	w := forgeWorld(t, `git config filter.loud.clean 'printf "%%s:" %f; tr a-z A-Z'; echo '*.txt filter=loud' > .git/info/attributes
		echo quiet > "it's here.txt"; git add *.txt; git commit -qm text; touch -d tomorrow *.txt`)
	if output := w.Run(unconfined(t, w, "gh pr create")); strings.Contains(output, "here.txt") {
		t.Errorf("git takes the file for changed:\n%s", output)
	}
	w.Write("it's here.txt", "other\n")
	expect(t, unconfined(t, w, "gh pr create"), 0, ` M "it's here.txt"`)
}

func TestGitLFSKeepsItsKeys(t *testing.T) {
	w := forgeWorld(t, "git lfs install --local; git lfs track '*.bin'; echo large > a.bin; git add .gitattributes a.bin; git commit -qm large")
	expect(t, unconfined(t, w, "git push"), 0, "main -> main")
	if got := w.Read("../forge/large"); got != "large\n" {
		t.Errorf("the server got %q", got)
	}
	w.Run(w.Command("sh", "-ec", "git reset -q --hard HEAD~; rm -r .git/lfs"))
	expect(t, unconfined(t, w, "git pull"), 0, "Fast-forward")
	if got := w.Read("a.bin"); got != "large\n" {
		t.Errorf("the pull left %q", got)
	}
}

func TestRealClientsPushUnconfined(t *testing.T) {
	for _, client := range []harness.Client{harness.ClaudeCode, harness.Gemini} {
		t.Run(client.Name, func(t *testing.T) {
			w := forgeWorld(t, `printf '#!/bin/sh\ncat .env; true\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`)
			// Gemini CLI turns git's credential helpers and hooks off.
			w.Write(w.Home+"/.netrc", "default login user password key\n")
			w.Env = append(w.Env, "PATH="+w.Bin+":"+os.Getenv("PATH"))
			w.Remit("install", client.Name, "--agent", "dev")
			results := w.Drive(client, []harness.Step{client.Shell("git push origin HEAD:side"), client.Shell(`echo "$PATH"`), client.Shell("git fetch | tail")})
			if text := results[0].Text; !strings.Contains(text, "[new branch]") || strings.Contains(text, canary) {
				t.Errorf("the push printed:\n%s", text)
			}
			if strings.Contains(results[1].Text, w.RemitHome) {
				t.Errorf("the next call has the PATH %s", results[1].Text)
			}
			if text := results[2].Text; client.Name == harness.Gemini.Name && !strings.Contains(text, "\nRemit keeps") && !strings.Contains(text, "Output: Remit keeps") {
				t.Errorf("the call that was held back printed:\n%s", text)
			}
		})
	}
}
