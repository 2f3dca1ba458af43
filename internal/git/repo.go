// Package git holds all that Remit knows of git's files and commands. It reads
// a repository from its files: only the functions in run.go start git, and no
// decision waits for them.
package git

import (
	"os"
	"path"
	"strings"
)

// Repo locates a repository's parts.
type Repo struct {
	// Top is the root of the work tree.
	Top string
	// GitDir holds the work tree's own HEAD and index.
	GitDir string
	// CommonDir holds what all worktrees share, such as the config.
	CommonDir string
}

// Find returns the repository that the absolute folder dir lies in.
func Find(dir string) (Repo, bool) {
	for {
		if repo, ok := At(dir); ok {
			return repo, true
		}
		parent := path.Dir(dir)
		if parent == dir {
			return Repo{}, false
		}
		dir = parent
	}
}

// At returns the repository whose work tree starts at top.
func At(top string) (Repo, bool) {
	gitDir := path.Join(top, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return Repo{}, false
	}
	repo := Repo{Top: top, GitDir: gitDir, CommonDir: gitDir}
	if info.IsDir() {
		return repo, true
	}
	target, ok := strings.CutPrefix(firstLine(gitDir), "gitdir: ")
	if !ok {
		return Repo{}, false
	}
	repo.GitDir = join(top, target)
	repo.CommonDir = join(repo.GitDir, firstLine(path.Join(repo.GitDir, "commondir")))
	return repo, true
}

// LiesInBare reports whether git, started in a folder, could take it or one above it for a bare repository.
func LiesInBare(dir string) bool {
	for ; dir != "/"; dir = path.Dir(dir) {
		if _, isTop := At(dir); isTop {
			return false
		}
		// A .git is judged by its work tree.
		if _, err := os.Lstat(path.Join(dir, "HEAD")); err == nil && path.Base(dir) != ".git" {
			return true
		}
	}
	return false
}

// Branch returns the branch that is checked out, or "" if none is.
func (r Repo) Branch() string {
	if branch, ok := strings.CutPrefix(firstLine(path.Join(r.GitDir, "HEAD")), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}

// ReadFile returns the text of a regular file, or "" as git does for one that
// is missing. A pipe put in the file's place is not waited for.
func ReadFile(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(string(data), "\ufeff")
}

func firstLine(name string) string {
	line, _, _ := strings.Cut(ReadFile(name), "\n")
	return strings.TrimSpace(line)
}

func join(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}
