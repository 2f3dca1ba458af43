package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// transfer is cp, mv, ln and install.
func transfer(r *run) {
	r.roles, r.opened = handled, true
	sources := r.operands
	target, intoFolder := r.value("-t")
	switch {
	case r.Name == "install" && r.has("-d"):
		r.roles = "change..."
		return
	case intoFolder:
	case len(sources) == 1 && r.Name == "ln":
		target = r.Word.With(".")
	case len(sources) < 2:
		r.roles = "maybe..."
		return
	default:
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	}
	if r.Record.IsListed(target.Text) {
		r.unknowablePath(target, "any of the names could be the target")
	}
	// Where it cannot be told whether the target is a folder, both outcomes are judged.
	asFolder, asName := true, false
	if !intoFolder && len(sources) == 1 {
		located, _ := r.Record.Locate(r.Dir, target)
		_, exists, certain := r.Record.Stat(located)
		asFolder = !r.has("-T") && (r.Record.MayBeFolder(located) || strings.HasSuffix(target.Text, "/"))
		asName = !asFolder || !exists || !certain || r.Name == "ln" && r.has("-n")
	}
	for _, source := range sources {
		r.takeFrom(source)
		if asFolder {
			name := path.Base(source.Text)
			if r.has("--parents") {
				name = source.Text
			} else if name == ".." || r.IsBSD && r.Name == "cp" && strings.HasSuffix(source.Text, "/") {
				name = "."
			}
			r.land(source, target, "/"+name)
		}
		if asName {
			r.land(source, target, "")
		}
	}
}

func (r *run) makesSymlinks() bool { return r.has("-s") && r.Name != "install" }

func (r *run) copiesTrees() bool { return r.Name == "mv" || r.has("-r", "-a") && r.Name == "cp" }

// keepsLinks reports whether a source that is a link is taken as it is, and not followed.
func (r *run) keepsLinks() bool {
	return r.Name == "mv" || r.Name == "cp" && r.has("-r", "-a", "-P", "-d") && !r.followsLinks() && !r.has("-H")
}

// followsLinks reports whether a copy goes through the links below its sources. On macOS, -r differs from -R in that.
func (r *run) followsLinks() bool {
	return r.has("-L") || r.IsBSD && r.Name == "cp" && slices.ContainsFunc(r.options, func(g given) bool { return g.is("-r") && strings.Contains(g.source, "r") })
}

// takeFrom records what is done to a source.
func (r *run) takeFrom(source word) {
	access := effects.Access{Capabilities: rawx.Read, Entry: r.keepsLinks()}
	switch {
	case r.makesSymlinks():
		return
	case r.Name == "mv":
		access.Capabilities, access.Removes = rawx.Read|rawx.Write, true
	case r.Name == "ln" || r.Name == "link" || r.has("-l"):
		access.Capabilities = rawx.Read | rawx.Write // A hard link is a way to change the file later.
	}
	if r.copiesTrees() {
		access = access.Below(policy.Tree{FollowLinks: r.followsLinks()})
	}
	r.touch(source, access)
}

// land records a source arriving at target+suffix.
func (r *run) land(source, target word, suffix string) {
	access := effects.Write
	if listing, ok := r.Record.Listed(source.Text); ok {
		r.landListed(listing, source, target)
		return
	}
	target = target.With(target.Text + suffix)
	access.Entry = r.Name == "mv" || r.Name == "ln"
	if r.has("-b", "-S") {
		backup, _ := r.value("-S")
		r.touch(target.With(target.Text+cmp.Or(backup.Text, "~")), access)
	}
	to, err := r.Record.LocateEntry(r.Dir, target.Text)
	from := source
	if r.makesSymlinks() && !r.has("-r") && !path.IsAbs(source.Text) {
		from.Text = path.Dir(to) + "/" + source.Text
	}
	resolved, known := r.Record.Locate(r.Dir, from)
	entry, _ := r.Record.LocateEntry(r.Dir, from.Text)
	staysALink := entry != resolved && r.keepsLinks() && !strings.HasSuffix(from.Text, "/")
	if known && r.Record.MayBeFolder(resolved) && (r.makesSymlinks() || r.copiesTrees() && !staysALink) {
		access = access.Below(policy.Tree{Source: resolved, FollowLinks: r.followsLinks()})
	}
	// A link to a script is not a script that the call wrote.
	access.Fills = !r.makesSymlinks()
	r.touch(target, access)
	switch {
	case r.makesSymlinks() && (!known || err != nil):
		r.unknowablePath(source, "the link could lead anywhere")
	case !known || err != nil:
	case r.makesSymlinks() && r.has("-r"):
		r.Record.Link(to, source.With(resolved))
	case r.makesSymlinks():
		r.Record.Link(to, source)
	case r.keepsLinks() || r.Name == "ln" || r.Name == "link":
		r.Record.Copy(source.With(entry), to)
	case r.copiesTrees() && !r.followsLinks():
		r.Record.Copy(source.With(resolved), to)
	}
}

// landListed records the files of a listing arriving in a folder.
func (r *run) landListed(listing effects.Listing, source, target word) {
	if r.Name == "ln" || r.has("-s", "--parents", "-S") || r.copiesTrees() && !listsOnlyFiles(listing) && !r.isFolder(target) {
		r.unknowablePath(source, "where the files land cannot be known")
	}
	for _, root := range listing.Roots {
		tree := listing.Tree
		tree.Source, _ = r.Record.Locate(listing.Dir, root)
		tree.Start, tree.Flatten, tree.Descend = root.Text, true, r.copiesTrees()
		if listing.Split {
			tree.SplitIn = r.Dir
		}
		if !r.isFolder(root) {
			r.touch(target.With(target.Text+"/"+path.Base(root.Text)), effects.Write)
			continue
		}
		r.touch(target, effects.Write.Below(tree))
	}
}
