package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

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

// search follows the patterns through the file system and mounts wherever access changes.
// It can look again at a single name, so a tree is walked only once.
type search struct {
	policy  *policy.Policy
	options Options
	files   policy.FileAccess
	// watch, if set, is told of each folder before its entries are looked at.
	watch func(place)
	// fill, if set, completes each stand-in.
	fill func(folder place, standIn *Mount, secrecy policy.Secrecy)

	mounts map[string]Mount
	// guarded holds what may not be written though its folder may.
	guarded map[string]bool
	// found holds the mounts that the latest look has made.
	found []Mount

	// resolver and entries belong to the latest look.
	resolver fspath.Resolver
	entries  int
}

func newSearch(p *policy.Policy, options Options) *search {
	if options.AllowGitConfig {
		options.Call.MayEditConfig = func(name string) bool { return isGitMetadata(p.WorkTrees(), name) }
	}
	return &search{policy: p, options: options, files: p.FileAccess(options.Call)}
}

// file returns a path as the policy is to hear of it.
func (s *search) file(name string) rawx.Resource {
	// The walk follows no link, so all that is left to learn is whether the folder ignores case.
	file, err := s.resolver.ResolveEntry(path.Dir(name), policy.AnyName)
	if err != nil {
		// The policy refuses a resource of no kind.
		return rawx.Resource{}
	}
	file.Name = name
	return file
}

// access asks the decision what may be done with a path.
func (s *search) access(name string) rawx.Capabilities { return s.files.On(s.file(name)) }

// place is a folder under examination.
type place struct {
	path  string
	front *front
	// access holds for the entries that no pattern singles out.
	access rawx.Capabilities
	// showsNames is set for a folder that may be listed though its files may not be read.
	showsNames bool
	// isFrozen is set for a folder to which nothing may be added, though what it holds may be writable.
	isFrozen bool
}

// asksAll reports whether the entries that no pattern matches may be special too.
func (p place) asksAll() bool { return p.showsNames || p.isFrozen || p.front.matchesAnyName }

func (s *search) mount(m Mount) { s.mounts[m.Path], s.found = m, append(s.found, m) }

// restart walks the whole file system.
func (s *search) restart() error {
	s.mounts, s.guarded, s.found, s.resolver, s.entries = map[string]Mount{}, map[string]bool{}, nil, fspath.Resolver{}, 0
	root := place{path: "/", front: newFront(cursorsOf(s.policy, s.files.Patterns(), s.options)), access: s.access("/" + policy.AnyName)}
	s.mountFolder(root)
	err := s.visit(root)
	s.resolver = fspath.Resolver{}
	return err
}

// revisit looks again at an entry that has come, gone or changed, and reports whether anything was or is mounted there.
func (s *search) revisit(folder place, base string, isFolder bool) (matters bool, err error) {
	s.found = nil
	if len(folder.front.advance(base).advanced) == 0 && !folder.asksAll() && (!isFolder || len(folder.front.waiting) == 0) {
		return false, nil
	}
	s.resolver, s.entries = fspath.Resolver{}, 0
	name, before := path.Join(folder.path, base), len(s.mounts)+len(s.guarded)
	maps.DeleteFunc(s.mounts, func(other string, _ Mount) bool { return fspath.Within(name, other) })
	maps.DeleteFunc(s.guarded, func(other string, _ bool) bool { return fspath.Within(name, other) })
	left := len(s.mounts) + len(s.guarded)
	if info, statErr := os.Lstat(name); statErr == nil {
		err = s.visitEntry(folder, fs.FileInfoToDirEntry(info))
	} else {
		s.reserveAbsent(folder, base)
	}
	return left < before || left < len(s.mounts)+len(s.guarded), err
}

func (s *search) visit(folder place) error {
	entries, err := s.list(folder)
	for i := 0; err == nil && i < len(entries); i++ {
		err = s.visitEntry(folder, entries[i])
	}
	return err
}

func (s *search) visitEntry(folder place, entry fs.DirEntry) error {
	step := folder.front.advance(entry.Name())
	if len(step.advanced) == 0 && !folder.asksAll() && !entry.IsDir() {
		return nil
	}
	child := place{path: path.Join(folder.path, entry.Name()), access: folder.access}
	isSpecial := folder.asksAll() || slices.ContainsFunc(step.advanced, cursor.isAtEnd)
	switch {
	case child.path == "/proc" || child.path == "/dev":
		// The sandbox has its own.
	case entry.Type() == fs.ModeSymlink:
		s.examineLink(folder, child.path, isSpecial, step.advanced)
	case !entry.IsDir():
		if isSpecial {
			s.examineFile(folder, child.path)
		}
	default:
		mounted := len(s.found)
		if isSpecial {
			child = s.examineFolder(folder, child.path, step.advanced)
		}
		child.front = folder.front.below(step)
		if err := s.visit(child); err != nil {
			return err
		}
		if folder.showsNames && len(s.found) == mounted {
			s.showName(child.path, step.advanced)
		}
	}
	return nil
}

// showName keeps a closed folder in its parent's listing. It can be entered only if a grant may yet put a cache in it.
func (s *search) showName(folder string, advanced []cursor) {
	kind := Mask
	if slices.ContainsFunc(advanced, cursor.mayOpen) {
		kind = Skeleton
	}
	s.mount(Mount{Path: folder, Kind: kind})
}

// list returns the entries of a folder that could matter, and mounts those that matter by their absence.
func (s *search) list(folder place) (entries []fs.DirEntry, err error) {
	f := folder.front
	if len(f.ready) == 0 && !folder.showsNames ||
		folder.access == 0 && !folder.showsNames && !slices.ContainsFunc(slices.Concat(f.waiting, f.ready), cursor.mayOpen) {
		return nil, nil
	}
	if s.watch != nil {
		s.watch(folder)
	}
	isListed := f.mustList() || folder.showsNames
	if isListed {
		if entries, err = readFolder(folder.path); errors.Is(err, fs.ErrPermission) {
			// Its owner could make it readable again, so what cannot be searched is hidden.
			s.mount(Mount{Path: folder.path, Kind: Mask})
			return nil, nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return nil, fmt.Errorf("searching for the files that the policy names: %w", err)
		}
	}
	if s.entries += len(entries); s.entries > maxEntries || len(s.mounts) > maxMounts {
		return nil, fmt.Errorf("the policy's globs cover over %d files or single out over %d, the last in %s: anchor them to smaller folders",
			maxEntries, maxMounts, folder.path)
	}
	seen := map[string]bool{}
	for _, c := range f.ready {
		name := c.rest[0].text
		if c.rest[0].isGlob || isListed && !c.reserves || seen[name] {
			continue
		}
		seen[name] = true
		switch info, err := os.Lstat(path.Join(folder.path, name)); {
		case err == nil && !isListed:
			entries = append(entries, fs.FileInfoToDirEntry(info))
		case errors.Is(err, fs.ErrNotExist):
			s.reserveAbsent(folder, name)
		case errors.Is(err, fs.ErrPermission) && folder.access != 0:
			s.mount(Mount{Path: folder.path, Kind: Mask})
			return nil, nil
		}
	}
	return entries, nil
}

// readFolder does not wait for a pipe that was put in a folder's place.
func readFolder(name string) ([]fs.DirEntry, error) {
	folder, err := os.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}

func (s *search) reserveAbsent(folder place, base string) {
	if s.files.DiscardedAround(folder.path) == "" {
		s.reserve(folder, path.Join(folder.path, base), folder.front.advance(base).advanced)
	}
}

// reserve takes a protected name in a writable folder, and reports whether it did.
func (s *search) reserve(folder place, name string, advanced []cursor) bool {
	isReserved := func(c cursor) bool { return c.reserves && c.isAtEnd() }
	if !folder.access.Contains(rawx.Write) || !slices.ContainsFunc(advanced, isReserved) || s.access(name).Contains(rawx.Write) {
		return false
	}
	mount := Mount{Path: name, Kind: Placeholder, Access: folder.access & s.access(name)}
	if path.Base(name) == "commondir" {
		// Git would choke on a folder here. This says what the file's absence does.
		mount.Text = "./\n"
	}
	s.mount(mount)
	return true
}

func (s *search) examineFile(folder place, name string) {
	access := s.access(name)
	if folder.access.Contains(rawx.Write) && !access.Contains(rawx.Write) {
		s.guarded[name] = true
	}
	switch {
	case path.Base(name) == "commondir" && s.reserve(folder, name, []cursor{{reserves: s.options.Call.HeldByMounts}}):
	case access == 0 && s.standIn(folder, name):
	case access == 0 && (folder.access != 0 || folder.showsNames):
		s.mount(Mount{Path: name, Kind: Mask})
	case access != folder.access:
		s.mount(Mount{Path: name, Kind: Bind, Access: access})
	}
}

// standIn covers a secret file, and reports whether it did.
func (s *search) standIn(folder place, name string) bool {
	secrecy, mount := s.files.StandInFor(s.file(name)), Mount{Path: name, Kind: StandIn}
	isInView := folder.access.Contains(rawx.Read)
	if secrecy == policy.NotSecret || secrecy == policy.AllSecret && !isInView {
		return false
	}
	if !isInView {
		mount.Access = rawx.Read
	}
	if s.fill != nil {
		s.fill(folder, &mount, secrecy)
	}
	s.mount(mount)
	return true
}

func (s *search) examineLink(folder place, name string, isSpecial bool, advanced []cursor) {
	isOpening := func(c cursor) bool { return c.role == opening }
	if folder.access == 0 && !isSpecial && !folder.showsNames && !slices.ContainsFunc(advanced, isOpening) ||
		folder.access != 0 && (!isSpecial || s.access(name).Contains(folder.access)) {
		return
	}
	target, err := filepath.EvalSymlinks(name)
	switch {
	case folder.access == 0:
		if err == nil && (!isSpecial || !s.standIn(folder, name)) && (folder.showsNames || slices.ContainsFunc(advanced, isOpening)) {
			s.mount(Mount{Path: name, Kind: Link, Text: target})
		}
	case err == nil && s.isCovered(target):
		// Git tracks a link as a link, as where a monorepo's packages share one file.
		s.guarded[name] = true
	default:
		// A link can be covered like any file. Its target is judged under its own name.
		s.examineFile(folder, name)
	}
}

// isCovered reports whether a file has a stand-in of its own, where the broker keeps a link to it from being replaced.
func (s *search) isCovered(name string) bool {
	return !s.options.Call.HeldByMounts && s.files.StandInFor(s.file(name)) != policy.NotSecret &&
		s.access(path.Join(path.Dir(name), policy.AnyName)).Contains(rawx.Read)
}

func (s *search) examineFolder(parent place, name string, advanced []cursor) place {
	own := s.access(name)
	folder := place{path: name, access: s.access(path.Join(name, policy.AnyName))}
	isClients := slices.Contains(client.Folders(), path.Base(name)) || slices.Contains(s.policy.Protection().ClientFolders, name)
	if isClients && s.options.Call.HeldByMounts {
		// Its settings files need not exist yet, and a placeholder for one would upset the client.
		folder.isFrozen = folder.access.Contains(rawx.Write) && !own.Contains(rawx.Write)
		folder.access &= own | rawx.Read
	}
	folder.showsNames = own.Contains(rawx.Read) && folder.access == 0
	isGuarded := parent.access.Contains(rawx.Write) && !own.Contains(rawx.Write)
	// The broker needs to know only of a folder whose files are guarded, and mounts also of one that must keep its name.
	if s.options.Call.HeldByMounts && isGuarded || parent.access.Contains(rawx.Write) && !folder.access.Contains(rawx.Write) {
		s.guarded[name] = true
	}
	switch {
	// An empty folder may be another sandbox's placeholder, which must stay for as long as this one runs.
	case isGuarded && isEmpty(name) && s.reserve(parent, name, advanced):
		folder.access = 0
	case folder.access != parent.access || folder.showsNames:
		s.mountFolder(folder)
	}
	return folder
}

func (s *search) mountFolder(folder place) {
	kind := Bind
	if folder.access == 0 {
		kind = Skeleton
	}
	s.mount(Mount{Path: folder.path, Kind: kind, Access: folder.access})
}

func isEmpty(name string) bool {
	folder, err := os.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(1)
	return len(names) == 0
}
