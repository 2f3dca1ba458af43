package text

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold spells alike the names that a file system which ignores case takes for one.
// Those include the two encodings of é.
func Fold(name string) string {
	for i := range len(name) {
		if c := name[i]; c >= utf8.RuneSelf || 'A' <= c && c <= 'Z' {
			return norm.NFC.String(strings.ToLower(name))
		}
	}
	return name
}

// ShortPath writes a path, or a path pattern, from the first of the projects that holds it, or else from the home.
func ShortPath(name string, projects []string, home string) string {
	within := func(folder string) (string, bool) {
		for _, prefix := range []string{folder, EscapeGlob(folder)} {
			if rest, ok := strings.CutPrefix(name+"/", prefix+"/"); ok && len(folder) > len("/") {
				return strings.TrimSuffix(rest, "/"), true
			}
		}
		return "", false
	}
	for _, project := range projects {
		if rest, ok := within(project); ok {
			return "./" + rest
		}
	}
	if rest, ok := within(home); ok {
		return "~/" + rest
	}
	return name
}
