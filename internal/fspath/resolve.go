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
	"syscall"
	"unicode"

	"example.com/remit/rawx"
)

// maxLinks is the kernel's own limit on the links followed in one path.
const maxLinks = 40

// Resolver resolves paths as the kernel would, and also those that do not
// exist yet. It remembers what it saw, so use one for each call that is judged.
// The zero Resolver is ready to use.
type Resolver struct {
	// targets maps a path to what it links to, or to "" if it is no link.
	targets map[string]string
	folds   map[string]bool
	// assumed maps a link that does not exist yet to its target, and copies a
	// copy that does not exist yet to its original.
	assumed, copies map[string]string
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
		*table = map[string]Value{}
	}
	(*table)[key] = value
}

func (r *Resolver) resolve(dir, name string, followLast bool) (rawx.Resource, error) {
	if !path.IsAbs(name) {
		name = dir + "/" + name
	}
	if !path.IsAbs(name) || strings.ContainsRune(name, 0) {
		return rawx.Resource{}, fmt.Errorf("%q is not a usable path", name)
	}
	var aliases []string
	resolved, rest := "/", name
	for links := 0; rest != ""; {
		part, after, more := strings.Cut(rest, "/")
		next := path.Join(resolved, part)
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

func (r *Resolver) readLink(name string) (string, error) {
	if target, ok := r.assumed[name]; ok {
		return target, nil
	}
	if origin := r.Origin(name); origin != name {
		if target, err := r.readRealLink(origin); target != "" || err != nil {
			return target, err
		}
	}
	return r.readRealLink(name)
}

func (r *Resolver) readRealLink(name string) (string, error) {
	if target, seen := r.targets[name]; seen {
		return target, nil
	}
	target, err := os.Readlink(name)
	if err != nil && !isNotALink(err) {
		return "", fmt.Errorf("resolving a path: %w", err)
	}
	put(&r.targets, name, target)
	return target, nil
}

// isNotALink tells the errors after which the call could not follow a link either.
func isNotALink(err error) bool {
	return errors.Is(err, syscall.EINVAL) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, fs.ErrPermission)
}

// foldsCase asks the file system whether it ignores case, by looking up the
// nearest existing part of name in the opposite case.
func (r *Resolver) foldsCase(name string) bool {
	if name == "/" {
		return false
	}
	if folds, seen := r.folds[name]; seen {
		return folds
	}
	dir, base := path.Dir(name), path.Base(name)
	swapped := strings.Map(swapCase, base)
	var folds bool
	if info, err := os.Lstat(name); err != nil || swapped == base {
		folds = r.foldsCase(dir)
	} else if twin, err := os.Lstat(path.Join(dir, swapped)); err == nil {
		folds = os.SameFile(info, twin)
	}
	put(&r.folds, name, folds)
	return folds
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}
