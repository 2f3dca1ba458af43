package effects

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
)

const (
	// MaxWords is the most words that one word may expand to.
	MaxWords = 10_000
	// maxGlobEntries is the most names that the globs of one call may look at.
	maxGlobEntries = 1_000_000
)

// GlobOptions are the shell options that change what a glob matches.
type GlobOptions struct{ Dot, FoldCase bool }

// QuoteGlob returns the glob that matches just this text.
func QuoteGlob(text string) string {
	if !strings.ContainsAny(text, `*?[]\`) {
		return text
	}
	var quoted strings.Builder
	for i := range len(text) {
		if strings.IndexByte(`*?[]\`, text[i]) >= 0 {
			quoted.WriteByte('\\')
		}
		quoted.WriteByte(text[i])
	}
	return quoted.String()
}

// Unescape drops the backslashes that quote the character after them.
func Unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// HasWildcard reports whether a glob has a wildcard that is not quoted.
func HasWildcard(glob string) bool {
	inClass := false
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '*' || c == '?' || c == ']' && inClass:
			return true
		case c == '[':
			inClass = true
		}
	}
	return false
}

// Glob returns the names that a glob matches from the folder dir, counting the
// files that the call itself makes. "**" crosses folders, as it does in zsh and
// with globstar, which covers what it matches elsewhere.
func (r *Record) Glob(dir, glob string, options GlobOptions) ([]string, error) {
	matches, parts := []string{""}, strings.Split(glob, "/")
	for i, part := range parts {
		separator := "/"
		if i == len(parts)-1 {
			separator = ""
		}
		var next []string
		if HasWildcard(part) {
			match, err := fspath.Matcher(part, options.FoldCase)
			if err != nil {
				return nil, err
			}
			g := globber{r, dir, match, options.Dot || strings.HasPrefix(Unescape(part), "."), part == "**", separator}
			for _, prefix := range matches {
				if g.crosses && separator != "" {
					next = append(next, prefix)
				}
				if next, err = g.expand(next, prefix); err != nil {
					return nil, err
				}
			}
		} else {
			for _, prefix := range matches {
				if name := prefix + Unescape(part); separator != "" || r.mayExist(dir, name) {
					next = append(next, name+separator)
				}
			}
		}
		matches = next
	}
	slices.Sort(matches)
	return slices.Compact(matches), nil
}

// globber matches one part of a glob.
type globber struct {
	*Record
	dir           string
	match         func(name string) bool
	dots, crosses bool
	separator     string
}

func (g globber) expand(matches []string, prefix string) ([]string, error) {
	folder, ok := g.Locate(g.dir, Literal(prefix+"."))
	if !ok {
		return matches, nil
	}
	names := map[string]fs.FileMode{}
	for name := range g.changes.made[folder] {
		names[name] = fs.ModeIrregular
	}
	for _, source := range slices.Compact([]string{folder, g.resolver.Origin(folder)}) {
		entries, _ := os.ReadDir(source) // The shell too passes over a folder that it cannot list.
		for _, entry := range entries {
			names[entry.Name()] = entry.Type()
		}
	}
	if g.globbed += len(names); g.globbed > maxGlobEntries {
		return nil, fmt.Errorf("the call's globs look at more than %d files", maxGlobEntries)
	}
	for name, kind := range names {
		if name[0] == '.' && !g.dots || g.separator != "" && kind.IsRegular() || !g.match(name) {
			continue
		}
		if matches = append(matches, prefix+name+g.separator); len(matches) > MaxWords {
			return nil, fmt.Errorf("a glob matches more than %d files", MaxWords)
		}
		if g.crosses && kind.IsDir() {
			var err error
			if matches, err = g.expand(matches, prefix+name+"/"); err != nil {
				return nil, err
			}
		}
	}
	return matches, nil
}

func (r *Record) mayExist(dir, name string) bool {
	file, err := r.resolve(dir, name, true)
	if err != nil {
		return false
	}
	_, err = os.Lstat(r.resolver.Origin(file.Name))
	return err == nil || r.changes.made[path.Dir(file.Name)][path.Base(file.Name)]
}
