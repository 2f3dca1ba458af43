package policy

import "example.com/remit/rawx"

// Tree says which files below a folder a recursive call reaches. The zero Tree
// reaches all of them, and follows no link.
type Tree struct {
	// Source, if set, is the folder to search in place of the need's resource:
	// its files land at the same places below the resource, as in a copy.
	Source string `json:"source,omitempty"`
	// Flatten has the files of Source land in the resource itself, under their base names.
	Flatten bool `json:"flatten,omitempty"`
	// Start is the folder as the call spells it, which is how globs and find's -path see it.
	Start string `json:"start,omitempty"`
	// MaxDepth limits the search to so many levels below the folder. Zero is no limit.
	MaxDepth int `json:"maxDepth,omitempty"`

	// FollowLinks is set when the call goes through the symbolic links that it meets.
	FollowLinks bool `json:"followLinks,omitempty"`
	// OpenLinks is set when it opens what a link points to, but does not descend there.
	OpenLinks bool `json:"openLinks,omitempty"`

	// Names filters files by base name, as grep's --include and --exclude do.
	Names []NameFilter `json:"names,omitempty"`
	// SkipFolders holds globs for the base names of folders that are not entered.
	SkipFolders []string `json:"skipFolders,omitempty"`
	// Globs are ripgrep's -g options. They outrank Ignore, Types and SkipHidden.
	Globs []string `json:"globs,omitempty"`
	// Types holds globs of which a file's base name must match one.
	Types []string `json:"types,omitempty"`
	// SkipHidden leaves out names that start with a dot.
	SkipHidden bool `json:"skipHidden,omitempty"`
	// Ignore names the ignore files that the call honours.
	Ignore IgnoreRules `json:"ignore,omitempty"`
	// Git selects files by their standing in git's index.
	Git GitFiles `json:"git,omitempty"`
	// IsCleaned is set for what `git clean` or a stash removes. The broker has those pass over protected files.
	IsCleaned bool `json:"cleaned,omitempty"`
	// Find is an expression that selects files as find(1) does.
	Find *FindTest `json:"find,omitempty"`
	// Descend is set when everything below a folder that Find selects is reached too.
	Descend bool `json:"descend,omitempty"`
	// SplitIn is set when the names are split at blanks before they are used, as by
	// xargs without -0. It is the folder that the pieces are then looked up in.
	SplitIn string `json:"splitIn,omitempty"`

	// Found is filled in before the decision, by a search of the file system.
	// It holds the first few reached files that the policy objects to.
	Found []rawx.Resource `json:"found,omitempty"`
}

// NameFilter takes in, or with Skip leaves out, the files whose base name matches.
// The last match wins. With none, a file is reached unless the first filter takes in.
type NameFilter struct {
	Glob string `json:"glob"`
	Skip bool   `json:"skip,omitempty"`
}

// IgnoreRules is a family of ignore files.
type IgnoreRules string

const (
	// GitIgnore is .gitignore and .git/info/exclude.
	GitIgnore IgnoreRules = "git"
	// RipgrepIgnore adds .ignore and .rgignore to those.
	RipgrepIgnore IgnoreRules = "ripgrep"
)

// GitFiles is a choice of files in a work tree. None includes git's own folder.
type GitFiles string

// The choices. Ignore rules bind untracked files only.
const (
	Tracked   GitFiles = "tracked"
	Untracked GitFiles = "untracked"
	WorkTree  GitFiles = "all"
)

// FindTest is a node of a find expression.
type FindTest struct {
	Op      FindOp     `json:"op"`
	Pattern string     `json:"pattern,omitempty"`
	Fold    bool       `json:"fold,omitempty"`
	Of      []FindTest `json:"of,omitempty"`
}

// FindOp is what a FindTest does.
type FindOp string

// The operations.
const (
	FindAnd   FindOp = "and"
	FindOr    FindOp = "or"
	FindNot   FindOp = "not"
	FindName  FindOp = "name"
	FindPath  FindOp = "path"
	FindType  FindOp = "type"
	FindPrune FindOp = "prune"
	// FindMinDepth holds for entries at least Pattern levels down.
	FindMinDepth FindOp = "mindepth"
	// FindMaybe stands for a test that may go either way, such as -mtime.
	FindMaybe FindOp = "maybe"
	// FindSelect marks the action in question: a file is reached if evaluation can get here.
	FindSelect FindOp = "select"
)

// On returns the part of a recursive need that falls on one of the files that it reaches.
func (n AccessNeed) On(file rawx.Resource) AccessNeed {
	n.Resource, n.Tree = file, nil
	return n
}

// WithFound returns a recursive need with the result of its search.
func (n AccessNeed) WithFound(files []rawx.Resource) AccessNeed {
	tree := *n.Tree
	tree.Found, n.Tree = files, &tree
	return n
}
