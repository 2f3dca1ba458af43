package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
)

// loanFor returns the loan for a run of git or gh with these needs. It is nil for a git that contacts no remote.
func (run *programRun) loanFor(needs []policy.Need) *loan {
	l := &loan{Program: run.name()}
	if l.Program != "git" {
		return l
	}
	for _, need := range policy.Only[policy.CommandNeed](needs) {
		if need.Program == "git" {
			l.Remotes = slices.Concat(l.Remotes, need.Remotes, run.furtherRemotes(need.Command))
		}
	}
	if l.Remotes = slices.Compact(slices.Sorted(slices.Values(l.Remotes))); len(l.Remotes) == 0 {
		return nil
	}
	return l
}

// furtherRemotes returns those that a command reaches without naming them: Git LFS's, and submodules'.
func (run *programRun) furtherRemotes(command policy.Command) (urls []string) {
	dir, getenv := run.dir, Call{Env: run.env}.getenv
	options, _ := git.SplitArguments(run.Args[1:])
	for i, option := range options {
		if i > 0 && options[i-1] == "-C" && filepath.IsAbs(option) {
			dir = option
		} else if i > 0 && options[i-1] == "-C" {
			dir = filepath.Join(dir, option)
		}
	}
	repo, isFound := git.Find(dir)
	if !isFound {
		return nil
	}
	recurses := slices.ContainsFunc(command.Options, func(option string) bool { return strings.HasPrefix(option, "--recurs") })
	// Where git's config cannot be read, git says so itself.
	switch subcommand := command.GitSubcommand(); {
	case subcommand == "lfs":
		urls, _ = repo.URLs(git.Transfer{All: true}, repo.Branch(getenv), getenv)
	case subcommand == "submodule", subcommand == "fetch", subcommand == "pull", subcommand == "push" && recurses:
		urls, _ = repo.SubmoduleURLs(subcommand == "submodule", getenv)
	}
	return urls
}
