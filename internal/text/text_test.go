package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"mvdan.cc/sh/v3/shell"
)

func TestPrintable(t *testing.T) {
	for input, want := range map[string]string{
		"naïve café":     "naïve café",
		"a\nb\x1b[2Jc\t": `a\nb\x1b[2Jc\t`,
		"evil\u202egnp":  `evil\u202egnp`,
		"\x9b":           "\ufffd",
	} {
		if got := Printable(input); got != want {
			t.Errorf("Printable(%q) = %q, want %q", input, got, want)
		}
	}
}

func TestSplitGlob(t *testing.T) {
	for pattern, want := range map[string][2]string{
		"/a/b/**":    {"/a/b", "/**"},
		"/a/b*/c":    {"/a", "/b*/c"},
		`/a/\[b\]/c`: {"/a/[b]/c", ""},
		"/**/x":      {"", "/**/x"},
	} {
		if literal, rest := SplitGlob(pattern); [2]string{literal, rest} != want {
			t.Errorf("SplitGlob(%q) = %q, %q", pattern, literal, rest)
		}
	}
}

func FuzzQuotingKeepsTheText(f *testing.F) {
	for _, seed := range []string{"", "a b", "it's", "$(id)", "~", "a=b", `*\[{`, "#x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if literal, rest := SplitGlob("/" + EscapeGlob(s)); literal != "/"+s || rest != "" {
			t.Errorf("as a glob %q became %q, %q", s, literal, rest)
		}
		if !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl) {
			return
		}
		if words, err := shell.Fields(ShellWord(s), nil); err != nil || len(words) != 1 || words[0] != s {
			t.Errorf("as a word %q became %q, %v", s, words, err)
		}
	})
}

func FuzzYAMLKeepsTheText(f *testing.F) {
	for _, seed := range []string{"", "a, b", "*.go", "~", "Null", ".5", ".inf", "a\n\x7f\u0085", "😀"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var items []string
		if err := yaml.Unmarshal([]byte(YAMLList([]string{s})), &items); utf8.ValidString(s) && (err != nil || len(items) != 1 || items[0] != s) {
			t.Errorf("%q became %q, %v", s, items, err)
		}
	})
}
