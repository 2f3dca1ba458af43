package gemini

import (
	"net/url"
	"strings"

	"example.com/remit/internal/analysis/memory"
)

// memoryFormat includes AGENTS.md, which is what the setting context.fileName usually adds.
var memoryFormat = memory.Format{
	Names:   []string{"GEMINI.md", "AGENTS.md", ".gemini/GEMINI.md"},
	Notes:   ".gemini/tmp/*/memory/*.md",
	Imports: imports,
}

// imports returns the words that start with "@" outside code, as Gemini CLI finds them.
func imports(text string) (paths []string) {
	const blanks = " \t\r\n"
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '`':
			i += codeLength(text[i:]) - 1
		case text[i] == '@' && (i == 0 || strings.IndexByte(blanks, text[i-1]) >= 0):
			path := text[i+1:]
			if end := strings.IndexAny(path, blanks); end >= 0 {
				path = path[:end]
			}
			paths = append(paths, path)
			if decoded, err := url.PathUnescape(path); err == nil && decoded != path {
				paths = append(paths, decoded)
			}
		}
	}
	return paths
}

// codeLength measures the code that a text starts with: up to the next run of as many backticks, or else of fewer.
func codeLength(text string) int {
	for run := len(text) - len(strings.TrimLeft(text, "`")); run > 0; run-- {
		if end := strings.Index(text[run:], text[:run]); end >= 0 {
			return end + 2*run
		}
	}
	return 1
}
