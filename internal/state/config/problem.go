package config

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Problem is one mistake in a policy file.
type Problem struct {
	Path string
	// Line and Column count from 1. They are 0 for a problem with the whole file.
	Line, Column int
	// Message says what is wrong and, where that can be told, how to fix it.
	Message string
}

func (p *Problem) Error() string {
	if p.Line == 0 {
		return p.Path + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", p.Path, p.Line, p.Column, p.Message)
}

// syntaxProblem words the parser's error for someone who writes policies, not YAML parsers.
func syntaxProblem(path string, content []byte, err error) *Problem {
	cause, isPlaced := errors.AsType[*yaml.LoadError](err)
	if !isPlaced {
		return &Problem{Path: path, Message: err.Error()}
	}
	problem := &Problem{path, cause.Mark.Line, cause.Mark.Column, cause.Message}
	says := func(text string) bool { return strings.Contains(cause.Message, text) }
	const noBreakSpace = " a no-break space, as text copied from a web page may: type a plain one"
	hasNoBreakSpace := func(line int) bool { return bytes.Contains(lineOf(content, line), []byte("\u00a0")) }
	switch {
	case cause.Stage == yaml.ReaderStage:
		problem.Line = 1 + bytes.Count(content[:min(cause.Mark.Index, len(content))], []byte("\n"))
		problem.Column = 1
		problem.Message += ": save the file as UTF-8 text"
	case hasNoBreakSpace(problem.Line):
		problem.Message += ": this line holds" + noBreakSpace
	case hasNoBreakSpace(problem.Line - 1):
		// After a colon it makes a key plain text, which the parser only trips over at the next key.
		problem.Message += ": the line before holds" + noBreakSpace
	case says("unknown anchor"):
		_, name, _ := strings.Cut(strings.TrimSuffix(cause.Message, "' referenced"), "'")
		problem.Message = fmt.Sprintf("YAML takes a leading * for a reference to an anchor: put the pattern in quotes, as %q", "*"+name)
	case cause.ContextMsg == "while scanning an alias":
		problem.Message = `YAML takes a leading * for a reference to an anchor: put the pattern in quotes, as "*"`
	case says("tab character"):
		problem.Message = "a tab cannot indent YAML: use spaces"
	case says("cannot start any token"):
		problem.Message = "YAML does not allow this character here: indent with spaces, never a tab, and put a value that starts with @, % or ` in quotes"
	case says("expected ',' or"):
		problem.Message += fmt.Sprintf(": close the bracket opened on line %d, and put a value that holds [ ] { } or a comma in quotes", cause.ContextMark.Line)
	case says("invalid Unicode character escape"):
		problem.Message += `: write the character itself, not a pair such as \ud83d\ude00`
	case says("escape"):
		problem.Message += ": put a value that holds a backslash in single quotes"
	case says("mapping values are not allowed"), says("expected key"), says("expected '-'"), says("expected ':'"):
		problem.Message += ": check the indentation, that a space follows each key's colon, and that a value holding a colon is in quotes"
	}
	return problem
}

func lineOf(content []byte, number int) []byte {
	for line := range bytes.Lines(content) {
		if number--; number == 0 {
			return line
		}
	}
	return nil
}
