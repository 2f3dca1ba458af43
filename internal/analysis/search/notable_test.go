package search

import "testing"

func TestANameIsNotableHoweverItIsSpelt(t *testing.T) {
	names := newNotableNames([]string{"/app/**/cl\u00e9", "/app/**/*.prive\u0301"})
	for name, want := range map[string]bool{"CLE\u0301": true, "a.priv\u00e9": true, "cle": false} {
		if names.Notable(name) != want {
			t.Errorf("%+q: notable is %t", name, !want)
		}
	}
}
