package effects

import (
	"cmp"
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
func (r *Record) Glob(dir, glob string, options GlobOptions) (matches []string, err error) {
	matches, parts := []string{""}, strings.Split(glob, "/")
	for i, part := range parts {
		g := globber{Record: r, dir: dir, separator: "/"}
		if i == len(parts)-1 {
			g.separator = ""
		}
		if !HasWildcard(part) {
			matches = g.literal(matches, Unescape(part))
		} else if matches, err = g.wildcard(matches, part, options); err != nil {
			return nil, err
		}
	}
	slices.Sort(matches)
	return slices.Compact(matches), nil
}

// globber matches one part of a glob, in each folder that the parts before it have matched.
type globber struct {
	*Record
	dir string
	// separator follows the part, and is empty after the last.
	separator string

	match func(name string) bool
	// dots is set if hidden files can match, and crosses for "**".
	dots, crosses bool
}

func (g globber) literal(prefixes []string, name string) (matches []string) {
	for _, prefix := range prefixes {
		if g.separator != "" || g.mayExist(g.dir, prefix+name) {
			matches = append(matches, prefix+name+g.separator)
		}
	}
	return matches
}

func (g globber) wildcard(prefixes []string, part string, options GlobOptions) (matches []string, err error) {
	if g.match, err = fspath.Matcher(part, options.FoldCase); err != nil {
		return nil, err
	}
	g.dots, g.crosses = options.Dot || strings.HasPrefix(Unescape(part), "."), part == "**"
	for _, prefix := range prefixes {
		if g.crosses && g.separator != "" {
			matches = append(matches, prefix)
		}
		if matches, err = g.expand(matches, prefix); err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// expand appends the matches in the folder prefix.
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
	g.globbed += len(names)
	if g.globbed > maxGlobEntries {
		return nil, fmt.Errorf("the call's globs look at more than %d files", maxGlobEntries)
	}
	for name, kind := range names {
		if name[0] == '.' && !g.dots || g.separator != "" && kind.IsRegular() || !g.match(name) {
			continue
		}
		matches = append(matches, prefix+name+g.separator)
		if len(matches) > MaxWords {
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

// GlobNumbered is Glob for a pattern with numbers in it, each of which may be digits or missing.
func (r *Record) GlobNumbered(dir, pattern string, options GlobOptions) ([]string, error) {
	const maxNumbers = 8
	before, after, found := strings.Cut(pattern, Number)
	switch {
	case pattern == "":
		return nil, nil
	case !found:
		return r.Glob(dir, pattern, options)
	case strings.Count(pattern, Number) > maxNumbers:
		return nil, fmt.Errorf("a path holds more than %d unknown numbers", maxNumbers)
	}
	with, withErr := r.GlobNumbered(dir, before+"[0-9]*"+after, options)
	without, withoutErr := r.GlobNumbered(dir, before+after, options)
	return append(with, without...), cmp.Or(withErr, withoutErr)
}
