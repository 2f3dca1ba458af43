package mcptools

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
)

// onSuspects holds the arguments of an unclassified tool against `never` and self-protection, like the operands
// of an unknown program. Most arguments are prose, so only those count that look like a place, by name or by value.
func (a analysis) onSuspects() {
	for _, name := range slices.Sorted(maps.Keys(a.Arguments)) {
		// An argument of another type is no mistake here, so the reader's complaints are dropped.
		r := reader{arguments: Arguments{name: a.Arguments[name]}}
		for _, value := range r.texts(name) {
			isFullPath := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~/") || schemeOf(value) == "file"
			if value == "" || !isFullPath && !namesAPlace(name) {
				continue
			}
			if !strings.HasPrefix(schemeOf(value), "http") {
				value, _ = a.locate(value) // what is no usable path names no file
			}
			a.record.Suspect(cmp.Or(a.Base, a.Dir), effects.Literal(value))
		}
	}
}

func namesAPlace(argument string) bool {
	argument = strings.ToLower(argument)
	return slices.ContainsFunc([]string{"path", "file", "dir", "folder", "source", "dest", "url", "uri"}, func(stem string) bool {
		return strings.Contains(argument, stem)
	})
}
