package install

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
	"example.com/remit/internal/setup/project"
)

// keepOutOfGit has git ignore a file that holds this machine's paths, without changing anything that is committed.
func keepOutOfGit(path string) error {
	dir, file := splitAtProject(path)
	excludeFile, pattern, ok := git.Exclusion(dir, file)
	if !ok {
		return nil
	}
	if git.Tracks(dir, file) {
		return fmt.Errorf("git tracks %s, and Remit's entry there works only on this machine: do not commit it", file)
	}
	if git.Ignores(dir, file) {
		return nil
	}
	err := settings.EditFile(excludeFile, func(content string) (string, error) {
		return settings.WithLine(withoutPattern(content, pattern), 0, pattern), nil
	})
	if err != nil {
		return fmt.Errorf("git does not ignore %s: %w", file, err)
	}
	return nil
}

// letIntoGit undoes keepOutOfGit, unless another worktree, which shares the ignore file, still has such a file.
func letIntoGit(path string) error {
	dir, file := splitAtProject(path)
	excludeFile, pattern, ok := git.Exclusion(dir, file)
	if !ok || isInOtherWorktree(dir, file) {
		return nil
	}
	return settings.EditFile(excludeFile, func(content string) (string, error) { return withoutPattern(content, pattern), nil })
}

func isInOtherWorktree(dir, file string) bool {
	repo, found := git.Find(dir)
	name := filepath.Join(strings.TrimPrefix(dir, repo.Top), file)
	return found && slices.ContainsFunc(repo.Siblings(), func(top string) bool { return project.Has(top, name) })
}

// splitAtProject cuts the path of a file in a client's folder, such as .codex, before that folder.
func splitAtProject(path string) (dir, file string) {
	dir = filepath.Dir(filepath.Dir(path))
	return dir, strings.TrimPrefix(path[len(dir):], "/")
}

func withoutPattern(content, pattern string) string {
	return settings.WithoutLines(content, func(line string) bool { return line == pattern })
}
