// Package fspath finds the file that a path really names.
package fspath

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"example.com/remit/rawx"
)

// maxLinks is the kernel's own limit on the links followed in one path.
const maxLinks = 40

// Resolver resolves paths as the kernel would, and also those that do not
// exist yet. It remembers what it saw, so use one for each call that is judged.
// The zero Resolver is ready to use.
type Resolver struct {
	entries map[string]entry
	// folds tells for a folder whether it ignores the case of the names in it.
	folds map[string]bool
	// assumed maps a link that does not exist yet to its target, and copies a
	// copy that does not exist yet to its original.
	assumed, copies map[string]string
}

// entry is what the file system holds at a path.
type entry struct {
	// target is set for a link.
	target string
	exists bool
}

// Resolve returns the file that name, taken from the absolute folder dir, leads to.
func (r *Resolver) Resolve(dir, name string) (rawx.Resource, error) {
	return r.resolve(dir, name, true)
}

// ResolveEntry is Resolve for calls that act on a link itself, such as removal
// and renaming: it does not follow the last part of name.
func (r *Resolver) ResolveEntry(dir, name string) (rawx.Resource, error) {
	return r.resolve(dir, name, false)
}

// AssumeLink makes later calls resolve as if the resolved path link pointed to target.
func (r *Resolver) AssumeLink(link, target string) {
	put(&r.assumed, link, target)
}

// AssumeCopy makes later calls resolve as if the resolved path from, with the
// links that it is or holds, had been copied to the resolved path to.
func (r *Resolver) AssumeCopy(from, to string) {
	for link, target := range maps.Clone(r.assumed) {
		if Within(from, link) {
			r.assumed[to+link[len(from):]] = target
		}
	}
	put(&r.copies, to, r.Origin(from))
}

// IsCopy reports whether name was given to AssumeCopy as a destination.
func (r *Resolver) IsCopy(name string) bool { return r.copies[name] != "" }

// Origin returns the path that name is assumed to be a copy of, or else name.
func (r *Resolver) Origin(name string) string {
	for dir := name; len(r.copies) > 0 && len(dir) > 1; dir = path.Dir(dir) {
		if from, ok := r.copies[dir]; ok {
			return from + name[len(dir):]
		}
	}
	return name
}

func put[Value any](table *map[string]Value, key string, value Value) {
	if *table == nil {
		*table = make(map[string]Value, 16)
	}
	(*table)[key] = value
}

func (r *Resolver) resolve(dir, name string, followLast bool) (rawx.Resource, error) {
	if !path.IsAbs(name) && dir != "" {
		name = dir + "/" + name
	}
	if !path.IsAbs(name) || strings.ContainsRune(name, 0) {
		return rawx.Resource{}, fmt.Errorf("%q is not a usable path", name)
	}
	var aliases []string
	resolved, rest := "/", name
	for links := 0; rest != ""; {
		part, after, more := strings.Cut(rest, "/")
		next := step(resolved, part, name)
		target := ""
		if next != resolved && (more || followLast) {
			var err error
			if target, err = r.readLink(next); err != nil {
				return rawx.Resource{}, err
			}
		}
		if target == "" {
			resolved, rest = next, after
			continue
		}
		if links++; links > maxLinks {
			return rawx.Resource{}, fmt.Errorf("resolving %s: too many levels of symbolic links", name)
		}
		aliases = append(aliases, path.Join(next, after))
		if path.IsAbs(target) {
			resolved = "/"
		}
		if rest = target; more {
			rest += "/" + after
		}
	}
	aliases = slices.DeleteFunc(aliases, func(alias string) bool { return alias == resolved })
	if len(aliases) == 0 {
		aliases = nil
	}
	return rawx.Resource{Kind: rawx.Path, Name: resolved, Aliases: aliases, FoldCase: r.foldsCase(resolved)}, nil
}

// step returns the path of part in a folder. Most are the start of the name being resolved, and need no copy.
func step(folder, part, name string) string {
	if part == "" || part == "." {
		return folder
	}
	if part == ".." {
		return path.Dir(folder)
	}
	folder = strings.TrimSuffix(folder, "/")
	if rest, ok := strings.CutPrefix(name, folder); ok && strings.HasPrefix(rest, "/") && strings.HasPrefix(rest[1:], part) {
		return name[:len(folder)+1+len(part)]
	}
	return folder + "/" + part
}

// parent is path.Dir for a path that is clean already.
func parent(name string) string { return name[:max(1, strings.LastIndexByte(name, '/'))] }

func (r *Resolver) readLink(name string) (string, error) {
	if target, ok := r.assumed[name]; ok {
		return target, nil
	}
	if origin := r.Origin(name); origin != name {
		if found, err := r.lookUp(origin); found.target != "" || err != nil {
			return found.target, err
		}
	}
	found, err := r.lookUp(name)
	return found.target, err
}

// lookUp asks the kernel once for each path, and never for one inside a folder that is absent.
func (r *Resolver) lookUp(name string) (entry, error) {
	if found, seen := r.entries[name]; seen {
		return found, nil
	}
	var found entry
	if folder, seen := r.entries[parent(name)]; !seen || folder.exists {
		// Few paths are links, so room for a target is found only for those.
		var probe [1]byte
		_, err := unix.Readlink(name, probe[:])
		if err == nil {
			found.target, err = os.Readlink(name)
		}
		switch {
		case err == nil, errors.Is(err, unix.EINVAL):
			found.exists = true
		case !isOutOfReach(err):
			return found, fmt.Errorf("resolving %s: %w", name, err)
		}
	}
	put(&r.entries, name, found)
	return found, nil
}

// isOutOfReach tells the errors after which the call could not follow a link either.
func isOutOfReach(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENAMETOOLONG) || errors.Is(err, fs.ErrPermission)
}

// IsAbsent reports whether resolving has shown that nothing is at a resolved path.
func (r *Resolver) IsAbsent(name string) bool {
	found, seen := r.entries[name]
	return seen && !found.exists
}

// foldsCase asks the file system whether it ignores case, by looking up the
// nearest existing part of name in the opposite case.
func (r *Resolver) foldsCase(name string) bool {
	for ; name != "/"; name = parent(name) {
		folder := parent(name)
		if folds, seen := r.folds[folder]; seen {
			return folds
		}
		if found, _ := r.lookUp(name); !found.exists {
			continue
		}
		if twin := strings.TrimSuffix(folder, "/") + "/" + strings.Map(swapCase, path.Base(name)); twin != name {
			found, _ := r.lookUp(twin)
			put(&r.folds, folder, found.exists && isSameEntry(name, twin))
			return r.folds[folder]
		}
	}
	return false
}

func isSameEntry(a, b string) bool {
	first, firstErr := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}
