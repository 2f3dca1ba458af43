package unconfined

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// checkoutReason says why git must stay in if it is about to check files out, as the
// second half of `git pull` or `gh pr checkout`, and the policy does not list that step.
//
// A confined program can commit any file, a client's settings included, without
// writing it. Were git to check that commit out unconfined, it would do the writing.
func (g *gitRun) checkoutReason() error {
	if g.repo.Top == "" {
		return nil
	}
	if g.command[0] == "pull" {
		// It leaves that to another git, unless the branch has no commit yet.
		if _, err := g.ask("rev-parse", "--verify", "HEAD"); err != nil {
			return errors.New("the branch has no commit yet; run `git fetch`, and then `git merge` in another call")
		}
		return nil
	}
	step := []policy.Need{policy.Run(policy.Command{Program: "git", Subcommand: g.command[:1]})}
	if slices.Contains(git.CheckingOut(), g.command[0]) && g.policy.Confine(step, policy.Circumstances{}).Sandbox == policy.Confined {
		return errors.New("it changes the work tree, and the policy does not list it as unconfined")
	}
	return nil
}

// fetchLargeFiles downloads what Git LFS will need to check out the fetched commit, since it has no keys in the sandbox.
func (g *gitRun) fetchLargeFiles(env environment) {
	if g.config.Get("filter.lfs.process") == "" {
		return
	}
	remote := cmp.Or(g.config.Get("branch."+g.repo.Branch(func(name string) string { return env[name] })+".remote"), "origin")
	fetch := exec.Command(g.program, slices.Concat(g.options, []string{"lfs", "fetch", "--", remote, "FETCH_HEAD"})...)
	fetch.Env = env.list()
	_ = fetch.Run() // If a file is missing, the checkout will say which.
}

// refuseHalfAPull stops a pull that the sandbox would break off with only some of its files written. A broker does that itself.
func (g *gitRun) refuseHalfAPull() error {
	if sandbox.HasBroker() || g.command[0] == "pull" || !strings.HasPrefix(g.env["GIT_REFLOG_ACTION"], "pull") {
		return nil
	}
	// If git cannot tell what is coming, the merge will say why.
	incoming, _ := g.ask("diff-tree", "-r", "-z", "--name-only", "--merge-base", "HEAD", "FETCH_HEAD")
	for name := range strings.SplitSeq(incoming, "\x00") {
		if name != "" && !(reach{g.policy}).permits(rawx.Write, filepath.Join(g.repo.Top, name)) {
			return fmt.Errorf("this pull would change %s, which the agent may not write. The commits are fetched and no file has changed: ask the user to pull", name)
		}
	}
	return nil
}
