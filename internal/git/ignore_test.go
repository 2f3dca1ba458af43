package git

import (
	"path"
	"strings"
	"testing"

	"example.com/remit/internal/text"
)

func TestIgnoreRules(t *testing.T) {
	for _, c := range []struct {
		rule, name     string
		isDir, matches bool
	}{
		{"*.log", "a/b.log", false, true},
		{"/b.log", "a/b.log", false, false},
		{"a/*.log\r\n", "a/b.log", false, true},
		{"build/", "build", false, false},
		{"build/  ", "x/build", true, true},
		{"a/**", "a", true, false},
		{"a/**", "a/b/c", false, true},
		{"*.{a,b}", "x.a", false, false},
	} {
		rule, _ := ParseIgnoreRule(c.rule, false)
		if _, got := LastMatch([]IgnoreRule{rule}, c.name, c.isDir); got != c.matches {
			t.Errorf("%q on %s: got %t", c.rule, c.name, got)
		}
	}
}

func FuzzAnEscapedNameIgnoresItself(f *testing.F) {
	f.Add("a/[b]*.go")
	f.Add(`!x\`)
	f.Fuzz(func(t *testing.T, name string) {
		if rule, ok := ParseIgnoreRule(name, false); ok {
			LastMatch([]IgnoreRule{rule}, "a/b", true)
		}
		if name != path.Clean("/" + name)[1:] || name == "" || name != strings.TrimRight(name, " \r\n") || name != strings.ToValidUTF8(name, "") {
			return
		}
		rule, _ := ParseIgnoreRule("/"+text.EscapeGlob(name), true)
		if _, matches := LastMatch([]IgnoreRule{rule}, name, false); !matches {
			t.Errorf("%q is not matched", name)
		}
	})
}
