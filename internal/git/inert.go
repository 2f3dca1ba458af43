package git

import (
	"os"
	"path"
	"slices"
	"strings"
)

// maxSubmoduleDepth ends the search through submodules that link to each other.
const maxSubmoduleDepth = 8

// IsInert reports whether the repository has no hook, and only inert settings of its own.
func (r Repo) IsInert() bool {
	var config Config
	config.read(r.CommonDir+"/config", "", maxIncludeDepth)
	hooks, _ := os.ReadDir(path.Join(r.CommonDir, "hooks"))
	// A commondir beside a config would make git read another.
	isRedirected := r.GitDir == r.CommonDir && path.Clean(firstLine(r.GitDir+"/commondir")) != "."
	return !isRedirected && !slices.ContainsFunc(config, func(setting Setting) bool { return !IsInert(setting.Key) }) &&
		!slices.ContainsFunc(hooks, func(hook os.DirEntry) bool { return !strings.HasSuffix(hook.Name(), ".sample") })
}

// HasInertSubmodules reports whether every submodule that is checked out is inert, and so are its own.
func (r Repo) HasInertSubmodules() bool { return r.hasInertSubmodules(maxSubmoduleDepth) }

func (r Repo) hasInertSubmodules(depth int) bool {
	entries, err := r.entries()
	return err == nil && depth > 0 && !slices.ContainsFunc(entries, func(e entry) bool {
		if !e.isSubmodule {
			return false
		}
		submodule, found := At(path.Join(r.Top, e.name))
		return found && (!submodule.IsInert() || !submodule.hasInertSubmodules(depth-1))
	})
}
