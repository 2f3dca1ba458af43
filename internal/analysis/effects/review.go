package effects

import (
	"maps"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
)

// reviewChanges adds the needs that follow from one part of a call acting on another's files.
func (r *Record) reviewChanges() {
	c := r.changes
	if len(c.made)+len(c.removed) == 0 {
		return
	}
	links, makesOddName := slices.Sorted(maps.Keys(c.links)), c.makesOddName()
	for _, u := range c.uses {
		if u.access.Runs && len(c.filled) > 0 {
			if file, ok := r.Locate(u.dir, u.word); ok && covers(c.filled, file) {
				r.Execute(u.dir, policy.InlineCode, u.word.Source, "the file is written and run in one call")
			}
		}
		if u.need.Tree != nil {
			if makesOddName && u.need.Tree.SplitIn != "" {
				r.Execute(u.dir, policy.UnknownPath, u.word.Source, "the call makes a file whose name would be split")
			}
			r.reviewTree(u, links)
		}
	}
	if len(links) > 0 {
		// Each path is judged with all of the call's links in place, and with none.
		r.touchAgain(c.uses)
		r.resolver = fspath.Resolver{}
		r.touchAgain(c.uses)
	}
	// What a folder held before the call then says nothing of what is lost with it.
	for i, need := range r.needs {
		if run, _ := need.(policy.CommandNeed); run.Unlike != "" && run.Program == "rm" && (c.moves || len(links) > 0) {
			run.Unlike = ""
			r.needs[i] = run
		}
	}
	if c.ignoresChanged {
		r.distrustIgnores()
	}
}

// makesOddName reports whether the call makes a file whose name the shell or xargs would take apart.
func (c *changes) makesOddName() bool {
	for _, names := range c.made {
		for name := range names {
			if strings.ContainsAny(name, " \t\n'\"\\") {
				return true
			}
		}
	}
	return false
}

// distrustIgnores widens each search that goes by ignore files or git's index to all the files there are.
func (r *Record) distrustIgnores() {
	for _, need := range policy.Only[policy.AccessNeed](r.needs) {
		tree := need.Tree
		if tree == nil || tree.Ignore == "" && tree.Git == "" {
			continue
		}
		tree.Ignore, tree.SkipHidden = "", false
		if tree.Git != "" {
			tree.Git = policy.WorkTree
		}
	}
}

// touchAgain resolves each use anew. Making a link is no write to where it leads, so that use is passed over.
func (r *Record) touchAgain(uses []*use) {
	for _, u := range uses {
		_, isLink := r.changes.links[u.need.Resource.Name]
		if u.access.Capabilities.Contains(Read.Capabilities) || u.access.Capabilities != 0 && !isLink {
			r.touch(u.dir, u.word, u.access)
		}
	}
}

// reviewTree covers what a search of today's files would miss: the links and folders that the call itself puts in a tree.
func (r *Record) reviewTree(walk *use, links []string) {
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
		case r.resolver.IsCopy(link):
			r.Execute(walk.dir, policy.UnknownPath, walk.word.Source, "it follows links that the call itself moves")
		default:
			r.touch("/", walk.word.With(link), Access{Capabilities: walk.need.Capabilities, Tree: &policy.Tree{FollowLinks: tree.FollowLinks}})
		}
	}
}

// reviewSource has the files that the call makes in a copied folder land at the destination too.
func (r *Record) reviewSource(walk *use) {
	source := walk.need.Tree.Source
	for _, dir := range slices.Sorted(maps.Keys(r.changes.made)) {
		if !fspath.Within(source, dir) || fspath.Within(walk.need.Resource.Name, dir) {
			continue
		}
		landing := walk.need.Resource.Name
		if !walk.need.Tree.Flatten {
			landing = path.Join(landing, dir[len(source):])
		}
		for _, name := range slices.Sorted(maps.Keys(r.changes.made[dir])) {
			if file, err := r.resolve("/", path.Join(landing, name), false); err == nil {
				r.Add(policy.Access(walk.need.Capabilities, file), walk.word.Source)
			}
		}
	}
	// A copy into a folder of its own source meets what it has just put there, and copies that too.
	if below, isInside := strings.CutPrefix(walk.need.Resource.Name, source+"/"); isInside && !walk.need.Tree.Flatten {
		again := walk.need
		again.Resource.Name, again.Resource.Aliases = path.Join(again.Resource.Name, below), nil
		r.Add(again, walk.word.Source)
	}
	if origin := r.resolver.Origin(source); origin != source {
		need := walk.need
		need.Tree = &policy.Tree{Source: origin}
		r.Add(need, walk.word.Source)
	}
}
