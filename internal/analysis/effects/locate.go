package effects

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"example.com/remit/rawx"
)

// MaxPath is the length of the longest path that the kernel takes.
const MaxPath = 4096

// maxDepth bounds the levels of a path, since the time to resolve one grows with their square.
const maxDepth = 1024

// resolve returns the file that name leads to from the folder dir. With entry, a last part that is a link is not followed.
func (r *Record) resolve(dir, name string, entry bool) (rawx.Resource, error) {
	switch {
	case strings.Count(dir, "/") > maxDepth || strings.Count(name, "/") > maxDepth:
		return rawx.Resource{}, fmt.Errorf("a path is more than %d levels deep", maxDepth)
	case entry:
		return r.resolver.ResolveEntry(dir, name)
	default:
		return r.resolver.Resolve(dir, name)
	}
}

// Locate returns the resolved path that a word names, if it can be known.
func (r *Record) Locate(dir string, word Word) (string, bool) {
	if !word.Known() || word.Text == "" || !Known(dir) && !path.IsAbs(word.Text) {
		return "", false
	}
	file, err := r.resolve(dir, word.Text, false)
	return file.Name, err == nil
}

// LocateEntry returns the resolved path of a name that, if it is a link, stands for the link itself.
func (r *Record) LocateEntry(dir, name string) (string, error) {
	file, err := r.resolve(dir, name, true)
	return file.Name, err
}

type statResult struct {
	mode   fs.FileMode
	exists bool
}

// stat asks the kernel once for each path.
func (r *Record) stat(name string) statResult {
	result, seen := r.modes[name]
	if seen {
		return result
	}
	if info, err := os.Stat(name); err == nil {
		result = statResult{info.Mode(), true}
	}
	if r.modes == nil {
		r.modes = map[string]statResult{}
	}
	r.modes[name] = result
	return result
}

// Stat returns the type of the file at a resolved path. It is certain only if the call leaves that file alone.
func (r *Record) Stat(name string) (kind fs.FileMode, exists, certain bool) {
	if r.resolver.IsAbsent(name) || !r.stat(name).exists {
		return 0, false, !r.changed(name)
	}
	return r.stat(name).mode.Type(), true, !r.Removed(name)
}

// MayBeFolder reports whether a resolved path is a folder, or the call could put one there.
func (r *Record) MayBeFolder(name string) bool {
	kind, exists, certain := r.Stat(name)
	return exists && kind.IsDir() || !certain
}

// IsExecutable reports whether file, taken from the folder dir, is a program as things stand.
func (r *Record) IsExecutable(dir, file string) bool {
	if !path.IsAbs(file) {
		file = dir + "/" + file
	}
	mode := r.stat(file).mode
	return mode.IsRegular() && mode&0o111 != 0
}
