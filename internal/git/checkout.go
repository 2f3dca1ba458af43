package git

import (
	"path"
	"strings"
)

// MainCheckout returns the top of the repository's first work tree, and dir's
// place below the top of its own. Where there is none, the top is dir.
func MainCheckout(dir string) (top, below string) {
	repo, found := Find(dir)
	if !found || path.Base(repo.CommonDir) != ".git" {
		return dir, ""
	}
	return path.Dir(repo.CommonDir), strings.TrimPrefix(dir[len(repo.Top):], "/")
}
