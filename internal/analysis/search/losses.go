package search

import (
	"maps"
	"os"
	"path"
	"slices"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// IsCacheName reports whether a folder of this name holds what a tool has fetched or derived, and can make again.
func IsCacheName(name string) bool {
	return slices.Contains([]string{
		"node_modules", "__pycache__", ".cache", ".mypy_cache", ".parcel-cache", ".pnpm-store", ".pytest_cache", ".ruff_cache",
	}, name)
}

// Losses fills in, for each command, the unsaved work in the projects that it would discard.
func Losses(projects []string, needs []policy.Need) {
	for i := range needs {
		need, _ := needs[i].(policy.CommandNeed)
		if len(need.Discards) == 0 {
			continue
		}
		if need.Unsaved = unsavedAmong(projects, need.Discards); len(need.Unsaved) > 0 {
			need.Loses = "unsaved work in " + need.Unsaved[0]
			needs[i] = need
		}
	}
}

// unsavedAmong returns the files that differ from git's index, or that git neither tracks nor ignores.
func unsavedAmong(projects []string, discards []policy.Discard) (unsaved []string) {
	// reached holds for each work tree the files, and whether each is only named.
	reached, repos := map[git.Repo]map[string]bool{}, map[string]git.Repo{}
	for _, d := range discards {
		at := slices.IndexFunc(projects, func(project string) bool { return fspath.Within(project, d.Name) || fspath.Within(d.Name, project) })
		if at < 0 {
			continue
		}
		folder := d.Name
		if d.Tree == nil {
			folder = path.Dir(folder)
		} else if fspath.Within(folder, projects[at]) {
			folder = projects[at]
		}
		repo, isKnown := repos[folder]
		if !isKnown {
			if repo, isKnown = git.Find(folder); !isKnown {
				repo.Top = projects[at]
			}
			repos[folder] = repo
		}
		if reached[repo] == nil {
			reached[repo] = map[string]bool{}
		}
		files := reached[repo]
		if _, isReached := files[d.Name]; !isReached || !d.IsNamed {
			files[d.Name] = d.IsNamed
		}
		// A tree that cannot be searched is refused for its own need.
		_ = Reach(treeAt(d.Name, d.Tree), isNoCache, func(name string) { files[name] = false })
	}
	for repo, files := range reached {
		unsaved = append(unsaved, unsavedIn(repo, files)...)
	}
	slices.Sort(unsaved)
	return unsaved
}

func unsavedIn(repo git.Repo, reached map[string]bool) (unsaved []string) {
	var staging git.Staging
	if repo.GitDir != "" {
		staging, _ = repo.Staging() // With no index, nothing counts as saved.
	}
	untracked, above := map[string]bool{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(reached)) {
		switch info, err := os.Lstat(name); {
		case err != nil || !info.Mode().IsRegular():
		case staging.Tracks(name):
			if staging.IsModified(name, info) {
				unsaved = append(unsaved, name)
			}
		case !reached[name] && info.Size() > 0:
			untracked[name] = true
			for folder := path.Dir(name); !above[folder]; folder = path.Dir(folder) {
				above[folder] = true
			}
		}
	}
	// Whether a file is ignored depends on the folders above it, so this search starts from the top.
	_ = Reach(treeAt(repo.Top, &policy.Tree{Ignore: policy.GitIgnore, SkipFolders: []string{".git"}}),
		func(folder string) bool { return above[folder] && (folder == repo.Top || isNoCache(folder)) },
		func(name string) {
			if untracked[name] {
				unsaved = append(unsaved, name)
			}
		})
	return unsaved
}

func isNoCache(folder string) bool { return !IsCacheName(path.Base(folder)) }

func treeAt(name string, tree *policy.Tree) policy.AccessNeed {
	return policy.AccessNeed{Capabilities: rawx.Write, Resource: rawx.Resource{Kind: rawx.Path, Name: name}, Tree: tree}
}
