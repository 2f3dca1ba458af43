package git

import (
	"os"
	"path"
)

// Siblings returns the roots of the repository's other work trees. One counts
// only if it and the repository name each other, since either link alone could be planted.
func (r Repo) Siblings() []string {
	var tops []string
	if r.GitDir != r.CommonDir && path.Base(r.CommonDir) == ".git" {
		if join(r.GitDir, firstLine(path.Join(r.GitDir, "gitdir"))) != path.Join(r.Top, ".git") {
			return nil
		}
		tops = append(tops, path.Dir(r.CommonDir))
	}
	entries, _ := os.ReadDir(path.Join(r.CommonDir, "worktrees"))
	for _, entry := range entries {
		gitDir := path.Join(r.CommonDir, "worktrees", entry.Name())
		top := path.Dir(join(gitDir, firstLine(path.Join(gitDir, "gitdir"))))
		if linked, ok := At(top); ok && linked.GitDir == gitDir && top != r.Top {
			tops = append(tops, top)
		}
	}
	return tops
}

// IsLinkedWorktree reports whether a folder is the top of a work tree that `git worktree add` made.
func IsLinkedWorktree(folder string) bool {
	repo, found := At(folder)
	return found && repo.GitDir != repo.CommonDir
}
