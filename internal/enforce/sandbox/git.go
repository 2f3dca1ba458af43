package sandbox

import (
	"slices"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func runs(needs []policy.Need, command string) bool {
	return policy.Has(needs, func(need policy.CommandNeed) bool { return need.Command.String() == command })
}

func runsGit(needs []policy.Need, subcommands ...string) bool {
	return policy.Has(needs, func(need policy.CommandNeed) bool { return isGit(need.Command, subcommands...) })
}

func isGit(command policy.Command, subcommands ...string) bool {
	return command.Program == "git" && len(command.Subcommand) > 0 && slices.Contains(subcommands, command.Subcommand[0])
}

// gitOperands returns the words that a call gives to git.
func gitOperands(needs []policy.Need) (words []string) {
	for _, need := range policy.Only[policy.CommandNeed](needs) {
		if need.Program == "git" {
			words = append(words, need.Operands...)
		}
	}
	return words
}

func checksOut(needs []policy.Need) bool { return runsGit(needs, git.CheckingOut()...) }

// isGitAlone reports whether a call changes a repository, and runs no program but git and those that only print.
func isGitAlone(needs []policy.Need) bool {
	changeRepository, runNoCode := git.ChangingRepository(), git.RunningOnlyHooks()
	onlyPrint := []string{"cat", "date", "echo", "grep", "head", "ls", "printf", "pwd", "tail", "test", "true", "wc"}
	return runsGit(needs, changeRepository...) && !policy.Has(needs, func(need policy.AccessNeed) bool {
		return need.Capabilities.Contains(rawx.Execute) || need.Cause != "" && need.Cause != policy.ProjectCode
	}) && !policy.Has(needs, func(need policy.CommandNeed) bool {
		return !slices.Contains(onlyPrint, need.Program) && !isGit(need.Command, changeRepository...) && !isGit(need.Command, runNoCode...)
	})
}

// mayRunRepositoryCode reports whether a call has git look at a repository whose config or hooks
// could be a program's work: one that is not the project's, or a submodule, as `git status` does.
func mayRunRepositoryCode(p *policy.Policy, needs []policy.Need) bool {
	if !policy.Has(needs, func(need policy.CommandNeed) bool { return need.Program == "git" }) {
		return false
	}
	repos := map[git.Repo]bool{}
	for _, need := range policy.Only[policy.AccessNeed](needs) {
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
		if !slices.Contains(p.WorkTrees(), repo.Top) && !repo.IsInert() || !repo.HasInertSubmodules() {
			return true
		}
	}
	return false
}

// mayTamperWithGitConfig reports whether, in a call of git alone, something else could write git's config: a hook,
// a redirection through a link that was just checked out, or the config of a repository that a program made.
func (call Call) mayTamperWithGitConfig(p *policy.Policy, needs []policy.Need) bool {
	addsFiles := checksOut(needs) || runs(needs, "git worktree add")
	return policy.Has(needs, func(need policy.AccessNeed) bool {
		if need.Resource.Kind != rawx.Path {
			return false
		}
		repo, found := git.Find(need.Resource.Name)
		if need.Fills && addsFiles || found && !slices.Contains(p.WorkTrees(), repo.Top) {
			return true
		}
		if !found {
			return false
		}
		work := git.UpdatingRefs
		if need.Capabilities.Contains(rawx.Action) {
			work = git.AnyWork
		} else if addsFiles || runsGit(needs, "fetch") {
			work = git.AddingFiles
		}
		runsHook, err := repo.MayRunHook(work, func(name string) string { return lookUp(call.Env, name) })
		return runsHook || err != nil
	})
}
