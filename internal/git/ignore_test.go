package git

import (
	"fmt"
	"math/rand/v2"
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
		if _, got := listOf(rule).LastMatch(c.name, c.isDir); got != c.matches {
			t.Errorf("%q on %s: got %t", c.rule, c.name, got)
		}
	}
}

func FuzzAnEscapedNameIgnoresItself(f *testing.F) {
	f.Add("a/[b]*.go")
	f.Add(`!x\`)
	f.Fuzz(func(t *testing.T, name string) {
		if rule, ok := ParseIgnoreRule(name, false); ok {
			listOf(rule).LastMatch("a/b", true)
		}
		if name != path.Clean("/" + name)[1:] || name == "" || name != strings.TrimRight(name, " \r\n") || name != strings.ToValidUTF8(name, "") {
			return
		}
		rule, _ := ParseIgnoreRule("/"+text.EscapeGlob(name), true)
		if _, matches := listOf(rule).LastMatch(name, false); !matches {
			t.Errorf("%q is not matched", name)
		}
	})
}

func listOf(rules ...IgnoreRule) *IgnoreList {
	list := new(IgnoreList)
	for _, rule := range rules {
		list.Add(rule)
	}
	return list
}

func TestKeysChangeNoAnswer(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	join := func(parts ...string) string {
		steps := make([]string, 1+dice.IntN(3))
		for i := range steps {
			steps[i] = parts[dice.IntN(len(parts))]
		}
		return strings.Join(steps, "/")
	}
	for range 2000 {
		var rules []IgnoreRule
		for range 5 {
			if rule, ok := ParseIgnoreRule([]string{"", "!", "/"}[dice.IntN(3)]+join("a", "b.c", "*.c", "*", "**", "b.*", "{a,b.c}", "[ab]", `b\.c`), true); ok {
				rules = append(rules, rule)
			}
		}
		name, want := join("a", "b.c", "a.b.c", ".c"), IgnoreRule{}
		for _, rule := range rules {
			if rule.matches(name, true) {
				want = rule
			}
		}
		if got, _ := listOf(rules...).LastMatch(name, true); got != want {
			t.Fatalf("%s: got %+v, want %+v, of %+v", name, got, want, rules)
		}
	}
}

func TestAHugeIgnoreFileCostsAPathLittle(t *testing.T) {
	var list IgnoreList
	for i := range 20_000 {
		for _, form := range []string{"/build/out%d.js", "*.ext%d", "dir%d/**"} {
			rule, _ := ParseIgnoreRule(fmt.Sprintf(form, i), false)
			list.Add(rule)
		}
	}
	if cost := list.Cost(); cost != 1 {
		t.Errorf("a path is held against %d rules", cost)
	}
}
