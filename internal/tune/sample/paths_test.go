package sample_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

func all(string) bool { return true }

// FuzzPaths holds the search against the matcher: whichever of two patterns a path matches, so does some sample.
func FuzzPaths(f *testing.F) {
	f.Add("/a/**", "/**/*.{go,md}", "/a/b/c.md")
	f.Add("/[a-c]", "/{a,c}", "/b")
	f.Add("/?", "/x", "/é")
	f.Add("/a/*/**", `/a/\*`, "/a/*")
	f.Add("/.*", "/.?*", "/.a")
	f.Fuzz(func(t *testing.T, first, second, name string) {
		for _, pattern := range []string{first, second} {
			if clean, err := rawx.ParsePattern(rawx.Path, pattern); err != nil || clean != pattern || !path.IsAbs(pattern) || len(pattern) > 24 {
				return
			}
		}
		matches := func(name string) [2]bool {
			file := rawx.Resource{Kind: rawx.Path, Name: name}
			return [2]bool{file.Matches(first), file.Matches(second)}
		}
		name = path.Clean("/" + strings.ToValidUTF8(strings.ReplaceAll(name, "\x00", ""), ""))
		paths, err := sample.Paths([][]string{{first}, {second}}, all)
		if want := matches(name); err == nil && want != [2]bool{} && !slices.ContainsFunc(paths, func(p string) bool { return matches(p) == want }) {
			t.Errorf("%q matches %q and %q as %v, but none of %q does", name, first, second, want, paths)
		}
	})
}

func TestPathsOwnsUpToItsLimits(t *testing.T) {
	var words [][]string
	for _, letter := range "abcdefghijklmnopqrst" {
		words = append(words, []string{"/*" + string(letter) + "*"})
	}
	for _, lists := range [][][]string{words, {{"/a[!b]c"}}, {{"/" + strings.Repeat("{a,b}", 12)}}} {
		if _, err := sample.Paths(lists, all); err == nil {
			t.Errorf("%q: no doubt was raised", lists)
		}
	}
}
