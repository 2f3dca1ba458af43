package search

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
)

// UnsavedFile is one whose content git could not give back.
type UnsavedFile struct {
	Name string
	Size int64
	// isUntracked puts it after the edits to tracked files.
	isUntracked bool
}

// Unsaved returns the files of a project that differ from git's index or are not in it, the likeliest to be a person's work first.
// An ignored file counts, as .env does, but not an ignored folder. It stays out of the folders that enters refuses, and stops at a deadline.
func Unsaved(project string, enters func(folder string) bool, deadline time.Time) (files []UnsavedFile) {
	stagings := map[string]git.Staging{}
	// What cannot be searched cannot be kept.
	_ = Reach(treeAt(project, &policy.Tree{Ignore: policy.GitIgnore, SkipFolders: []string{".git"}}), func(folder string) bool {
		if time.Now().After(deadline) || !enters(folder) {
			return false
		}
		entries, _ := os.ReadDir(folder)
		staging := stagings[path.Dir(folder)]
		if folder == project || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ".git" }) {
			if repo, isFound := git.Find(folder); isFound {
				staging, _ = repo.Staging() // With no index, nothing counts as saved.
			}
		}
		stagings[folder] = staging
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if !entry.Type().IsRegular() || entry.Name() == ".git" {
				continue
			}
			if info, err := entry.Info(); err == nil && (!staging.Tracks(name) || staging.IsModified(name, info)) {
				files = append(files, UnsavedFile{name, info.Size(), !staging.Tracks(name)})
			}
		}
		return true
	}, func(string) {})
	slices.SortStableFunc(files, func(a, b UnsavedFile) int {
		if a.isUntracked != b.isUntracked {
			return map[bool]int{false: -1, true: 1}[a.isUntracked]
		}
		return cmp.Compare(a.Size, b.Size)
	})
	return files
}
