package toolchain

import (
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/fspath"
)

// survey is one search, with all that its result depends on.
type survey struct {
	kind    Kind
	request Request
	// home is the user's, with its links resolved, or "".
	home, stateFolder string
	started           time.Time

	facts, javaSettings []Fact
	javaStores          []string
	trees               folderSet
	variables           map[string]string
	stamps              map[string]stamp

	resolved map[string]trail
	// examined holds the installations that have been opened.
	examined map[string]bool
}

// stamp differs once a file, or the list of a folder's names, has changed. It is zero for one that is absent.
type stamp struct {
	inode   uint64
	changed unix.Timespec
}

func stampOf(name string) stamp {
	var info unix.Stat_t
	if unix.Stat(name, &info) != nil {
		return stamp{}
	}
	return stamp{info.Ino, info.Ctim}
}

func newSurvey(kind Kind, request Request, stateFolder string) *survey {
	s := &survey{
		kind: kind, request: request, stateFolder: stateFolder, started: time.Now(), trees: folderSet{},
		variables: map[string]string{}, stamps: map[string]stamp{}, resolved: map[string]trail{}, examined: map[string]bool{},
	}
	if home := s.getenv("HOME"); path.IsAbs(home) {
		s.home = s.resolve(home).name
	}
	return s
}

func (s *survey) holdsFor(request Request) bool {
	if request.Policy != s.request.Policy || !slices.Equal(request.Projects, s.request.Projects) {
		return false
	}
	for name, value := range s.variables {
		if request.Getenv(name) != value {
			return false
		}
	}
	for name, then := range s.stamps {
		if stampOf(name) != then {
			return false
		}
	}
	return true
}

func (s *survey) getenv(name string) string {
	s.variables[name] = s.request.Getenv(name)
	return s.variables[name]
}

// watch has the survey repeated when a path changes, and reports whether it exists. Call it before the path is read.
func (s *survey) watch(name string) bool {
	if _, isWatched := s.stamps[name]; !isWatched && path.IsAbs(name) {
		s.stamps[name] = stampOf(name)
	}
	return s.stamps[name] != stamp{}
}

// trail is where a path leads.
type trail struct {
	// name is "" if it leads nowhere.
	name  string
	mode  fs.FileMode
	size  int64
	links []string
}

func (t trail) isFolder() bool  { return t.name != "" && t.mode.IsDir() }
func (t trail) isFile() bool    { return t.name != "" && t.mode.IsRegular() }
func (t trail) isProgram() bool { return t.isFile() && t.mode&0o111 != 0 }

// resolve follows a path as the kernel would, and notes each link on the way.
func (s *survey) resolve(name string) trail {
	if name == "/" {
		return trail{name: name, mode: fs.ModeDir}
	}
	t, isKnown := s.resolved[name]
	if isKnown || !path.IsAbs(name) {
		return t
	}
	// A loop of links comes back to this, and leads nowhere.
	s.resolved[name] = trail{}
	last := strings.LastIndexByte(name, '/')
	if t = s.resolve(name[:max(1, last)]); t.isFolder() {
		t = s.step(t, name[last+1:])
	} else {
		t.name = ""
	}
	s.resolved[name] = t
	return t
}

func (s *survey) step(folder trail, base string) trail {
	name := path.Join(folder.name, base)
	info, err := os.Lstat(name)
	if err != nil {
		return trail{links: folder.links}
	}
	if info.Mode().Type() != fs.ModeSymlink {
		return trail{name, info.Mode(), info.Size(), folder.links}
	}
	target, _ := os.Readlink(name) // A link that has just gone leads to its folder, which is no program.
	if !path.IsAbs(target) {
		target = strings.TrimSuffix(folder.name, "/") + "/" + target
	}
	t := s.resolve(target)
	t.links = slices.Concat(folder.links, []string{name}, t.links)
	return t
}

// follow shows the links on the way to a path. It leads nowhere once it meets something that the agent could have put there.
func (s *survey) follow(name string) trail {
	t := s.resolve(name)
	if t.name == "" || s.shows(t.name) && !slices.ContainsFunc(t.links, func(link string) bool { return !s.shows(link) }) {
		return t
	}
	for _, link := range t.links {
		if s.request.IsWritable(link) {
			return trail{}
		}
		if !s.shows(link) {
			s.watch(name)
			s.add(link, Link)
		}
	}
	if s.request.IsWritable(t.name) {
		return trail{}
	}
	return t
}

// isPersons reports whether a trail ends in a file whose content the agent cannot choose.
// Being shown does not say so: a project may lie in /usr/src, and a grant may open a part of an installation.
func (s *survey) isPersons(t trail) bool {
	return t.isFile() && !s.request.IsWritable(t.name) && !slices.ContainsFunc(t.links, s.request.IsWritable)
}

func (s *survey) shows(name string) bool { return s.trees.holds(name) || isInBaseline(name) }

func (s *survey) add(name string, form Form) {
	fact := Fact{Kind: s.kind, Path: name, Form: form}
	if fspath.Within("/proc", name) || fspath.Within("/dev", name) || fact.isOpen() && s.shows(name) {
		return
	}
	if s.facts = append(s.facts, fact); form == Tree {
		s.trees[name] = true
	}
}

// open shows a file, or a folder that is not shared.
func (s *survey) open(name string) {
	switch t := s.follow(name); {
	case t.isFile():
		s.add(t.name, File)
	case t.isFolder() && !s.isShared(t.name) && !s.shows(t.name):
		s.add(t.name, Tree)
		s.hideKeysIn(t.name)
	}
}

// sharedInHome are the folders of a home that hold the files of many programs.
var sharedInHome = []string{".local", ".local/share", ".local/state", ".config", ".cache", ".var", ".var/app"}

// isShared reports whether a folder holds much that belongs to no one tool.
func (s *survey) isShared(folder string) bool { return isShared(folder, s.home, s.request.Projects) }

func isShared(folder, home string, projects []string) bool {
	rest, inHome := strings.CutPrefix(folder, home+"/")
	above := path.Dir(folder)
	return above == "/" || above == "/home" || above == "/Users" || home != "" && inHome && slices.Contains(sharedInHome, rest) ||
		fspath.Within(folder, home) || slices.ContainsFunc(projects, func(project string) bool { return fspath.Within(folder, project) })
}

func (s *survey) has(folder, name string) bool { return s.resolve(folder+"/"+name).name != "" }

// list returns the entries of a folder, and none if it cannot be read.
func list(folder string) []fs.DirEntry {
	file, err := os.OpenFile(folder, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(-1)
	return entries
}

// readStart returns at most some bytes of a regular file. It does not wait for a pipe that was put in the file's place.
func readStart(name string, most int64) string {
	descriptor, err := unix.Open(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	file := os.NewFile(uintptr(descriptor), name)
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, most))
	return string(content)
}
