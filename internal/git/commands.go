package git

import (
	"slices"
	"strings"
)

// CheckingOut returns git's subcommands that put files and links in a work tree which their arguments do not name.
func CheckingOut() []string {
	return []string{"checkout", "switch", "pull", "merge", "rebase", "stash", "reset", "restore", "cherry-pick", "revert", "bisect"}
}

// ChangingRepository returns the subcommands that change a work tree, the config or the records of worktrees.
func ChangingRepository() []string {
	return append(CheckingOut(), "init", "config", "remote", "branch", "worktree", "fetch", "push")
}

// RunningOnlyHooks returns other common subcommands whose arguments name no program to run.
func RunningOnlyHooks() []string {
	return []string{"add", "commit", "status", "log", "diff", "show", "rev-parse", "rev-list", "ls-files"}
}

// ContactingRemotes returns the subcommands that may need a login.
func ContactingRemotes() []string {
	return []string{"clone", "fetch", "pull", "push", "ls-remote", "remote", "submodule", "lfs"}
}

// SplitArguments parts git's own options from the subcommand with its arguments.
func SplitArguments(args []string) (options, command []string) {
	takeValues := []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--super-prefix", "--attr-source", "--shallow-file"}
	end := 0
	for ; end < len(args) && strings.HasPrefix(args[end], "-"); end++ {
		if slices.Contains(takeValues, args[end]) {
			end++
		}
	}
	end = min(end, len(args))
	return slices.Clone(args[:end]), slices.Clone(args[end:])
}
