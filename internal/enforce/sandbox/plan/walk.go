package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"example.com/remit/internal/client"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	// maxEntries is the most files and folders that are searched for those that globs name.
	maxEntries = 2_000_000
	// maxMounts is the most places at which access may change.
	maxMounts = 20_000
)

// walker follows the patterns through the file system and mounts wherever access changes.
type walker struct {
	files policy.FileAccess
	// clientFolders are those that do not go by their usual name.
	clientFolders []string
	resolver      fspath.Resolver
	mounts        []Mount
	pins          []string
	entries       int
}

// access asks the decision what may be done with a path.
func (w *walker) access(name string) rawx.Capabilities {
	// The walk follows no link, so all that is left to learn is whether the folder ignores case.
	file, err := w.resolver.ResolveEntry(path.Dir(name), policy.AnyName)
	if err != nil {
		return 0
	}
	file.Name = name
	return w.files.On(file)
}

// place is a folder under examination.
type place struct {
	path string
	// access holds for the entries that no pattern singles out.
	access rawx.Capabilities
	// showsNames is set for a folder that may be listed though its files may not be read.
	showsNames bool
	// isFrozen is set for a folder to which nothing may be added, though what it holds may be writable.
	isFrozen bool
}

func (w *walker) walk(cursors []cursor) error {
	root := place{path: "/", access: w.access("/" + policy.AnyName)}
	w.mountFolder(root)
	return w.visit(root, newFront(cursors))
}

func (w *walker) visit(folder place, f front) error {
	entries, err := w.list(folder, f)
	if err != nil {
		return err
	}
	// If a glob matches policy.AnyName, the entries that it does not match are the special ones.
	askAll := folder.showsNames || folder.isFrozen || slices.ContainsFunc(f.advance(policy.AnyName), cursor.isAtEnd)
	unmoved := newFront(f.waiting)
	for _, entry := range entries {
		advanced := f.advance(entry.Name())
		if len(advanced) == 0 && !askAll && !entry.IsDir() {
			continue
		}
		child := place{path: path.Join(folder.path, entry.Name()), access: folder.access}
		isSpecial := askAll || slices.ContainsFunc(advanced, cursor.isAtEnd)
		switch {
		case child.path == "/proc" || child.path == "/dev":
			// The sandbox has its own.
		case entry.Type() == fs.ModeSymlink:
			w.examineLink(folder, child.path, isSpecial, advanced)
		case !entry.IsDir():
			if isSpecial {
				w.examineFile(folder, child.path)
			}
		default:
			mounted := len(w.mounts)
			if isSpecial {
				child = w.examineFolder(folder, child.path, advanced)
			}
			next := unmoved
			if len(advanced) > 0 {
				next = newFront(withoutMoot(slices.Concat(f.waiting, advanced)))
			}
			if err := w.visit(child, next); err != nil {
				return err
			}
			if folder.showsNames && len(w.mounts) == mounted {
				w.showName(child.path, advanced)
			}
		}
	}
	return nil
}

// showName keeps a closed folder in its parent's listing. It can be entered only if a grant may yet put a cache in it.
func (w *walker) showName(folder string, advanced []cursor) {
	kind := Mask
	if slices.ContainsFunc(advanced, cursor.mayOpen) {
		kind = Skeleton
	}
	w.mounts = append(w.mounts, Mount{Path: folder, Kind: kind})
}

// withoutMoot drops the `never` cursors inside a folder that is wholly excepted, such as node_modules.
func withoutMoot(cursors []cursor) []cursor {
	if !slices.ContainsFunc(cursors, func(c cursor) bool { return c.role == except && c.coversAll() }) {
		return cursors
	}
	return slices.DeleteFunc(cursors, func(c cursor) bool { return c.role == never || c.role == except })
}

// list returns the entries of a folder that could matter, and mounts those that matter by their absence.
func (w *walker) list(folder place, f front) (entries []fs.DirEntry, err error) {
	if folder.access == 0 && !folder.showsNames && !slices.ContainsFunc(slices.Concat(f.waiting, f.ready), cursor.mayOpen) {
		return nil, nil
	}
	isListed := f.mustList() || folder.showsNames
	if isListed {
		if entries, err = readFolder(folder.path); errors.Is(err, fs.ErrPermission) {
			// Its owner could make it readable again, so what cannot be searched is hidden.
			w.mounts = append(w.mounts, Mount{Path: folder.path, Kind: Mask})
			return nil, nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("searching for the files that the policy names: %w", err)
		}
	}
	if w.entries += len(entries); w.entries > maxEntries || len(w.mounts) > maxMounts {
		return nil, fmt.Errorf("the policy's globs cover over %d files or single out over %d, the last in %s: anchor them to smaller folders",
			maxEntries, maxMounts, folder.path)
	}
	var seen []string
	for _, c := range f.ready {
		name := c.rest[0].text
		if c.rest[0].isGlob || isListed && !c.reserves || slices.Contains(seen, name) {
			continue
		}
		seen = append(seen, name)
		switch info, err := os.Lstat(path.Join(folder.path, name)); {
		case err == nil && !isListed:
			entries = append(entries, fs.FileInfoToDirEntry(info))
		case errors.Is(err, fs.ErrNotExist) && w.files.DiscardedAround(folder.path) == "":
			w.reserve(folder, path.Join(folder.path, name), f.advance(name))
		case errors.Is(err, fs.ErrPermission) && folder.access != 0:
			w.mounts = append(w.mounts, Mount{Path: folder.path, Kind: Mask})
			return nil, nil
		}
	}
	return entries, nil
}

func readFolder(name string) ([]fs.DirEntry, error) {
	folder, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}

// reserve takes a protected name in a writable folder, and reports whether it did.
func (w *walker) reserve(folder place, name string, advanced []cursor) bool {
	isReserved := func(c cursor) bool { return c.reserves && c.isAtEnd() }
	if !folder.access.Contains(rawx.Write) || !slices.ContainsFunc(advanced, isReserved) || w.access(name).Contains(rawx.Write) {
		return false
	}
	mount := Mount{Path: name, Kind: Placeholder, Access: folder.access & w.access(name)}
	if path.Base(name) == "commondir" {
		// Git would choke on a folder here. This says what the file's absence does.
		mount.Text = "./\n"
	}
	w.mounts = append(w.mounts, mount)
	return true
}

func (w *walker) examineFile(folder place, name string) {
	switch access := w.access(name); {
	case path.Base(name) == "commondir" && w.reserve(folder, name, []cursor{{reserves: true}}):
	case access == 0 && (folder.access != 0 || folder.showsNames):
		w.mounts = append(w.mounts, Mount{Path: name, Kind: Mask})
	case access != folder.access:
		w.mounts = append(w.mounts, Mount{Path: name, Kind: Bind, Access: access})
	}
}

func (w *walker) examineLink(folder place, name string, isSpecial bool, advanced []cursor) {
	if folder.access == 0 {
		leadsOn := slices.ContainsFunc(advanced, func(c cursor) bool { return c.role == opening })
		if target, err := filepath.EvalSymlinks(name); err == nil && (leadsOn || folder.showsNames) {
			w.mounts = append(w.mounts, Mount{Path: name, Kind: Link, Text: target})
		}
	} else if isSpecial && !w.access(name).Contains(folder.access) {
		// A link can be covered like any file. Its target is judged under its own name.
		w.examineFile(folder, name)
	}
}

func (w *walker) examineFolder(parent place, name string, advanced []cursor) place {
	own := w.access(name)
	folder := place{path: name, access: w.access(path.Join(name, policy.AnyName))}
	if slices.Contains(client.Folders(), path.Base(name)) || slices.Contains(w.clientFolders, name) {
		// Its settings files need not exist yet, and a placeholder for one would upset the client.
		folder.isFrozen = folder.access.Contains(rawx.Write) && !own.Contains(rawx.Write)
		folder.access &= own | rawx.Read
	}
	folder.showsNames = own.Contains(rawx.Read) && folder.access == 0
	isGuarded := parent.access.Contains(rawx.Write) && !own.Contains(rawx.Write)
	switch {
	// An empty folder may be another sandbox's placeholder, which must stay for as long as this one runs.
	case isGuarded && isEmpty(name) && w.reserve(parent, name, advanced):
		folder.access = 0
	case folder.access != parent.access || folder.showsNames:
		w.mountFolder(folder)
	case isGuarded:
		w.pins = append(w.pins, name)
	}
	return folder
}

func (w *walker) mountFolder(folder place) {
	kind := Bind
	if folder.access == 0 {
		kind = Skeleton
	}
	w.mounts = append(w.mounts, Mount{Path: folder.path, Kind: kind, Access: folder.access})
}

func isEmpty(name string) bool {
	folder, err := os.Open(name)
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(1)
	return len(names) == 0
}
