package toolchain

import (
	"path"
	"slices"
	"strings"
)

const (
	// An environment lies at most this deep in a project, and is sought in at most so many folders.
	deepestEnvironment = 4
	mostFolders        = 300
)

// findInterpreters shows the Python on which each of the project's virtual environments was made.
func (s *survey) findInterpreters() {
	level, listed := s.request.Projects, 0
	for _, project := range level {
		s.watch(project + "/.venv/pyvenv.cfg")
		s.watch(project + "/venv/pyvenv.cfg")
	}
	for range deepestEnvironment {
		var below []string
		for _, folder := range level {
			if listed++; listed > mostFolders {
				return
			}
			below = append(below, s.examineProjectFolder(folder)...)
		}
		level = below
	}
}

// examineProjectFolder returns the folders in it that could hold an environment. Most folders of source are passed over.
func (s *survey) examineProjectFolder(folder string) (below []string) {
	for _, entry := range list(folder) {
		name := folder + "/" + entry.Name()
		switch {
		case entry.Type().IsRegular(), slices.Contains([]string{".git", "node_modules", "target", "vendor", "src", "__pycache__"}, entry.Name()):
		case s.has(name, "pyvenv.cfg"):
			s.watch(name + "/pyvenv.cfg")
			s.openInterpreterOf(name)
		case entry.IsDir():
			below = append(below, name)
		}
	}
	return below
}

// openInterpreterOf shows the Python that an environment names. The agent can write that
// name, so it must lead to a whole installation of Python, and opens nothing but that.
func (s *survey) openInterpreterOf(environment string) {
	const longest = 16 << 10
	programs := path.Clean(valueIn(readStart(environment+"/pyvenv.cfg", longest), "home"))
	for _, python := range []string{environment + "/bin/python", programs + "/python3"} {
		t := s.resolve(python)
		if prefix := path.Dir(path.Dir(t.name)); t.isProgram() && path.Base(path.Dir(t.name)) == "bin" && s.isPython(prefix) && !s.request.IsWritable(t.name) {
			for _, link := range t.links {
				if !s.request.IsWritable(link) {
					s.add(link, Link)
				}
			}
			s.openPrefix(prefix)
		}
	}
}

func (s *survey) isPython(prefix string) bool {
	for _, entry := range list(prefix + "/lib") {
		if name := entry.Name(); (strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy")) && s.has(prefix+"/lib/"+name, "os.py") {
			return true
		}
	}
	return false
}
