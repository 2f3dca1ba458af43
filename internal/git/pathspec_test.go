package git

import (
	"strings"
	"testing"
)

func TestPathspecsSelectAsGitDoes(t *testing.T) {
	// The command runs in /app/web.
	for words, want := range map[string]bool{
		"": true, ".": true, "..": true, "lib": true, "li": false, "*.json": true, "l?b/[ab].json": true, "/app/web/lib": true, ":/web": true, ":/lib": false,
		":(glob)*.json": false, ":(glob)**/*.json": true, ":(literal)*.json": false, ":(icase)LIB": true, ":(top)web/lib": true,
		". :!lib": false, ":^other": true, ":(exclude)*.json": false, "other :!more": false,
	} {
		var pathspecs []pathspec
		for word := range strings.FieldsSeq(words) {
			pathspecs = append(pathspecs, parsePathspec(word, "/app", "web/"))
		}
		if got := selects(pathspecs, "web/lib/a.json"); got != want {
			t.Errorf("%q: got %t", words, got)
		}
	}
}
