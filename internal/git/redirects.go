package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// RefuseLinks fails if git could be led to read or write any file, as by a link in the place of FETCH_HEAD.
func (r Repo) RefuseLinks() error {
	return fs.WalkDir(os.DirFS(r.CommonDir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// Another git has just tidied it away.
			return nil
		case err != nil:
			return fmt.Errorf("looking for links in %s: %w", r.CommonDir, err)
		case entry.IsDir() && (name == "hooks" || name == "modules"):
			// What these hold is used only in the sandbox.
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0 && name != "hooks" && name != "config":
			return fmt.Errorf("%s is a link, which the agent could have made", filepath.Join(r.CommonDir, name))
		default:
			return nil
		}
	})
}

// RefuseOldRemotes fails if a remote is named in git's old way, which no verdict sees.
func (r Repo) RefuseOldRemotes() error {
	for _, name := range oldRemoteFolders() {
		folder := filepath.Join(r.CommonDir, name)
		if files, err := os.ReadDir(folder); len(files) > 0 || err != nil && !isMissing(err) {
			return fmt.Errorf("git takes remotes from %s, which the agent can write", folder)
		}
	}
	return nil
}

// HasAlternates reports whether the repository borrows objects from another.
func (r Repo) HasAlternates() bool { return ReadFile(r.CommonDir+"/objects/info/alternates") != "" }
