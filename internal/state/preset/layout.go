package preset

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/setup/project"
)

const (
	// A monorepo's packages are sought this deep, in at most so many folders.
	deepestPackage = 5
	mostFolders    = 5000
)

// layout is what lies in the upper folders of a project.
type layout struct {
	dir   string
	names map[string]bool
	links []string
}

func layoutOf(dir string) layout {
	l := layout{dir: dir, names: map[string]bool{}}
	level, listed := []string{dir}, 0
	for range deepestPackage {
		var below []string
		for _, folder := range level[:min(len(level), mostFolders-listed)] {
			listed++
			entries, _ := os.ReadDir(folder)
			for _, entry := range entries {
				name := filepath.Join(folder, entry.Name())
				if l.names[entry.Name()] = true; entry.Type() == fs.ModeSymlink {
					l.links = append(l.links, name)
				} else if entry.Name() == "node_modules" {
					l.addLinkedPackages(name)
				} else if entry.IsDir() && !holdsOthersCode(name) {
					below = append(below, name)
				}
			}
		}
		level = below
	}
	return l
}

// addLinkedPackages finds what `npm link` has left.
func (l *layout) addLinkedPackages(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := filepath.Join(folder, entry.Name()); entry.Type() == fs.ModeSymlink {
			l.links = append(l.links, name)
		} else if entry.Name()[0] == '@' {
			l.addLinkedPackages(name)
		}
	}
}

func holdsOthersCode(folder string) bool {
	base := filepath.Base(folder)
	return base[0] == '.' || slices.Contains([]string{"vendor", "third_party", "testdata", "fixtures", "target"}, base) ||
		project.Has(folder, "pyvenv.cfg")
}

func (l layout) isGo() bool   { return l.hasAny("go.mod", "go.work") }
func (l layout) isNode() bool { return l.hasAny("package.json", "node_modules") }
func (l layout) isRust() bool { return l.hasAny("Cargo.toml") }
func (l layout) isJava() bool { return l.hasAny("pom.xml", "build.gradle", "build.gradle.kts") }
func (l layout) isPython() bool {
	return l.hasAny("pyproject.toml", "setup.py", "requirements.txt", "Pipfile", ".pre-commit-config.yaml")
}

func (l layout) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return l.names[name] })
}

// linked are the patterns of the folders outside a project that the person has linked into it.
type linked struct {
	// Code lies in other repositories, and Data in none, as a build's output on another disk does.
	Code, Data []string
}

// linked passes over a link that git tracks, which is the choice of whoever wrote the repository.
func (l layout) linked() (found linked) {
	repo, isRepository := git.Find(l.dir)
	userHome, _ := os.UserHomeDir()
	for _, link := range l.links {
		target, err := filepath.EvalSymlinks(link)
		if info, statErr := os.Stat(link); !isRepository || err != nil || statErr != nil || !info.IsDir() ||
			fspath.Within(l.dir, target) || fspath.Within(target, l.dir) || fspath.Within(target, userHome) || project.IsTooWide(target) ||
			strings.Contains(target, "/.") || strings.HasPrefix(target, "/nix/store/") || git.Tracks(repo.Top, link) {
			continue
		}
		list := &found.Data
		if _, isCode := git.Find(target); isCode {
			list = &found.Code
		}
		if !slices.Contains(*list, below(target)) {
			*list = append(*list, below(target))
		}
	}
	return found
}
