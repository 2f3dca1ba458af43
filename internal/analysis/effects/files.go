package effects

import (
	"os"
	"path"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Pipe is the path that a process substitution turns into.
const Pipe = "/dev/fd/63"

// Access is one way of touching a file.
type Access struct {
	Capabilities rawx.Capabilities
	// Tree is set when a folder is touched with all that it holds.
	Tree *policy.Tree
	// Entry is set when a symbolic link is touched itself, as by rm.
	Entry bool
	// NameOnly is set when its content is not read.
	NameOnly bool
	// Searched is set when only the lines that match a pattern are wanted.
	Searched bool
	// Fills is set when the call decides what the file will hold.
	Fills bool
	// Removes is set when the file may be gone, or out of reach, afterwards.
	Removes bool
	// Loses is set when what the file holds is thrown away. With no capabilities, that is all that is recorded.
	Loses bool
	// Discards is set when a folder is deleted with all that it holds.
	Discards bool
	// Runs is set when the file's content is run as code.
	Runs bool
	// Suspected is set when the word may be no path at all.
	Suspected bool
	// Setting is what changes in git's config, where that is all that does.
	Setting string
}

// The common ways of touching a file.
var (
	Read    = Access{Capabilities: rawx.Read}
	Search  = Access{Capabilities: rawx.Read, Searched: true}
	Write   = Access{Capabilities: rawx.Write, Fills: true}
	Edit    = Access{Capabilities: rawx.Read | rawx.Write, Fills: true}
	Change  = Access{Capabilities: rawx.Write}
	Remove  = Access{Capabilities: rawx.Write, Entry: true, Removes: true, Loses: true}
	Reset   = Access{Entry: true, Loses: true, Suspected: true}
	Script  = Access{Capabilities: rawx.Read, Runs: true}
	Suspect = Access{Capabilities: rawx.Read | rawx.Write, Suspected: true}
)

// Below returns the same access to all that the tree reaches.
func (a Access) Below(tree policy.Tree) Access {
	a.Tree = &tree
	return a
}

// Touch records access to the file that a word names, taken from the folder dir.
func (r *Record) Touch(dir string, word Word, access Access) {
	switch {
	case word.Text == "" || r.refused:
	case word.Known() && (Known(dir) || path.IsAbs(word.Text)):
		r.touch(dir, word, access)
	case r.touchListed(dir, word, access):
	case Known(dir) && KnownButForNumbers(word.Text) && r.touchNumbered(dir, word, access):
	case !access.Suspected:
		r.Execute(dir, policy.UnknownPath, word.Source, "")
	}
}

// touchNumbered touches the files that exist whose names fit a word with
// numbers in it. For new files stand the names with every number zero, and with every one missing.
func (r *Record) touchNumbered(dir string, word Word, access Access) bool {
	matches, err := r.GlobNumbered(dir, QuoteGlob(word.Text), GlobOptions{})
	for _, name := range append(matches, strings.ReplaceAll(word.Text, Number, "0"), strings.ReplaceAll(word.Text, Number, "")) {
		r.Touch(dir, word.With(name), access)
	}
	return err == nil
}

func (r *Record) touch(dir string, word Word, access Access) {
	if IsStream(word.Text) {
		if access.Runs && word.Text != os.DevNull {
			r.Execute(dir, policy.InlineCode, word.Source, "")
		}
		return
	}
	file, err := r.resolve(dir, word.Text, access.Entry)
	switch {
	case err != nil && access.Suspected:
		return
	case err != nil:
		r.Refuse(err, word.Source)
		return
	case file.Name == os.DevNull && !access.Removes:
		return
	case throughProcess(file):
		r.Execute(dir, policy.UnknownPath, word.Source, "it leads through the running process's own files")
		return
	}
	need := policy.AccessNeed{Capabilities: access.Capabilities, Resource: file, Suspected: access.Suspected, NameOnly: access.NameOnly, Searched: access.Searched, Fills: access.Fills, Setting: access.Setting}
	if access.Tree != nil && (access.Tree.Source != "" || r.MayBeFolder(file.Name)) {
		tree := *access.Tree
		if tree.Start == "" && (tree.Find != nil || tree.Globs != nil) {
			tree.Start = word.Text
		}
		need.Tree = &tree
		// A shell stays in the worktree that the agent last worked in, until the call that removes it.
		if access.Discards && tree.Find == nil && (!r.startsIn(file.Name) || tree.Git != "" && !fspath.Within(file.Name, dir)) {
			need.Discarded = file.Name
		}
	}
	if access.Loses {
		r.discards = append(r.discards, policy.Discard{Name: file.Name, Tree: need.Tree, IsNamed: need.Tree == nil && !HasWildcard(word.Source)})
	}
	if access.Capabilities == 0 && access.Loses {
		return
	}
	r.Add(need, word.Source)
	r.noteChange(&use{dir, word, need, access})
}

// startsIn reports whether the call starts in a resolved folder, or below it.
func (r *Record) startsIn(folder string) bool {
	start, _ := r.Locate("/", Literal(r.Dir))
	return fspath.Within(folder, start)
}

// IsStream reports whether a path names no file, but a standard stream or a source of nothing.
func IsStream(name string) bool {
	device, ok := strings.CutPrefix(name, "/dev/")
	if !ok {
		return false
	}
	switch device {
	case "null", "stdin", "stdout", "stderr", "tty", "zero", "random", "urandom", "fd/0", "fd/1", "fd/2", "fd/63":
		return true
	}
	return false
}

// throughProcess reports whether a path was resolved through links that differ
// from one process to the next, so that Remit's answer is not the call's.
func throughProcess(file rawx.Resource) bool {
	if strings.HasPrefix(file.Name, "/dev/fd/") {
		return true
	}
	for _, alias := range file.Aliases {
		if rest, ok := strings.CutPrefix(alias, "/proc/"); ok && (strings.Contains(rest, "/cwd") || strings.Contains(rest, "/fd/")) {
			return true
		}
	}
	return false
}

// Suspect records a word of an unknown program, which may be a path or a URL,
// or hold one after "=" or "@".
func (r *Record) Suspect(dir string, word Word) {
	text := word.Text
	if len(text) > 1024 || strings.Contains(text, "\n") {
		return
	}
	if before, value, ok := strings.Cut(text, "="); ok && !strings.Contains(before, "/") {
		text = value
	} else if strings.HasPrefix(text, "--") {
		return
	} else if strings.HasPrefix(text, "-") {
		text = text[min(2, len(text)):]
	}
	if strings.Contains(text, "://") {
		if resource, err := rawx.ParseURL(text); err == nil && resource.Kind == rawx.Host {
			r.Add(policy.AccessNeed{Capabilities: rawx.Read, Resource: resource, Suspected: true}, word.Source)
			return
		}
	}
	r.Touch(dir, word.With(strings.TrimPrefix(strings.TrimPrefix(text, "file://"), "@")), Suspect)
	// A value may be a list of settings, as in type=local,dest=PATH.
	for setting := range strings.SplitSeq(text, ",") {
		if key, value, found := strings.Cut(setting, "="); found && !strings.ContainsAny(key, "/ ") {
			r.Touch(dir, word.With(strings.TrimPrefix(value, "@")), Suspect)
		}
	}
}
