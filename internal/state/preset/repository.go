package preset

import (
	"path/filepath"
	"slices"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/text"
)

// repository is what git must be granted to work in the sandbox, for a project below the top of a
// repository, a submodule, or the worktree of a bare repository. All are patterns.
type repository struct {
	// Metadata is git's own folder, and Files the rest of the work tree.
	Metadata string
	Files    []string
}

func repositoryAround(dir string) *repository {
	repo, found := git.Find(dir)
	// The main work tree, which holds the usual .git, is a part of the project.
	isInProject := fspath.Within(dir, repo.CommonDir) || slices.Contains(repo.Siblings(), filepath.Dir(repo.CommonDir))
	if !found || repo.Top == dir && (isInProject || !project.Has(repo.CommonDir, "objects")) {
		return nil
	}
	pattern := func(name string) string {
		relative, _ := filepath.Rel(dir, name) // Both are absolute.
		return text.EscapeGlob(relative)
	}
	r := &repository{Metadata: pattern(repo.CommonDir) + "/**"}
	if repo.Top == dir {
		return r
	}
	if top := pattern(repo.Top); !project.IsTooWide(repo.Top) {
		r.Files = []string{top + "/**"}
		return r
	}
	// Of a home, only what is tracked is opened. The repository holds that anyway.
	for _, name := range git.Tracked(repo.Top) {
		if name = filepath.Join(repo.Top, name); !fspath.Within(dir, name) {
			r.Files = append(r.Files, pattern(name))
		}
	}
	return r
}
