package git

import "strings"

// Tracked asks git for the paths, from dir, of the files below it that it tracks. There are none if git fails.
func Tracked(dir string) []string {
	output, _ := run(dir, "ls-files", "-z")
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}
