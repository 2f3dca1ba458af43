// Package search finds the files that a recursive call would really reach.
package search

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	// maxEntries is the most files and folders that one search looks at.
	maxEntries = 1_000_000
	// MaxFound is the most files that one search reports.
	MaxFound = 20
)

// Sieve is a policy's view of the files that one need reaches.
type Sieve interface {
	// Objects reports whether the policy refuses the file. It may be slow.
	Objects(file rawx.Resource) bool
	// Forbids reports whether no one could permit the file, which it has objected to.
	Forbids(file rawx.Resource) bool
	// Notable is fast. An entry that is not notable, in a folder that is neither
	// notable nor the root, gets the same answer as that folder.
	Notable(baseName string) bool
	// Clears reports whether it is sure to object to no path below a folder.
	Clears(folder rawx.Resource) bool
}

// errEnough ends a walk that has found all that it will report.
var errEnough = errors.New("enough found")

// Tree walks what a recursive need reaches, and returns the first few files
// that the sieve objects to. It fails on a tree of more than a million entries.
// The listings, which may be nil, must be of the sieve's policy.
func Tree(need policy.AccessNeed, sieve Sieve, listings *Listings) ([]rawx.Resource, error) {
	defer listings.stop()
	if need.Tree == nil {
		return nil, nil
	}
	root := need.Resource.Name
	if need.Tree.Source != "" {
		root = need.Tree.Source
	}
	filter, err := newFilter(need.Tree, root)
	if err != nil {
		return nil, err
	}
	w := walker{tree: need.Tree, filter: filter, sieve: sieve, listings: listings, writes: need.Capabilities.Contains(rawx.Write), left: maxEntries}
	selected, enter := filter.root()
	if enter {
		err = w.visit(&folder{
			disk: root, resource: need.Resource, notable: true,
			selected: selected && need.Tree.Descend, ignores: filter.inherited,
		})
	}
	if w.left < 0 {
		return nil, fmt.Errorf("%s holds more than %d files, too many to search: name a smaller folder", root, maxEntries)
	}
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	slices.SortFunc(w.found, func(a, b rawx.Resource) int { return strings.Compare(a.Name, b.Name) })
	return w.found, nil
}

type walker struct {
	tree     *policy.Tree
	filter   *filter
	sieve    Sieve
	listings *Listings
	writes   bool
	resolver fspath.Resolver
	left     int
	found    []rawx.Resource
}

// folder is a folder that the walk has entered.
type folder struct {
	parent *folder
	// disk is where its entries are read, and resource is where they are judged.
	disk     string
	resource rawx.Resource
	// below is its path from the root, with a trailing slash unless it is the root.
	below   string
	depth   int
	ignores []ignoreFile
	// selected is set when all that it holds is reached, whatever the filters say.
	selected         bool
	notable, refused bool
}

func (w *walker) visit(dir *folder) error {
	// A link, or a piece of a name, can lead out of a folder that is itself clear.
	staysInside := !w.tree.FollowLinks && !w.tree.OpenLinks && w.tree.SplitIn == "" && w.tree.Source == ""
	if staysInside && dir.notable && w.sieve.Clears(dir.resource) {
		return nil
	}
	// Most files need no look: the filters cost more than knowing that the policy does not care.
	needsAll := dir.notable || dir.refused || w.tree.Flatten || w.tree.SplitIn != "" || w.tree.Source != ""
	listed, err := w.listings.read(dir.disk, needsAll)
	if err != nil {
		return err
	}
	if w.left -= listed.size; w.left < 0 {
		return errEnough
	}
	dir.ignores = w.filter.withIgnoreFiles(dir, listed.entries)
	for _, entry := range listed.entries {
		if err := w.consider(dir, entry); err != nil {
			return err
		}
	}
	return nil
}

// consider judges one entry of a folder, and goes into it if the call would.
func (w *walker) consider(dir *folder, e entry) error {
	notable := w.sieve.Notable(e.name)
	// An entry that inherits gets its folder's answer, without the sieve being asked.
	inherits := !notable && !dir.notable && !w.tree.Flatten
	splits := w.tree.SplitIn != "" && isAwkward(dir.below, e.name)
	if e.kind.IsRegular() && inherits && !dir.refused && !splits && w.tree.Source == "" {
		return nil
	}
	disk, resource := path.Join(dir.disk, e.name), child(dir.resource, e.name)
	opensLink := e.kind == fs.ModeSymlink && (w.tree.FollowLinks || w.tree.OpenLinks)
	if opensLink && w.tree.FollowLinks {
		if info, err := os.Stat(disk); err == nil {
			e.kind = info.Mode().Type()
		}
	}
	selected, enter := true, e.kind.IsDir()
	if !dir.selected {
		selected, enter = w.filter.judge(dir, e)
	}
	if !selected && !enter {
		return nil
	}
	if opensLink && selected && w.tree.Descend && !dir.selected {
		// A recursive program follows a link that it is given by name.
		info, err := os.Stat(disk)
		enter = err == nil && info.IsDir()
	}
	if selected && splits {
		if err := w.considerPieces(dir, e.name); err != nil {
			return err
		}
	}
	if opensLink || w.tree.Source != "" {
		// A copy writes through the links that are already at its destination.
		resolved, err := w.resolver.Resolve("/", resource.Name)
		if err != nil {
			return err
		}
		if resolved.Name != resource.Name {
			resolved.Aliases = append(resolved.Aliases, resource.Aliases...)
			resource, notable, inherits = resolved, true, false
		}
	}
	refused := dir.refused
	if !inherits {
		refused = w.sieve.Objects(resource)
	}
	// Passing through a folder reads no file, but removing or making one is a write.
	if refused && selected && (w.writes || !e.kind.IsDir()) {
		// Once a folder is ruled out, what is in it adds nothing to the answer.
		if err := w.report(resource); err != nil || enter && w.sieve.Forbids(resource) {
			return err
		}
	}
	if !enter {
		return nil
	}
	return w.enter(&folder{
		parent: dir, disk: disk, resource: resource, below: dir.below + e.name + "/", depth: dir.depth + 1,
		ignores: dir.ignores, selected: dir.selected || selected && w.tree.Descend, notable: notable, refused: refused,
	}, opensLink)
}

// enter visits a folder below the root, unless it is a link back to one that the walk is in.
func (w *walker) enter(dir *folder, isLink bool) error {
	if isLink {
		target, err := w.resolver.Resolve("/", dir.disk)
		if err != nil || dir.parent.isInside(target.Name) {
			return err
		}
		dir.disk = target.Name
	}
	if w.tree.Flatten {
		dir.resource = dir.parent.resource
	}
	return w.visit(dir)
}

// isAwkward reports whether xargs or the shell would make something else of a listed name.
func isAwkward(below, name string) bool {
	const special = " \t\n'\"\\"
	return strings.ContainsAny(name, special) || strings.ContainsAny(below, special)
}

// considerPieces judges the files that a name with blanks in it turns into.
func (w *walker) considerPieces(dir *folder, name string) error {
	below := dir.below + name
	unquoted := strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(path.Join(w.tree.Start, below))
	for piece := range strings.FieldsSeq(unquoted) {
		if len(piece) > 1 && piece[0] == '-' {
			return fmt.Errorf("part of the file name %q would be taken for an option: pass the names with -print0 and xargs -0", below)
		}
		if w.tree.Flatten {
			piece = path.Join(dir.resource.Name, path.Base(piece))
		}
		file, err := w.resolver.Resolve(w.tree.SplitIn, piece)
		if err == nil && w.sieve.Objects(file) {
			err = w.report(file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) report(file rawx.Resource) error {
	if w.found = append(w.found, file); len(w.found) == MaxFound {
		return errEnough
	}
	return nil
}

// isInside reports whether the walk is already inside the folder at disk, so that a link there is a loop.
func (f *folder) isInside(disk string) bool {
	return f != nil && (f.disk == disk || f.parent.isInside(disk))
}

func child(dir rawx.Resource, name string) rawx.Resource {
	file := rawx.Resource{Kind: rawx.Path, Name: path.Join(dir.Name, name), FoldCase: dir.FoldCase}
	for _, alias := range dir.Aliases {
		file.Aliases = append(file.Aliases, path.Join(alias, name))
	}
	return file
}
