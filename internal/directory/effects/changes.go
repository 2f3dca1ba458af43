package effects

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
)

// maxLinks is the most links that one call may make.
const maxLinks = 1000

// changes is what a call does to the file system that bears on its own meaning.
type changes struct {
	// made maps a folder to the names that the call may create in it.
	made map[string]map[string]bool
	// filled holds the files and trees whose content the call decides, and removed those it may take away.
	filled, removed map[string]bool
	// links holds the links that the call makes, and the folders that it copies with theirs.
	links []string
	// runs and trees are reviewed at the end, since parts of a call may run in any order.
	runs, trees []use
	// ignoresChanged is set when the call changes which files git and ripgrep look at.
	ignoresChanged bool
}

// use is a need, and where it arose.
type use struct {
	dir  string
	word Word
	need policy.Need
}

func mark(set *map[string]bool, name string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[name] = true
}

// covers reports whether the set holds name, or a folder above it.
func covers(set map[string]bool, name string) bool {
	for ; len(set) > 0 && name != "/" && name != "."; name = path.Dir(name) {
		if set[name] {
			return true
		}
	}
	return false
}

func (r *Record) noteChange(dir string, word Word, need policy.Need, access Access) {
	c, name := &r.changes, need.Resource.Name
	if access.Runs {
		c.runs = append(c.runs, use{dir, word, need})
	}
	if need.Tree != nil {
		c.trees = append(c.trees, use{dir, word, need})
	}
	if access.Suspected || !access.Capabilities.Contains(Write.Capabilities) {
		return
	}
	if base := path.Base(name); base == ".gitignore" || base == ".ignore" || base == ".rgignore" || base == ".git" || strings.Contains(name, "/.git/") {
		c.ignoresChanged = true
	}
	if access.Fills {
		mark(&c.filled, name)
	}
	if access.Removes {
		mark(&c.removed, name)
		return
	}
	if c.made == nil {
		c.made = map[string]map[string]bool{}
	}
	for ; name != "/"; name = path.Dir(name) {
		names := c.made[path.Dir(name)]
		mark(&names, path.Base(name))
		c.made[path.Dir(name)] = names
	}
}

// Stage notes that the call adds files to git's index.
func (r *Record) Stage() { r.changes.ignoresChanged = true }

// Runs notes that the call runs the file name, if it is there, with no need to read it.
func (r *Record) Runs(dir string, name Word) {
	if file, ok := r.Locate(dir, name); ok {
		run := use{dir: dir, word: name}
		run.need.Resource.Name = file
		r.changes.runs = append(r.changes.runs, run)
	}
}

// Link notes that the call makes the resolved path link point to target.
func (r *Record) Link(link, target string) {
	r.Resolver.AssumeLink(link, target)
	r.noteLink(link)
}

// Copy notes that the call puts what is at the resolved path from, links included, at to.
func (r *Record) Copy(from, to string) {
	if info, err := os.Lstat(from); err == nil && info.Mode().IsRegular() && !r.changed(from) {
		return
	}
	r.Resolver.AssumeCopy(from, to)
	r.noteLink(to)
}

func (r *Record) noteLink(name string) {
	if r.changes.links = append(r.changes.links, name); len(r.changes.links) > maxLinks {
		r.Refuse(fmt.Errorf("the call links or moves more than %d files", maxLinks), name)
	}
}

// Stat returns the type of the file at a resolved path. It is certain only if the call leaves that file alone.
func (r *Record) Stat(name string) (kind fs.FileMode, exists, certain bool) {
	info, err := os.Stat(name)
	if err != nil {
		return 0, false, !r.changed(name)
	}
	return info.Mode().Type(), true, !covers(r.changes.removed, name)
}

func (r *Record) changed(name string) bool {
	c := &r.changes
	return c.made[path.Dir(name)][path.Base(name)] || covers(c.removed, name) || covers(c.filled, name)
}

func (r *Record) mayBeFolder(name string) bool {
	kind, exists, certain := r.Stat(name)
	return exists && kind.IsDir() || !certain
}

// Relinked reports whether the call made links, which may affect parts of it that were already judged.
func (r *Record) Relinked() bool { return len(r.changes.links) > 0 }

// reviewChanges adds the needs that follow from one part of a call acting on another's files.
func (r *Record) reviewChanges() {
	c := r.changes
	for _, run := range c.runs {
		if covers(c.filled, run.need.Resource.Name) {
			r.Execute(run.dir, policy.InlineCode, run.word.Source, "the file is written and run in one call")
		}
	}
	for i := range r.needs {
		if tree := r.needs[i].Tree; tree != nil && c.ignoresChanged && (tree.Ignore != "" || tree.Git != "") {
			if tree.Ignore, tree.SkipHidden = "", false; tree.Git != "" {
				tree.Git = policy.WorkTree
			}
		}
	}
	awkward := slices.ContainsFunc(slices.Collect(maps.Values(c.made)), func(names map[string]bool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(names)), func(name string) bool { return strings.ContainsAny(name, " \t\n'\"\\") })
	})
	for _, walk := range c.trees {
		if awkward && walk.need.Tree.SplitIn != "" {
			r.Execute(walk.dir, policy.UnknownPath, walk.word.Source, "the call makes a file whose name would be split")
		}
		r.reviewTree(walk, c.links)
	}
}

// reviewTree covers what a search of today's files would miss: the links and folders that the call itself puts in a tree.
func (r *Record) reviewTree(walk use, links []string) {
	root, tree := walk.need.Resource.Name, *walk.need.Tree
	if tree.Source != "" {
		r.reviewSource(walk)
		return
	}
	if !tree.FollowLinks && !tree.OpenLinks {
		return
	}
	for _, link := range links {
		switch {
		case !fspath.Within(root, link) && !fspath.Within(link, root):
		case r.Resolver.IsCopy(link):
			r.Execute(walk.dir, policy.UnknownPath, walk.word.Source, "it follows links that the call itself moves")
		default:
			r.touch("/", walk.word.With(link), Access{Capabilities: walk.need.Capabilities, Tree: &policy.Tree{FollowLinks: tree.FollowLinks}})
		}
	}
}

// reviewSource has the files that the call makes in a copied folder land at the destination too.
func (r *Record) reviewSource(walk use) {
	source := walk.need.Tree.Source
	for _, dir := range slices.Sorted(maps.Keys(r.changes.made)) {
		if !fspath.Within(source, dir) || fspath.Within(walk.need.Resource.Name, dir) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(r.changes.made[dir])) {
			if file, err := r.Resolver.Resolve("/", path.Join(walk.need.Resource.Name, dir[len(source):], name)); err == nil {
				r.Add(policy.Access(walk.need.Capabilities, file), walk.word.Source)
			}
		}
	}
	if origin := r.Resolver.Origin(source); origin != source {
		need := walk.need
		need.Tree = &policy.Tree{Source: origin}
		r.Add(need, walk.word.Source)
	}
}
