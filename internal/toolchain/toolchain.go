// Package toolchain finds what a confined call needs of the machine in order to work as the person's own shell does:
// the installations on its PATH, their settings, and the package stores.
//
// These are facts and not policy. They open files for reading only, and `never` binds them as it does a grant.
package toolchain

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Kind is the reason for which a path is shown.
type Kind string

// The kinds, in the order in which they are listed.
const (
	Programs     Kind = "programs"
	Interpreters Kind = "interpreters"
	Git          Kind = "git"
	Settings     Kind = "settings"
	System       Kind = "system"
)

// Form is how much of a path is shown.
type Form string

const (
	// Tree is a folder with all that is in it.
	Tree Form = "tree"
	// File is one file.
	File Form = "file"
	// Link is a link on the way to a Tree or a File.
	Link Form = "link"
	// Redacted is a file that is shown with its credentials replaced.
	Redacted Form = "redacted"
	// Closed is a part of a Tree that is not shown.
	Closed Form = "closed"
)

// Fact is one path, with no link before its last part.
type Fact struct {
	Kind Kind   `json:"kind"`
	Path string `json:"path"`
	Form Form   `json:"form"`
	// Text is what a Redacted file shows.
	Text string `json:"-"`
	// IsProgram is set for a Redacted file that can be run.
	IsProgram bool `json:"-"`
}

// Machine is all that was found. It does not change once it is made.
type Machine struct {
	Facts []Fact
	// Scope holds the patterns of the real files that may be read.
	Scope rawx.Scope
	// Redacted are the facts of that form.
	Redacted []Fact
	// JavaNetworkSettings has, for each JVM, the file that sets its default proxy.
	JavaNetworkSettings []Fact
	// JavaTrustStores are the files of the authorities that they trust.
	JavaTrustStores []string
}

// Request says whose machine is to be looked at.
type Request struct {
	Getenv func(name string) string
	// Projects are the agent's work trees.
	Projects []string
	// IsWritable reports whether the agent could have put something at a path. Nothing that it chose is followed.
	IsWritable func(name string) bool
	// MayEdit is IsWritable, but false of the protected config in a folder that the agent can write.
	MayEdit func(name string) bool
	// Policy is equal for two requests whose functions agree.
	Policy string
}

// maxAge bounds how long a change that no stamp shows goes unnoticed, such as a new virtual environment deep in a project.
const maxAge = time.Minute

// searches are the parts of the work. Each is repeated by itself, when what it looked at has changed.
var searches = [...]struct {
	kind Kind
	run  func(*survey)
}{
	{Programs, (*survey).findPrograms}, {Interpreters, (*survey).findInterpreters}, {Git, (*survey).findGitFiles},
	{Settings, (*survey).findSettings}, {System, (*survey).findSystemSettings},
}

// Finder remembers what it found, so that a later request costs one stat for each place that matters.
type Finder struct {
	// Folder, if set, is where it keeps for later processes what is slow to find.
	Folder string

	mutex   sync.Mutex
	surveys [len(searches)]*survey
	machine *Machine
}

// Find returns the machine as it is now: the same one as last time, if that still holds.
func (f *Finder) Find(request Request) *Machine {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var group sync.WaitGroup
	before := f.surveys
	for i, last := range before {
		if last == nil || !last.holdsFor(request) {
			group.Go(func() { f.surveys[i] = f.search(i, request) })
		} else if time.Since(last.started) > maxAge {
			last.started = time.Now()
			go f.refresh(i, last, request)
		}
	}
	if group.Wait(); f.machine == nil || before != f.surveys {
		f.machine = merge(f.surveys[:])
	}
	return f.machine
}

func (f *Finder) search(part int, request Request) *survey {
	s := newSurvey(searches[part].kind, request, f.Folder)
	searches[part].run(s)
	return s
}

// refresh keeps no call waiting.
func (f *Finder) refresh(part int, old *survey, request Request) {
	fresh := f.search(part, request)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.surveys[part] == old {
		f.surveys[part], f.machine = fresh, nil
	}
}

func merge(surveys []*survey) *Machine {
	m, trees := new(Machine), folderSet{}
	for _, s := range surveys {
		m.Facts, m.JavaNetworkSettings = append(m.Facts, s.facts...), append(m.JavaNetworkSettings, s.javaSettings...)
		m.JavaTrustStores = append(m.JavaTrustStores, s.javaStores...)
		for folder := range s.trees {
			trees[folder] = true
		}
	}
	// Of two facts on one path, the one that shows less comes first, and is kept.
	forms := []Form{Closed, Redacted, Tree, File, Link}
	slices.SortStableFunc(m.Facts, func(a, b Fact) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), slices.Index(forms, a.Form)-slices.Index(forms, b.Form))
	})
	m.Facts = slices.CompactFunc(m.Facts, func(a, b Fact) bool { return a.Path == b.Path })
	m.Facts = slices.DeleteFunc(m.Facts, func(fact Fact) bool { return fact.isOpen() && trees.holds(path.Dir(fact.Path)) })
	for _, fact := range m.Facts {
		if fact.Form == Redacted {
			m.Redacted = append(m.Redacted, fact)
		}
		switch pattern := text.EscapeGlob(fact.Path); {
		case fact.Form == Tree:
			m.Scope.Allow = append(m.Scope.Allow, pattern+"/**")
		case fact.isOpen():
			m.Scope.Allow = append(m.Scope.Allow, pattern)
		case trees.holds(fact.Path):
			m.Scope.Deny = append(m.Scope.Deny, pattern+"/**")
		}
	}
	return m
}

func (f Fact) isOpen() bool { return f.Form != Closed && f.Form != Redacted }

// Shown returns the patterns of what a confined call can open, redacted or not.
func (m *Machine) Shown() rawx.Scope {
	shown := rawx.Scope{Allow: slices.Concat(Baseline(), m.Scope.Allow)}
	for _, fact := range m.Facts {
		if pattern := text.EscapeGlob(fact.Path); fact.Form == Redacted {
			shown.Allow = append(shown.Allow, pattern)
		} else if fact.Form == Closed {
			shown.Deny = append(shown.Deny, pattern+"/**")
		}
	}
	return shown
}

// folderSet holds clean, absolute paths.
type folderSet map[string]bool

// holds reports whether a path is one of the folders, or lies in one.
func (f folderSet) holds(name string) bool {
	for ; name != ""; name = name[:strings.LastIndexByte(name, '/')] {
		if f[name] {
			return true
		}
	}
	return false
}
