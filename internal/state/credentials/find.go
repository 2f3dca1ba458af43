package credentials

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/remit/internal/analysis/search"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// mostEntries bounds a walk, for a policy whose patterns start at the root or the home.
const mostEntries = 1_000_000

// finder tells the secret files of one policy.
type finder struct {
	policy *policy.Policy
	// patterns are those of the secret files, and of the exceptions to them.
	patterns []policy.Pattern
	// mayMatch is false for a name that is secret only if its folder is.
	mayMatch func(name string) bool
}

func newFinder(p *policy.Policy) *finder {
	f := &finder{policy: p, patterns: slices.DeleteFunc(p.Patterns(rawx.Path), func(pattern policy.Pattern) bool {
		return pattern.List != policy.NeverList && pattern.List != policy.ExceptList
	})}
	matcher := sync.OnceValue(func() func(string) bool {
		var lastNames []string
		for _, pattern := range f.patterns {
			if pattern.List == policy.NeverList {
				lastNames = append(lastNames, lastNamesOf(pattern.Glob)...)
			}
		}
		return search.NameMatcher(lastNames)
	})
	f.mayMatch = func(name string) bool { return matcher()(name) }
	return f
}

// lastNamesOf returns the globs of the names at which a pattern comes to match. Without braces they are much faster to rule out.
func lastNamesOf(pattern string) (names []string) {
	alternatives, ok := fspath.Alternatives(pattern, 256)
	if !ok {
		return []string{"*"}
	}
	for _, pieces := range alternatives {
		names = append(names, path.Base(strings.TrimSuffix(strings.Join(pieces, ""), "/**")))
	}
	return names
}

func (f *finder) isSecret(name string) bool {
	return f.policy.SecrecyOf(rawx.Resource{Kind: rawx.Path, Name: name, FoldCase: true}) != policy.NotSecret
}

// isSecretIn takes a path from the top of a work tree. It rules most out quickly.
func (f *finder) isSecretIn(repo git.Repo, name string) bool {
	whole := path.Join(repo.Top, name)
	return slices.ContainsFunc(strings.Split(whole, "/"), f.mayMatch) && f.isSecret(whole)
}

// roots returns the projects, and then each other outermost file or folder that a pattern starts at.
func (f *finder) roots() []string {
	var others []string
	for _, pattern := range f.patterns {
		if literal, _ := text.SplitGlob(pattern.Glob); pattern.List == policy.NeverList {
			others = append(others, path.Join("/", literal))
		}
	}
	slices.Sort(others)
	roots := slices.Clone(f.policy.Projects())
	for _, other := range others {
		if !slices.ContainsFunc(roots, func(root string) bool { return fspath.Within(root, other) }) {
			roots = append(roots, other)
		}
	}
	return roots
}

// walk is one search for secret files.
type walk struct {
	*finder
	left int
	// deadline, if set, ends it, and isCut says that it did.
	deadline time.Time
	isCut    bool
	// files are the secret ones, and tops the folders that hold a .git.
	files, tops []string
}

// visit lists a folder, and with isDeep all below it but other people's packages and what a build made.
func (w *walk) visit(folder string, isSecret, isDeep bool) {
	w.isCut = w.isCut || !w.deadline.IsZero() && time.Now().After(w.deadline)
	if folder == "/proc" || folder == "/sys" || folder == "/dev" || w.left <= 0 || w.isCut {
		return
	}
	entries := list(folder)
	w.left -= len(entries)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "CACHEDIR.TAG" || entry.Name() == "pyvenv.cfg" }) {
		isDeep = false
	}
	for _, entry := range entries {
		name := entry.Name()
		mayBeSecret := isSecret || w.mayMatch(name)
		switch {
		case name == ".git":
			w.tops = append(w.tops, folder)
		case entry.IsDir() && isDeep && name != "node_modules":
			below := path.Join(folder, name)
			w.visit(below, mayBeSecret && w.isSecret(below), true)
		case !entry.IsDir() && mayBeSecret && w.isSecret(path.Join(folder, name)):
			w.files = append(w.files, path.Join(folder, name))
		}
	}
}

// list returns a folder's entries in no order, or none if it cannot be read.
func list(folder string) []fs.DirEntry {
	// With the slash, the open fails for a pipe instead of waiting.
	dir, err := os.Open(folder + "/")
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(-1)
	return entries
}
