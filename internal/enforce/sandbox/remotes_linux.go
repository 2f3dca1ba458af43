package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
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
			l.Nesting = append(l.Nesting, nesting(need.Command, needs)...)
		}
	}
	if l.Remotes = slices.Compact(slices.Sorted(slices.Values(l.Remotes))); len(l.Remotes) == 0 {
		return nil
	}
	return l
}

// nesting returns the folders in which a command may check out submodules that are not known yet.
func nesting(command policy.Command, needs []policy.Need) (folders []string) {
	if subcommand := command.GitSubcommand(); subcommand == "submodule" || subcommand == "clone" && recurses(command) {
		for _, need := range policy.Only[policy.AccessNeed](needs) {
			if need.IsOnPath() && !need.Suspected && need.Capabilities.Contains(rawx.Write) {
				folders = append(folders, need.Resource.Name)
			}
		}
	}
	return folders
}

func recurses(command policy.Command) bool {
	return slices.ContainsFunc(command.Options, func(option string) bool { return strings.HasPrefix(option, "--recurs") })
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
	// Where git's config cannot be read, git says so itself.
	switch subcommand := command.GitSubcommand(); {
	case subcommand == "lfs":
		urls, _ = repo.URLs(git.Transfer{All: true}, repo.Branch(getenv), getenv)
	case subcommand == "submodule", subcommand == "fetch", subcommand == "pull", subcommand == "push" && recurses(command):
		urls, _ = repo.SubmoduleURLs(subcommand == "submodule", getenv)
	}
	return urls
}
