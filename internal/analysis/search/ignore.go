package search

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
)

// ignoreNames are the ignore files, weakest first.
var ignoreNames = [...]string{".git/info/exclude", ".gitignore", ".ignore", ".rgignore"}

// gitRanks is how many of ignoreNames are git's.
const gitRanks = 2

// mostRulesTried bounds the rules of one file that a path is held against.
const mostRulesTried = 1000

// ignoreFile holds the rules of one ignore file.
type ignoreFile struct {
	dir string
	// rank is the file's position in ignoreNames.
	rank  int
	rules *git.IgnoreList
	// isTooCostly is set if its rules would take too long to follow.
	isTooCostly bool
}

// isIgnored asks the strongest kind of file first, and of each kind the deepest.
// Named is set when any rule speaks of the file.
func isIgnored(files []ignoreFile, name string, isDir bool) (ignored, named bool) {
	for rank := range slices.Backward(ignoreNames[:]) {
		for _, file := range slices.Backward(files) {
			if file.rank != rank {
				continue
			}
			// The program may reach the file, for all that is known, so the search must too.
			if file.isTooCostly {
				return false, true
			}
			if rule, ok := file.rules.LastMatch(strings.TrimPrefix(name[len(file.dir):], "/"), isDir); ok {
				return !rule.Negated, true
			}
		}
	}
	return false, false
}

// withIgnoreFiles adds a folder's own ignore files to those that it inherits.
func (f *filter) withIgnoreFiles(dir *folder, entries []entry) []ignoreFile {
	files := dir.ignores
	if f.tree.Ignore == "" {
		return files
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name })
	}
	isRepo := holds(".git")
	if isRepo {
		// An outer repository's rules stop at an inner one.
		files = slices.DeleteFunc(slices.Clone(files), func(file ignoreFile) bool { return file.rank < gitRanks })
	}
	for rank, name := range ignoreNames {
		if rank == 0 && isRepo || rank > 0 && holds(name) && (rank >= gitRanks || f.inRepo || isRepo) {
			files = f.appendIgnoreFile(files, path.Join(f.rootDir, dir.below), rank)
		}
	}
	return files
}

func (f *filter) ignoreFilesAbove(repo git.Repo) []ignoreFile {
	var files []ignoreFile
	for dir := f.rootDir; dir != "/" && f.tree.Ignore != ""; {
		dir = path.Dir(dir)
		for rank := range ignoreNames {
			if rank >= gitRanks || f.inRepo && fspath.Within(repo.Top, dir) {
				files = f.appendIgnoreFile(files, dir, rank)
			}
		}
	}
	slices.Reverse(files)
	return files
}

func (f *filter) appendIgnoreFile(files []ignoreFile, dir string, rank int) []ignoreFile {
	forRipgrep := f.tree.Ignore == policy.RipgrepIgnore
	if rank >= gitRanks && !forRipgrep {
		return files
	}
	file, takesIn := ignoreFile{dir: dir, rank: rank, rules: new(git.IgnoreList)}, false
	for line := range strings.Lines(git.ReadFile(path.Join(dir, ignoreNames[rank]))) {
		if rule, ok := git.ParseIgnoreRule(line, forRipgrep); ok {
			file.rules.Add(rule)
			takesIn = takesIn || rule.Negated
		}
	}
	// A costly file that only ignores can be passed over, which searches more than the program does, but not its hidden files.
	if file.isTooCostly = file.rules.Cost() > mostRulesTried; file.rules.IsEmpty() || file.isTooCostly && !takesIn {
		return files
	}
	return append(slices.Clip(files), file)
}
