package undo

import (
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"example.com/remit/internal/analysis/search"
	"example.com/remit/internal/git"
)

// These files mark a folder as a cache or a virtual environment.
var cacheMarkers = []string{"CACHEDIR.TAG", "pyvenv.cfg"}

// scope knows which names are covered. It looks at each folder once, when a change first reaches it.
type scope struct {
	projects []string

	mutex    sync.Mutex
	excluded map[string]bool
	// tracked holds, for the top of each work tree, the folders in which git tracks something.
	tracked map[string]map[string]bool
}

// covers reports whether changes to a name are kept. The top of an excluded tree is covered, and nothing in it.
// A marker counts only if it is older than the time that start gives, so that an agent cannot plant one.
func (s *scope) covers(name string, start func() int64) bool {
	project := s.projectOf(name)
	return project != "" && (name == project || !s.isInExcluded(project, path.Dir(name), start))
}

// excludes reports whether a covered folder is the top of an excluded tree.
func (s *scope) excludes(folder string, start func() int64) bool {
	project := s.projectOf(folder)
	return project != "" && s.isInExcluded(project, folder, start)
}

// leadsIn reports whether a folder is in a project, or above one.
func (s *scope) leadsIn(folder string) bool {
	return folder == "/" || slices.ContainsFunc(s.projects, func(project string) bool { return within(folder, project) || within(project, folder) })
}

// projectOf returns the innermost project, so that one inside an excluded tree is covered.
func (s *scope) projectOf(name string) (found string) {
	for _, project := range s.projects {
		if len(project) > len(found) && within(name, project) {
			found = project
		}
	}
	return found
}

func (s *scope) isInExcluded(project, folder string, start func() int64) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for end := len(project) + 1; end <= len(folder); end++ {
		if end < len(folder) && folder[end] != '/' {
			continue
		}
		above := folder[:end]
		if strings.HasSuffix(above, "/.git") {
			return false
		}
		isExcluded, isKnown := s.excluded[above]
		if !isKnown {
			isExcluded = isCache(above, start) && !s.holdsTracked(above)
			s.excluded[strings.Clone(above)] = isExcluded
		}
		if isExcluded {
			return true
		}
	}
	return false
}

// isCache needs no age of a folder that is a cache by its name: whatever is moved to that name is kept as it goes.
func isCache(folder string, start func() int64) bool {
	return search.IsCacheName(path.Base(folder)) || slices.ContainsFunc(cacheMarkers, func(marker string) bool {
		state, err := statPath(folder + "/" + marker)
		return err == nil && state.IsFile() && state.Changed < start()
	})
}

// holdsTracked is true where it cannot tell.
func (s *scope) holdsTracked(folder string) bool {
	if _, err := os.Lstat(folder + "/.git"); err == nil {
		return true
	}
	repo, found := git.Find(path.Dir(folder))
	if !found {
		return false
	}
	folders, isKnown := s.tracked[repo.Top]
	if !isKnown {
		index, err := repo.Index()
		if err != nil {
			return true
		}
		folders = map[string]bool{}
		for _, file := range slices.Concat(index.Files, index.SparseFolders) {
			for dir := path.Dir(file); dir != "." && dir != "/" && !folders[dir]; dir = path.Dir(dir) {
				folders[dir] = true
			}
		}
		s.tracked[repo.Top] = folders
	}
	return folders[strings.TrimPrefix(folder[len(repo.Top):], "/")]
}

// trim frees what can be found out again. A tree stays excluded even when its marker has gone.
func (s *scope) trim() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	excluded := map[string]bool{}
	for folder, isExcluded := range s.excluded {
		if isExcluded {
			excluded[folder] = true
		}
	}
	s.excluded, s.tracked = excluded, map[string]map[string]bool{}
}
