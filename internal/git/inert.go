package git

import (
	"path"
	"slices"
)

// maxSubmoduleDepth ends the search through submodules that link to each other.
const maxSubmoduleDepth = 8

// IsInert reports whether the repository has no hook, and only inert settings of its own. One that cannot be read is not inert.
func (r Repo) IsInert() bool {
	own, err := r.OwnConfig()
	hasHook, hooksErr := holdsHook(r.hooksFolder(), AnyWork)
	// A commondir beside a config would make git read another.
	isRedirected := r.GitDir == r.CommonDir && path.Clean(firstLine(r.GitDir+"/commondir")) != "."
	return err == nil && hooksErr == nil && !hasHook && !isRedirected &&
		!slices.ContainsFunc(own, func(setting Setting) bool { return !IsInert(setting.Key) })
}

// HasInertSubmodules reports whether every submodule that is checked out is inert, and so are its own.
func (r Repo) HasInertSubmodules() bool { return r.hasInertSubmodules(maxSubmoduleDepth) }

func (r Repo) hasInertSubmodules(depth int) bool {
	index, err := r.Index()
	// A sparse folder that is on disk after all may hold a submodule.
	isOnDisk := func(folder string) bool { return mayExist(path.Join(r.Top, folder)) }
	return err == nil && depth > 0 && !slices.ContainsFunc(index.SparseFolders, isOnDisk) &&
		!slices.ContainsFunc(index.Submodules, func(name string) bool {
			submodule, found := At(path.Join(r.Top, name))
			return found && (!submodule.IsInert() || !submodule.hasInertSubmodules(depth-1))
		})
}
