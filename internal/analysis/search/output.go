package search

import (
	"os"
	"path"
	"slices"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
)

// IsBuildOutput reports whether a resolved path is, or lies in, a folder that a build makes again: one that has a usual name or
// a cache's tag, that git ignores, and that holds nothing tracked.
func IsBuildOutput(name string) bool {
	repo, found := git.Find(path.Dir(name))
	if !found {
		return false
	}
	folder := name
	for fspath.Within(repo.Top, folder) && folder != repo.Top && !looksBuilt(folder) {
		folder = path.Dir(folder)
	}
	if folder == repo.Top || !fspath.Within(repo.Top, folder) {
		return false
	}
	// Whether a file is ignored depends on the folders above it, so the search starts from the top.
	isKept := false
	err := Reach(treeAt(repo.Top, &policy.Tree{Git: policy.WorkTree, Ignore: policy.GitIgnore}),
		func(dir string) bool { return !isKept && (fspath.Within(dir, name) || fspath.Within(name, dir)) },
		func(file string) {
			if info, err := os.Lstat(file); fspath.Within(name, file) && (err != nil || !info.IsDir()) {
				isKept = true
			}
		})
	return err == nil && !isKept
}

func looksBuilt(folder string) bool {
	name := path.Base(folder)
	if IsCacheName(name) || path.Ext(name) == ".egg-info" || slices.Contains([]string{
		"build", "_build", "dist", "out", "target", "bin", "obj", "coverage", "htmlcov", "venv", ".venv", ".tox",
		".next", ".nuxt", ".output", ".svelte-kit", ".turbo", ".vite", ".gradle",
	}, name) {
		return true
	}
	_, err := os.Lstat(path.Join(folder, "CACHEDIR.TAG"))
	return err == nil
}
