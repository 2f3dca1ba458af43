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

// isTracked reports whether git tracks a file, or the one that it links to.
func isTracked(path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// A tracked file's folder may have been deleted with it.
	dir, file := splitAtProject(path)
	return git.Tracks(filepath.Dir(path), filepath.Base(path)) || !project.Has(filepath.Dir(path), ".") && git.Tracks(dir, file)
}

// checkouts returns a project's folder, and then its counterpart in each other work tree of its repository.
func checkouts(dir string) []string {
	dirs := []string{dir}
	if repo, found := git.Find(dir); found {
		for _, top := range repo.Siblings() {
			dirs = append(dirs, filepath.Join(top, strings.TrimPrefix(dir, repo.Top)))
		}
	}
	return dirs
}

// inMainCheckout returns a folder's counterpart in its repository's first work tree.
func inMainCheckout(dir string) string {
	top, below := git.MainCheckout(dir)
	return filepath.Join(top, below)
}

// keepOutOfGit has git ignore a file that holds this machine's paths, without changing anything that is committed.
func keepOutOfGit(path string) error {
	dir, file := splitAtProject(path)
	excludeFile, pattern, ok := git.Exclusion(dir, file)
	if !ok {
		return nil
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
	return slices.ContainsFunc(checkouts(dir)[1:], func(other string) bool { return project.Has(other, file) })
}

// splitAtProject cuts the path of a file in a client's folder, such as .codex, before that folder.
func splitAtProject(path string) (dir, file string) {
	dir = filepath.Dir(filepath.Dir(path))
	return dir, strings.TrimPrefix(path[len(dir):], "/")
}

func withoutPattern(content, pattern string) string {
	return settings.WithoutLines(content, func(line string) bool { return line == pattern })
}
