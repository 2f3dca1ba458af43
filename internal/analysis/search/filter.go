package search

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
)

type matcher = func(name string) bool

// filter is a Tree's filters, compiled.
type filter struct {
	tree                      *policy.Tree
	rootDir                   string
	names, skipFolders, types []matcher
	globs                     git.IgnoreList
	hasPositiveGlob           bool
	find                      *findTest
	// inherited holds the ignore files of the folders above the root.
	inherited []ignoreFile
	inRepo    bool
	// tracked holds git's files (true) and the folders on the way to them (false), from the root.
	// It is nil if the index could not be read: any file may then be tracked, or not.
	tracked map[string]bool
	// isSparse reports whether a path from the root is one of which a sparse index does not say.
	isSparse func(below string) bool
}

func newFilter(tree *policy.Tree, root string) (*filter, error) {
	f := &filter{tree: tree, rootDir: root}
	var err error
	compile := func(glob string, fold bool) matcher {
		match, failure := fspath.Matcher(glob, fold)
		err = cmp.Or(err, failure)
		return match
	}
	for _, name := range tree.Names {
		f.names = append(f.names, compile(name.Glob, false))
	}
	for _, glob := range tree.SkipFolders {
		f.skipFolders = append(f.skipFolders, compile(glob, false))
	}
	for _, glob := range tree.Types {
		f.types = append(f.types, compile(glob, false))
	}
	for _, glob := range tree.Globs {
		if rule, ok := git.ParseIgnoreRule(glob, true); ok {
			f.globs.Add(rule)
			f.hasPositiveGlob = f.hasPositiveGlob || !rule.Negated
		}
	}
	if tree.Find != nil {
		f.find = compileFind(*tree.Find, compile)
	}
	if tree.Ignore != "" || tree.Git != "" {
		var repo git.Repo
		repo, f.inRepo = git.Find(root)
		f.inherited = f.ignoreFilesAbove(repo)
		if f.inRepo && tree.Git != "" {
			f.readIndex(repo)
		}
	}
	return f, err
}

func (f *filter) readIndex(repo git.Repo) {
	index, err := repo.Index()
	if err != nil {
		return
	}
	prefix := strings.TrimPrefix(strings.TrimPrefix(f.rootDir+"/", repo.Top), "/")
	f.isSparse = func(below string) bool { return index.IsSparse(prefix + below) }
	f.tracked = make(map[string]bool, len(index.Files))
	for _, name := range slices.Concat(index.Files, index.SparseFolders) {
		name, ok := strings.CutPrefix(name, prefix)
		for isFile := true; ok && name != "."; name, isFile = path.Dir(name), false {
			if _, seen := f.tracked[name]; seen {
				break
			}
			f.tracked[name] = isFile
		}
	}
}

// root judges the folder that the search starts from.
func (f *filter) root() (selected, enter bool) {
	if f.find == nil {
		return false, true
	}
	file := findFile{name: path.Base(f.tree.Start), path: f.tree.Start, kind: fs.ModeDir}
	f.find.evaluate(&file, true)
	return file.selected, !file.pruned || file.selected && f.tree.Descend
}

// judge reports whether the call reaches an entry, and whether it looks inside it.
func (f *filter) judge(dir *folder, e entry) (selected, enter bool) {
	below, isDir := dir.below+e.name, e.kind.IsDir()
	matchesName := func(match matcher) bool { return match(e.name) }
	if isDir && slices.ContainsFunc(f.skipFolders, matchesName) || !isDir && !f.namesAdmit(e.name) || !f.admits(dir, e) {
		return false, false
	}
	selected = !isDir || len(f.names)+len(f.types) == 0 && f.globs.IsEmpty() && f.tree.Git == ""
	enter = isDir && (f.tree.MaxDepth == 0 || dir.depth+1 < f.tree.MaxDepth)
	if f.find != nil {
		file := findFile{name: e.name, path: strings.TrimSuffix(f.tree.Start, "/") + "/" + below, kind: e.kind, depth: dir.depth + 1}
		f.find.evaluate(&file, true)
		selected = selected && file.selected
		enter = enter && !file.pruned || isDir && selected && f.tree.Descend
	}
	return selected, enter
}

func (f *filter) namesAdmit(name string) bool {
	for i, match := range slices.Backward(f.names) {
		if match(name) {
			return !f.tree.Names[i].Skip
		}
	}
	return len(f.names) == 0 || f.tree.Names[0].Skip
}

// admits applies git's index, and ripgrep's filters in ripgrep's order.
func (f *filter) admits(dir *folder, e entry) bool {
	below, isDir := dir.below+e.name, e.kind.IsDir()
	if f.tree.Git != "" {
		isTrackedFile, inIndex := f.tracked[below]
		switch {
		case e.name == ".git":
			return false
		case f.tree.Git == policy.Untracked:
			if isTrackedFile {
				return false
			}
		case inIndex || f.tracked == nil || f.isSparse(below):
			return true
		case f.tree.Git == policy.Tracked:
			return false
		}
	}
	if !f.globs.IsEmpty() {
		// On the command line the sense is reversed: a match takes in, and ! leaves out.
		if rule, ok := f.globs.LastMatch(f.spelled(below), isDir); ok {
			return !rule.Negated
		}
		if f.hasPositiveGlob && !isDir {
			return false
		}
	}
	ignored, named := isIgnored(dir.ignores, path.Join(f.rootDir, below), isDir)
	if ignored {
		return false
	}
	if len(f.types) > 0 && !isDir {
		return slices.ContainsFunc(f.types, func(match matcher) bool { return match(e.name) })
	}
	return named || !f.tree.SkipHidden || e.name[0] != '.'
}

// spelled returns a path from the root as ripgrep's globs see it.
func (f *filter) spelled(below string) string {
	start := strings.TrimSuffix(strings.TrimPrefix(f.tree.Start, "./"), "/")
	if start == "." || start == "" {
		return below
	}
	return start + "/" + below
}
