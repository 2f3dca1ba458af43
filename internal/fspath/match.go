package fspath

import (
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// Matcher compiles a shell pattern as fnmatch(3) reads it with no flags: a
// wildcard also matches slashes and a leading dot.
func Matcher(glob string, foldCase bool) (func(name string) bool, error) {
	if suffix, starred := strings.CutPrefix(glob, "*"); !foldCase && !strings.ContainsAny(suffix, `*?[\`) {
		if starred {
			return func(name string) bool { return strings.HasSuffix(name, suffix) }, nil
		}
		return func(name string) bool { return name == glob }, nil
	}
	mode := pattern.EntireString
	if foldCase {
		mode |= pattern.NoGlobCase
	}
	expression, err := pattern.Regexp(glob, mode)
	if err != nil {
		return nil, fmt.Errorf("the pattern %q: %w", glob, err)
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("the pattern %q: %w", glob, err)
	}
	return compiled.MatchString, nil
}

// Within reports whether the clean path name is dir or lies below it.
func Within(dir, name string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}
