package effects

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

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
	links map[string]string
	// uses are reviewed at the end, since parts of a call may run in any order, or not at all.
	uses []*use
	// ignoresChanged is set when the call changes which files git and ripgrep look at.
	ignoresChanged bool
	// moves is set when it takes a file away from one place and puts it in another.
	moves bool
	// redirected is set when it changes where a git remote leads.
	redirected bool
	// branches are those that it may check out.
	branches []string
}

// use is a need, and where it arose.
type use struct {
	dir    string
	word   Word
	need   policy.AccessNeed
	access Access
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

func (r *Record) noteChange(u *use) {
	c, name, access := &r.changes, u.need.Resource.Name, u.access
	c.uses = append(c.uses, u)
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
		c.moves = c.moves || access.Capabilities.Contains(Read.Capabilities) && !access.Loses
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

// Redirect notes that the call changes where a git remote leads.
func (r *Record) Redirect() { r.changes.redirected = true }

// Redirected reports whether it has, so far.
func (r *Record) Redirected() bool { return r.changes.redirected }

// CheckOut notes that the call may check out a git branch.
func (r *Record) CheckOut(branch string) {
	if !slices.Contains(r.changes.branches, branch) {
		r.changes.branches = append(r.changes.branches, branch)
	}
}

// CheckedOut returns those branches, so far.
func (r *Record) CheckedOut() []string { return r.changes.branches }

// Runs notes that the call runs the file name, if it is there, with no need to read it.
func (r *Record) Runs(dir string, name Word) {
	r.changes.uses = append(r.changes.uses, &use{dir: dir, word: name, access: Access{Runs: true}})
}

// Fills reports whether the call, so far, decides the content of any file.
func (r *Record) Fills() bool { return len(r.changes.filled) > 0 }

// Removed reports whether the call, so far, may have taken away the clean path name.
func (r *Record) Removed(name string) bool { return covers(r.changes.removed, name) }

// Link notes that the call makes the resolved path link point to target.
func (r *Record) Link(link string, target Word) {
	r.resolver.AssumeLink(link, target.Text)
	r.noteLink(link, target)
}

// Copy notes that the call puts what is at the resolved path from, links included, at to.
func (r *Record) Copy(from Word, to string) {
	if info, err := os.Lstat(from.Text); (err != nil || info.Mode().IsRegular()) && !r.changed(from.Text) {
		return
	}
	r.resolver.AssumeCopy(from.Text, to)
	r.noteLink(to, from)
}

func (r *Record) noteLink(name string, target Word) {
	if earlier, ok := r.changes.links[name]; ok && earlier != target.Text {
		r.Execute(r.Dir, policy.UnknownPath, target.Source, "the call puts two different things at "+name)
	}
	if r.changes.links == nil {
		r.changes.links = map[string]string{}
	}
	r.changes.links[name] = target.Text
	if len(r.changes.links) > maxLinks {
		r.Refuse(fmt.Errorf("the call links or moves more than %d folders and links", maxLinks), target.Source)
	}
}

// changed reports whether the call, so far, may have made, filled or removed a resolved path.
func (r *Record) changed(name string) bool {
	c := &r.changes
	return c.made[path.Dir(name)][path.Base(name)] || covers(c.removed, name) || covers(c.filled, name)
}
