package learn

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/text"
)

const (
	// A folder is granted whole once this many of its entries have been touched. The project takes more.
	enoughOfAFolder  = 3
	enoughOfAProject = 6
	// deepest is how far below a landmark folders are told apart.
	deepest = 6
	// mostFolders is the length past which a list is tried again with shallower folders.
	mostFolders = 8
)

// folder is a node in the tree of the paths that needed one capability.
type folder struct {
	path string
	// all counts the calls at or below it, and itself those on just this path.
	all, itself counter
	// isWhole is set once all below it is to be granted. Its entries are then forgotten, which bounds the tree.
	isWhole bool
	// isFolder is set for one that is known to be no file, though it may have no entries.
	isFolder bool
	// recursive counts the calls that reach all below a landmark.
	recursive counter
	entries   map[string]*folder
}

// terrain says how readily a tree's paths are widened into folders.
type terrain struct {
	// landmarks are folders such as the home. Neither they nor those above them are granted on the strength of a few entries.
	landmarks []string
	isProject bool
	// keepsTop is set if the project is not granted whole, however many of its entries were touched.
	keepsTop bool
}

// reach is how much of a path a need is for.
type reach int

const (
	oneFile reach = iota
	// folderAlone is a folder without what is in it, as for `ls` or `git add`.
	folderAlone
	allBelow
)

func reachOf(name string, isRecursive bool) reach {
	switch {
	case isRecursive:
		return allBelow
	case isFolder(name):
		return folderAlone
	default:
		return oneFile
	}
}

func (t terrain) isLandmark(name string) bool {
	return slices.ContainsFunc(t.landmarks, func(landmark string) bool { return fspath.Within(name, landmark) })
}

// add records a call's need for a path below f, and reports whether there was room for it.
func (f *folder) add(t terrain, name string, reach reach, by call) bool {
	depth := 0
	for step := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		f.all.count(by)
		if f.isWhole {
			return true
		}
		if f.entries[step] == nil {
			enough := enoughOfAFolder
			if t.isProject && depth == 0 {
				enough = enoughOfAProject
			}
			switch isLandmark := t.isLandmark(f.path) || t.keepsTop && depth == 0; {
			case isLandmark && len(f.entries) == mostNames/10:
				return false
			case !isLandmark && (len(f.entries)+1 == enough || depth == deepest):
				f.isWhole, f.entries = true, nil
				return true
			case f.entries == nil:
				f.entries = map[string]*folder{}
			}
			f.entries[step] = &folder{path: path.Join(f.path, step)}
		}
		if !t.isLandmark(f.path) {
			depth++
		}
		f = f.entries[step]
	}
	f.all.count(by)
	switch {
	case reach != allBelow:
		f.itself.count(by)
		f.isFolder = reach == folderAlone
	case t.isLandmark(f.path):
		f.recursive.count(by)
	default:
		f.isWhole, f.entries = true, nil
	}
	return true
}

// cover returns few patterns that match every path in the tree.
func (f *folder) cover(t terrain) (rules []Rule) {
	for levels := deepest; levels > 0; levels-- {
		// Outside the project each rule is a question for a person, and a wider one is a worse question.
		if rules = f.coverTo(t, levels, true); len(rules) <= mostFolders || !t.isProject {
			break
		}
	}
	return byUse(rules)
}

// holdsFile reports whether a file directly in f was touched. A whole entry with an extension is taken for one.
func (f *folder) holdsFile() bool {
	for _, entry := range f.entries {
		if entry.entries == nil && !entry.isFolder && (!entry.isWhole || path.Ext(entry.path) != "") {
			return true
		}
	}
	return false
}

// coverTo is cover that, in the project, tells folders apart only so many levels down.
func (f *folder) coverTo(t terrain, levels int, isTop bool) (rules []Rule) {
	whole := path.Join(text.EscapeGlob(f.path), "**")
	isProjectFolder := t.isProject && !isTop && f.entries != nil
	if f.isWhole || isProjectFolder && (levels == 0 || f.holdsFile()) {
		return []Rule{f.all.rule(whole)}
	}
	if f.recursive.calls > 0 {
		rules = append(rules, f.recursive.rule(whole))
	}
	if f.itself.calls > 0 {
		rules = append(rules, f.itself.rule(text.EscapeGlob(f.path)))
	}
	for _, entry := range f.entries {
		rules = append(rules, entry.coverTo(t, levels-1, false)...)
	}
	return rules
}
