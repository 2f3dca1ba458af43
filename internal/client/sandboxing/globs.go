package sandboxing

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/text"
)

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, `*?[]{}\`) }

// isPortable is false for escapes and negated classes, which the clients read in different ways, and for a search of the whole disk.
func isPortable(glob string) bool {
	root, _ := text.SplitGlob(glob)
	return root != "" && !strings.Contains(glob, `\`) && !strings.Contains(glob, "[!") && !strings.Contains(glob, "[^")
}

// plainGlobs spells out braces, and names a folder in place of its contents.
func plainGlobs(patterns []string) (globs []string) {
	for _, pattern := range patterns {
		for _, glob := range expandBraces(pattern) {
			if glob = strings.TrimSuffix(glob, "/**"); !slices.Contains(globs, glob) {
				globs = append(globs, glob)
			}
		}
	}
	return globs
}

func expandBraces(pattern string) (globs []string) {
	var cuts []int
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			cuts = append(cuts, i)
			for n := range len(cuts) - 1 {
				globs = append(globs, expandBraces(pattern[:cuts[0]]+pattern[cuts[n]+1:cuts[n+1]]+pattern[i+1:])...)
			}
			return globs
		}
	}
	return []string{pattern}
}

// matches returns the path that a pattern spells out, or else what it matches, with ** for up to two folders.
func matches(glob string) (names []string) {
	if name, rest := text.SplitGlob(glob); rest == "" {
		return []string{name}
	}
	for _, levels := range []string{"/", "/*/", "/*/*/"} {
		found, _ := filepath.Glob(strings.ReplaceAll(glob, "/**/", levels)) // The policy's patterns are sound.
		if names = append(names, found...); !strings.Contains(glob, "/**/") {
			break
		}
	}
	return names
}

// covers reports whether one of some paths and globs matches all that a glob does.
func covers(list []string, glob string) bool {
	root, rest := text.SplitGlob(glob)
	return slices.ContainsFunc(list, func(other string) bool {
		otherRoot, otherRest := text.SplitGlob(other)
		return other == glob || fspath.Within(otherRoot, root) && (otherRest == "" || otherRest == rest && strings.HasPrefix(rest, "/**/"))
	})
}

// HiddenAround returns Hidden for a client that has no exceptions: each glob is split so as to leave out those that exist now.
// Only an exception that gives a name for a glob's last star, or names an entry of a folder that it matches, can be left out.
func (w Wanted) HiddenAround() (globs []string) {
	exists := func(exception string) bool {
		return slices.ContainsFunc(matches(exception), func(name string) bool { _, err := os.Lstat(name); return err == nil })
	}
	for _, glob := range w.Hidden {
		globs = append(globs, w.around(glob, exists)...)
	}
	return globs
}

// coversAround reports whether a list holds a glob as HiddenAround split it, whichever exceptions existed then.
func (w Wanted) coversAround(list []string, glob string) bool {
	parts := w.around(glob, func(exception string) bool {
		// Where one exception starts with another, the shorter has no glob that is its own.
		return slices.ContainsFunc(w.exceptedNames(), func(other string) bool { return strings.HasPrefix(other, exception) && covers(list, other+"?*") }) &&
			!covers(list, exception)
	})
	return !slices.ContainsFunc(parts, func(part string) bool { return !covers(list, part) })
}

// exceptedNames returns the exceptions, each with the shortest name that it matches: .env.example for .env*.example.
func (w Wanted) exceptedNames() (exceptions []string) {
	for _, exception := range w.Shown {
		if folder, name := path.Split(exception); strings.Trim(name, "*") != "" {
			exception = folder + strings.ReplaceAll(name, "*", "")
		}
		exceptions = append(exceptions, exception)
	}
	return exceptions
}

func (w Wanted) around(glob string, isLeftOut func(exception string) bool) []string {
	stem, endsInStar := strings.CutSuffix(glob, "*")
	if !endsInStar {
		stem += "/"
	}
	var names []string
	for _, exception := range w.exceptedNames() {
		if name, found := strings.CutPrefix(exception, stem); found && isGlob(glob) && isPlainName(name) && isLeftOut(exception) {
			names = append(names, name)
		}
	}
	switch {
	case names == nil:
		return []string{glob}
	case endsInStar:
		return allBut(stem, names)
	default:
		return append(allBut(stem, names), glob+FilesOnly)
	}
}

// FilesOnly ends a glob of [Wanted.HiddenAround] that stands for the files of its name, and not for such a folder's contents.
const FilesOnly = "\x00"

func isPlainName(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._") == ""
}

// allBut returns the globs that match what stem* does, but for stem and one of some names.
func allBut(stem string, names []string) (globs []string) {
	var initials []rune
	rests := map[rune][]string{}
	for _, name := range names {
		if name != "" {
			if rests[rune(name[0])] == nil {
				initials = append(initials, rune(name[0]))
			}
			rests[rune(name[0])] = append(rests[rune(name[0])], name[1:])
		}
	}
	if initials == nil {
		return []string{stem + "?*"}
	}
	if !slices.Contains(names, "") && !strings.HasSuffix(stem, "/") {
		globs = append(globs, stem)
	}
	globs = append(globs, stem+"[!"+string(initials)+"]*")
	for _, initial := range initials {
		globs = append(globs, allBut(stem+string(initial), rests[initial])...)
	}
	return globs
}
