package credentials

import (
	"os"
	"path"
	"slices"
	"strconv"
	"time"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy/secret"
)

const (
	// An index lasts for at least this long, and for so many times as long as its walk took.
	indexLifetime, lifetimeInWalks = time.Minute, 1000
	mostSessions                   = 32
	// clockSlack allows for file systems whose times lag the clock.
	clockSlack = 20 * time.Millisecond
)

// index is what a walk found. It holds names only.
type index struct {
	made, expires time.Time
	// sessions are those for which a walk was made.
	sessions []string
	// files held credentials, or lie in a project and so may come to. The roots of single files are among them, present or not.
	files []string
	// folders are where a new secret file is likeliest, and tops are those of the repositories.
	folders, tops []string
}

// index returns the cached index, or makes a new one.
func (s Sources) index(f *finder) index {
	var key []string
	for _, pattern := range f.patterns {
		key = append(key, pattern.Glob)
	}
	key = slices.Concat(key, s.Policy.Projects())
	file, partFile := newCacheFile(s.Home, "files", key), newCacheFile(s.Home, "some-files", key)
	old := readIndex(file)
	if slices.Contains(old.sessions, s.Session) && old.isCurrent() {
		return old
	}
	if s.Patience > 0 {
		if part := readIndex(partFile); part.isCurrent() {
			return part.with(old)
		}
	}
	made, isCut := s.walk(f)
	if isCut {
		made.write(partFile)
		return made.with(old)
	}
	others := slices.DeleteFunc(old.sessions, func(session string) bool { return session == s.Session })
	made.sessions = slices.Concat(others[max(0, len(others)-mostSessions):], []string{s.Session})
	made.write(file)
	file.pruneOthers()
	return made
}

func readIndex(file cacheFile) index {
	if lists := file.read(5); lists != nil && len(lists[0]) == 2 {
		return index{parseTime(lists[0][0]), parseTime(lists[0][1]), lists[1], lists[2], lists[3], lists[4]}
	}
	return index{}
}

// write may fail: the next call is then slower, and no less right.
func (i index) write(file cacheFile) {
	_ = file.write([]string{formatTime(i.made), formatTime(i.expires)}, i.sessions, i.files, i.folders, i.tops)
}

func (i index) isCurrent() bool { return time.Now().After(i.made) && time.Now().Before(i.expires) }

// with adds what another walk found.
func (i index) with(other index) index {
	i.files, i.folders, i.tops = append(i.files, other.files...), append(i.folders, other.folders...), append(i.tops, other.tops...)
	return i
}

func (s Sources) walk(f *finder) (made index, isCut bool) {
	made, w := index{made: time.Now().Add(-clockSlack)}, walk{finder: f, left: mostEntries}
	if s.Patience > 0 {
		w.deadline = time.Now().Add(s.Patience)
	}
	isInProject := func(name string) bool {
		return slices.ContainsFunc(s.Policy.Projects(), func(project string) bool { return fspath.Within(project, name) })
	}
	for _, root := range f.roots() {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			if f.isSecret(root) {
				made.files = append(made.files, root)
			}
			continue
		}
		made.folders = append(made.folders, root)
		if repo, found := git.Find(root); found && !f.isSecret(root) {
			made.tops = append(made.tops, repo.Top)
		}
		w.visit(root, f.isSecret(root), true)
	}
	for _, name := range w.files {
		if isInProject(name) || secret.InFile(name, readFile(name), func(string) bool { return false }) != nil {
			made.files, made.folders = append(made.files, name), append(made.folders, path.Dir(name))
		}
	}
	// A granted folder may hold a great many repositories, which count only while a call runs in one.
	made.tops = append(made.tops, slices.DeleteFunc(w.tops, func(top string) bool { return !isInProject(top) })...)
	slices.Sort(made.folders)
	made.folders = slices.Compact(made.folders)
	made.expires = time.Now().Add(max(indexLifetime, lifetimeInWalks*(time.Since(made.made)-clockSlack)))
	return made, w.isCut
}

// currentFiles adds the secret files of the call's own folder, and of each known folder that has changed since the walk.
func (i index) currentFiles(f *finder, dir string) []string {
	w := walk{finder: f, left: mostEntries, files: slices.Clone(i.files)}
	for _, folder := range append(slices.Clip(i.folders), dir) {
		if info, err := os.Stat(folder); err == nil && info.ModTime().After(i.made) {
			w.visit(folder, f.isSecret(folder), false)
		}
	}
	slices.Sort(w.files)
	return slices.Compact(w.files)
}

// repositories returns those of the index and the call's own, each with one of its work trees.
func (i index) repositories(here git.Repo) (repos []git.Repo) {
	add := func(repo git.Repo) {
		if repo.Top != "" && !slices.ContainsFunc(repos, func(other git.Repo) bool { return other.CommonDir == repo.CommonDir }) {
			repos = append(repos, repo)
		}
	}
	for _, top := range i.tops {
		repo, _ := git.At(top)
		add(repo)
	}
	add(here)
	return repos
}

func formatTime(t time.Time) string { return strconv.FormatInt(t.UnixNano(), 10) }

func parseTime(text string) time.Time {
	nanoseconds, _ := strconv.ParseInt(text, 10, 64) // A damaged time is long past.
	return time.Unix(0, nanoseconds)
}
