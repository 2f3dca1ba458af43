package gemini

import (
	"net/url"
	"strings"

	"example.com/remit/internal/analysis/memory"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/policy"
)

// memoryFormat includes AGENTS.md, which is what the setting context.fileName usually adds.
var memoryFormat = memory.Format{
	Names:   []string{"GEMINI.md", "AGENTS.md", ".gemini/GEMINI.md"},
	Notes:   ".gemini/tmp/*/memory/*.md",
	Imports: imports,
}

// promptFormat finds the headings of the files that Gemini CLI has put into a prompt by the time its hook sees it.
var promptFormat = memory.Format{Imports: func(prompt string) (paths []string) {
	for line := range strings.Lines(prompt) {
		if heading, found := strings.CutPrefix(line, "Content from @"); found {
			paths = append(paths, strings.TrimSuffix(heading, ":\n"))
		}
	}
	return paths
}}

func attachedToPrompt(e *protocol.Event, getenv func(name string) string) []policy.Need {
	scan := memory.Scan{Format: &promptFormat, Home: getenv("HOME")}
	scan.Attachments(e.Fields.Optional("prompt"), e.Dir, "the prompt")
	return scan.Needs()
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
