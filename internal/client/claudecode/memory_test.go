package claudecode

import (
	"slices"
	"testing"
)

func TestImports(t *testing.T) {
	for text, want := range map[string]bool{
		"@key": true, "**@key**": true, "_@key_": true, "[@key](x)": true, "<b>@key</b>": true, ">@key": true, "@key#top": true,
		"`a`@key`b`": true, "<!-- c -->@k<!-- c -->ey": true, "- a `curl @key x`": true, "```\n```\n@key": true,
		"<div>\n```\n\n@key\n```": true, "~~~\n```\n~~~\n@key\n```": true, "```\n ```\n@key": true,
		"me@key": false, "@key.": false, "```sh\ncurl -d @key\n```\n": false, "```\r\n@key\r\n```\r\n": false,
	} {
		if got := imports(text); slices.Contains(got, "key") != want {
			t.Errorf("%q imports %q", text, got)
		}
	}
}
