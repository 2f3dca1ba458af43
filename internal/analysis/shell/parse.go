package shell

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
)

// carriageReturn stands in for CR during parsing: the parser takes CR for a
// blank, where Bash takes it for part of a word.
const carriageReturn = "\x1f"

// Parse parses a command as Bash would, within the limits.
func Parse(code string) (*syntax.File, error) { return parse(code, syntax.LangBash) }

func parse(code string, language syntax.LangVariant) (*syntax.File, error) {
	switch {
	case len(code) > maxLength:
		return nil, fmt.Errorf("the command is %d bytes long, and the limit is %d", len(code), maxLength)
	case !effects.Known(code) || strings.Contains(code, carriageReturn):
		return nil, errors.New("the command holds a raw NUL or unit separator")
	}
	var source io.Reader = strings.NewReader(strings.ReplaceAll(code, "\r", carriageReturn))
	if len(code) > 1024 {
		source = shallowReader{source}
	}
	file, err := syntax.NewParser(syntax.Variant(language)).Parse(source, "")
	if err != nil && !errors.Is(err, errTooDeep) {
		err = fmt.Errorf("the command cannot be parsed: %w", err)
	}
	return file, err
}

// shallowReader stops a parser that has recursed far past maxNesting. The
// parser has no limit of its own, and a stack overflow cannot be recovered from.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(buffer []byte) (int, error) {
	const framesPerLevel = 40
	var caller [1]uintptr
	if runtime.Callers(maxNesting*framesPerLevel, caller[:]) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(buffer)
}
