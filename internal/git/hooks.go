package git

import (
	"os"
	"path"
	"slices"
	"strings"
)

// HasHook reports whether a hook that a pattern names is in a folder of the work tree, or with none, in git's own.
func (r Repo) HasHook(folder string, patterns ...string) bool {
	switch {
	case folder == "":
		folder = path.Join(r.CommonDir, "hooks")
	case strings.HasPrefix(folder, "~"):
		return true
	case !path.IsAbs(folder):
		folder = path.Join(r.Top, folder)
	}
	entries, _ := os.ReadDir(folder)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !strings.HasSuffix(entry.Name(), ".sample") && (slices.Contains(patterns, "*") || slices.Contains(patterns, entry.Name()))
	})
}

// IsLFSHook reports whether a script does no more than the one that Git LFS installs.
func IsLFSHook(name, script string) bool {
	lines := strings.Split(strings.TrimSpace(script), "\n")
	return len(lines) == 3 && strings.HasPrefix(lines[1], "command -v git-lfs ") && lines[2] == "git lfs "+name+` "$@"`
}
