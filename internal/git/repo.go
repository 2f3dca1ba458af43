// Package git holds all that Remit knows of git's files and commands. It reads
// a repository from its files: only the functions in run.go and objects.go start git. The
// one decision that waits for them is that on a checkout.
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

// Find returns the repository that the absolute folder dir lies in. With no folder there is none.
func Find(dir string) (Repo, bool) {
	for dir != "" {
		if repo, ok := At(dir); ok && !HasStandIn(dir) {
			// A sandbox takes the name with an empty folder, which git passes over.
			if dir != path.Dir(dir) && isEmptyFolder(repo.GitDir) {
				if outer, found := Find(path.Dir(dir)); found {
					return outer, true
				}
			}
			return repo, true
		}
		parent := path.Dir(dir)
		if parent == dir {
			break
		}
		dir = parent
	}
	return Repo{}, false
}

// HasStandIn reports whether dir is the temporary folder, with the empty .git that Codex's sandbox leaves there.
func HasStandIn(dir string) bool {
	return (dir == "/tmp" || dir == path.Clean(os.TempDir())) && isEmptyFolder(dir+"/.git")
}

func isEmptyFolder(gitDir string) bool {
	if _, err := os.Lstat(gitDir + "/HEAD"); err == nil {
		return false
	}
	entries, err := os.ReadDir(gitDir)
	return err == nil && len(entries) == 0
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
