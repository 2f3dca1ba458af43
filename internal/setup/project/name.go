package project

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// AgentName names an agent after its project's folder. It is never "main", which would be a superadmin.
func AgentName(dir string) string {
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(dir)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && r != '_'
	})
	if name := strings.Join(words, "-"); name != "" && name != "main" {
		return name
	}
	return "dev"
}

// FreeName returns a name, with a number if it is taken.
func FreeName(base string, taken []string) string {
	name := base
	for n := 2; slices.Contains(taken, name); n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	return name
}
