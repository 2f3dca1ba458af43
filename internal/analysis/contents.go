package analysis

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/shell"
)

// WithoutContents returns the input with a note of its size in place of each
// here-document that is saved to a file or is a patch, since the log keeps no file's contents.
func (in Input) WithoutContents() Input {
	if !strings.Contains(in.Command, "<<") {
		return in
	}
	file, err := shell.Parse(in.Command)
	if err != nil {
		return in
	}
	var edits []edit
	omit := func(statement *syntax.Stmt) {
		for _, redirect := range statement.Redirs {
			if redirect.Hdoc == nil {
				continue
			}
			// The body's span takes in the closing delimiter, which stays.
			start := redirect.Hdoc.Pos().Offset()
			if size := strings.LastIndexByte(written(in.Command, redirect.Hdoc), '\n'); size > 0 {
				edits = append(edits, edit{start, start + uint(size), fmt.Sprintf("[%d bytes]", size+1)})
			}
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			if savesInput(n) {
				omit(n)
			}
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe && savesInput(n.Y) {
				omit(n.X)
			}
		}
		return true
	})
	in.Command = apply(in.Command, edits)
	return in
}

func savesInput(statement *syntax.Stmt) bool {
	command, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok {
		return false
	}
	isRedirected := slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return r.N == nil && (r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.RdrClob)
	})
	return slices.ContainsFunc(command.Args, func(arg *syntax.Word) bool {
		name := path.Base(arg.Lit())
		return name == "cat" && isRedirected || name == "tee" || name == "patch" || name == "apply" || name == "apply_patch"
	})
}
