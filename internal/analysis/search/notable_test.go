package search

import "testing"

func TestFewNamesAreNotable(t *testing.T) {
	for pattern, notable := range map[string]map[string]bool{
		"/**/.git/{,worktrees/*/}config": {"config": true, "worktrees": true, "main.go": false},
		"/app/**/*.{pem,key}":            {"a.KEY": true, "a.keys": false},
		"/app/*":                         {"main.go": true},
		"/app/*/*/x":                     {"main.go": true},
		"/app/*{*,a}":                    {"main.go": true},
	} {
		for name, want := range notable {
			if newNotableNames([]string{pattern}).Notable(name) != want {
				t.Errorf("under %s, %s: notable is %t", pattern, name, !want)
			}
		}
	}
}

func TestANameIsNotableHoweverItIsSpelt(t *testing.T) {
	names := newNotableNames([]string{"/app/**/cl\u00e9", "/app/**/*.prive\u0301"})
	for name, want := range map[string]bool{"CLE\u0301": true, "a.priv\u00e9": true, "cle": false} {
		if names.Notable(name) != want {
			t.Errorf("%+q: notable is %t", name, !want)
		}
	}
}
