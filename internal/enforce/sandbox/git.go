package sandbox

import (
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func runs(needs []policy.Need, command string) bool {
	return slices.ContainsFunc(needs, func(need policy.Need) bool { return need.Command != nil && need.Command.String() == command })
}

func runsGit(needs []policy.Need, subcommands ...string) bool {
	return slices.ContainsFunc(needs, func(need policy.Need) bool { return isGit(need.Command, subcommands...) })
}

func isGit(command *policy.Command, subcommands ...string) bool {
	return command != nil && command.Program == "git" && len(command.Subcommand) > 0 && slices.Contains(subcommands, command.Subcommand[0])
}

func checksOut(needs []policy.Need) bool { return runsGit(needs, git.CheckingOut()...) }

// isGitAlone reports whether a call changes a repository, and runs no program but git and those that only print.
func isGitAlone(needs []policy.Need) bool {
	changeRepository := append(git.CheckingOut(), "init", "config", "remote", "branch", "worktree", "fetch", "push")
	runNoCode := []string{"add", "commit", "status", "log", "diff", "show", "rev-parse", "rev-list", "ls-files"}
	onlyPrint := []string{"cat", "date", "echo", "grep", "head", "ls", "printf", "pwd", "tail", "test", "true", "wc"}
	return runsGit(needs, changeRepository...) && !slices.ContainsFunc(needs, func(need policy.Need) bool {
		command := need.Command
		return need.Capabilities.Contains(rawx.Execute) || need.Cause != "" && need.Cause != policy.ProjectCode ||
			command != nil && !slices.Contains(onlyPrint, command.Program) && !isGit(command, changeRepository...) && !isGit(command, runNoCode...)
	})
}

// mayRunRepositoryCode reports whether a call has git look at a repository whose config or hooks
// could be a program's work: one that is not the project's, or a submodule, as `git status` does.
func mayRunRepositoryCode(p *policy.Policy, needs []policy.Need) bool {
	if !slices.ContainsFunc(needs, func(need policy.Need) bool { return need.Command != nil && need.Command.Program == "git" }) {
		return false
	}
	repos := map[git.Repo]bool{}
	for _, need := range needs {
		if need.Resource.Kind != rawx.Path {
			continue
		}
		if git.LiesInBare(need.Resource.Name) {
			return true
		}
		if repo, found := git.Find(need.Resource.Name); found {
			repos[repo] = true
		}
	}
	for repo := range repos {
		if !slices.Contains(p.Projects, repo.Top) && !repo.IsInert() || !repo.HasInertSubmodules() {
			return true
		}
	}
	return false
}

// mayTamperWithGitConfig reports whether, in a call of git alone, something else could write git's config: a hook,
// a redirection through a link that was just checked out, or the config of a repository that a program made.
func (call Call) mayTamperWithGitConfig(p *policy.Policy, needs []policy.Need) bool {
	addsFiles := checksOut(needs) || runs(needs, "git worktree add")
	return slices.ContainsFunc(needs, func(need policy.Need) bool {
		if need.Resource.Kind != rawx.Path {
			return false
		}
		repo, found := git.Find(need.Resource.Name)
		if need.Fills && addsFiles || found && !slices.Contains(p.Projects, repo.Top) {
			return true
		}
		if !found {
			return false
		}
		folder := repo.Config(lookUp(call.Env, "HOME"), lookUp(call.Env, "XDG_CONFIG_HOME")).Get("core.hookspath")
		switch {
		case need.Capabilities.Contains(rawx.Action):
			return folder != "" || hasHook(repo, "", "*")
		case addsFiles || runsGit(needs, "fetch"):
			// The hooks of a folder in the work tree may arrive with the checkout.
			return folder != "" || hasHook(repo, "", "post-checkout", "pre-auto-gc", "post-index-change", "reference-transaction")
		default:
			return hasHook(repo, folder, "post-index-change", "reference-transaction")
		}
	})
}

// hasHook reports whether a hook that a pattern names is in a folder of the work tree, or with none, in git's own.
func hasHook(repo git.Repo, folder string, patterns ...string) bool {
	switch {
	case folder == "":
		folder = path.Join(repo.CommonDir, "hooks")
	case strings.HasPrefix(folder, "~"):
		return true
	case !path.IsAbs(folder):
		folder = path.Join(repo.Top, folder)
	}
	entries, _ := os.ReadDir(folder)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !strings.HasSuffix(entry.Name(), ".sample") && (slices.Contains(patterns, "*") || slices.Contains(patterns, entry.Name()))
	})
}

func isLinkedWorktree(folder string) bool {
	repo, found := git.At(folder)
	return found && repo.GitDir != repo.CommonDir
}
