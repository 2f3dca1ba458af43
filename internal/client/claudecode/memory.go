package claudecode

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/memory"
	"example.com/remit/internal/client/protocol"
)

var memoryFormat = memory.Format{
	Names:   []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/AGENTS.md", ".claude/rules/"},
	Notes:   ".claude/projects/*/memory/*.md",
	Imports: imports,
}

// LoadsMemory records the memory files that Claude Code and its SDK load for an event's calls. If those change a file, apply gives what it may then hold.
func LoadsMemory(e *protocol.Event, apply func(before string) string) {
	switch e.Tool {
	case "Read", "NotebookEdit", "Bash":
		e.LoadsMemory(&memoryFormat, nil)
	case "Write", "Edit", "MultiEdit":
		e.LoadsMemory(&memoryFormat, apply)
	case "Agent", "Task", "Workflow":
		e.LoadsMemoryAtStart(&memoryFormat)
	}
}

// imports errs towards finding too many. Claude Code looks for "@PATH" in each piece
// of text that its Markdown parser gives it, so any markup may start or end one.
func imports(text string) []string {
	if !strings.Contains(text, "@") {
		return nil
	}
	text = withoutFences(text)
	if joined := withoutComments(text); joined != text {
		text += "\n" + joined
	}
	return mentions(text)
}

// mentions returns each reading of each "@PATH" in a text.
func mentions(text string) (paths []string) {
	const maxPath = 4096
	for i := range len(text) {
		if len(paths) > memory.MaxLookups { // enough to have the call refused
			break
		}
		if text[i] != '@' {
			continue
		}
		if before, _ := utf8.DecodeLastRuneInString(text[:i]); unicode.IsLetter(before) || unicode.IsDigit(before) {
			continue
		}
		rest := text[i+1:min(len(text), i+maxPath)] + "\n"
		if quoted, ok := strings.CutPrefix(rest, `"`); ok {
			quoted, _, _ = strings.Cut(quoted, `"`)
			paths = append(paths, quoted)
		}
		for end, r := range rest {
			isSpace := analysis.IsJavaScriptSpace(r) && (r != ' ' || !strings.HasSuffix(rest[:end], `\`))
			if end > 0 && (isSpace || strings.ContainsRune("#*_~`[]<>|!\\", r)) {
				paths = append(paths, strings.ReplaceAll(rest[:end], `\ `, " "))
			}
			if isSpace {
				break
			}
		}
	}
	return paths
}

// withoutFences drops the code blocks that are fenced at the margin. It drops no more
// after HTML, front matter or any other kind of fence, where parsers may disagree on what is code.
func withoutFences(text string) string {
	if strings.HasPrefix(strings.TrimFunc(text, analysis.IsJavaScriptSpace), "---") || strings.Contains(strings.ReplaceAll(text, "\r\n", ""), "\r") {
		return text
	}
	var kept strings.Builder
	inFence, done := false, 0
	for line := range strings.Lines(text) {
		info, isFence := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "```")
		switch {
		case isFence && (info == "" || !inFence && !strings.Contains(info, "`")):
			inFence = !inFence
		case strings.Contains(line, "```"), !inFence && (strings.Contains(line, "~~~") || strings.HasPrefix(strings.TrimSpace(line), "<")):
			return kept.String() + text[done:]
		case !inFence:
			kept.WriteString(line)
		}
		done += len(line)
	}
	return kept.String()
}

// withoutComments joins the text on both sides of each HTML comment, as Claude Code does.
func withoutComments(text string) string {
	var kept strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "<!--")
		_, after, isClosed := strings.Cut(rest, "-->")
		if !isClosed {
			return kept.String() + text
		}
		kept.WriteString(before)
		text = after
	}
}
