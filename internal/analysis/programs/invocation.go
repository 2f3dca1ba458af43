package programs

import (
	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

// Invocation is one run of a program.
type Invocation struct {
	Record *effects.Record
	Shell  Shell
	// Described holds the user's own descriptions.
	Described []policy.Program
	Dir, Name string
	// Local is set for a file in the project or a temporary folder, which may do anything whatever its name.
	Local bool
	// IsBSD is set for one of the programs that come with macOS, whose options are not GNU's.
	IsBSD bool
	// Word is the program as the command names it.
	Word  effects.Word
	Args  []effects.Word
	Stdin *Input
}

// Input is a standard input.
type Input struct {
	// Text is what it holds, with holes.
	Text string
	// File is set if it is redirected from one.
	File effects.Word
	// Given is set when it is a pipe or a redirection, and not what the shell started with.
	Given bool
	// Spent is set once a program may have taken part of it.
	Spent bool
}

// Shell is what a program that starts others needs of the analysis around it.
// Exec and Script return what the child prints.
type Shell interface {
	Getenv(name string) string
	Exec(child Child) string
	// Within analyses a tool that runs inside the current program.
	Within(tool Invocation)
	// Script runs code in a new shell. The child's Args are $0 and those after it.
	Script(code string, child Child) string
}

// Child is a process that a program starts.
type Child struct {
	Dir   string
	Args  []effects.Word
	Stdin *Input
	// Set holds NAME=VALUE words, and Unset names.
	Set, Unset []effects.Word
	// Clears is the word, if any, that empties the environment.
	Clears effects.Word
	// Options names the shell options that a script starts with.
	Options []effects.Word
	// IsZsh is set if zsh runs the script.
	IsZsh bool
}

// completed gives a child this program's folder and input, where it has none of its own.
func (r *run) completed(child Child) Child {
	if child.Dir == "" {
		child.Dir = r.Dir
	}
	if child.Stdin == nil {
		child.Stdin = r.Stdin
	}
	return child
}

// exec records a program that this one runs in its own stead.
func (r *run) exec(child Child) {
	r.wraps, r.opened = len(child.Args) > 0, true
	r.output = r.Shell.Exec(r.completed(child))
}

// shell records a command line that the program hands to a shell.
func (r *run) shell(code word, child Child) {
	if !code.Known() {
		r.inline(code)
		return
	}
	r.opened = true
	r.output = r.Shell.Script(code.Text, r.completed(child))
}

// delegate records a tool that runs inside this program, and so needs no relation of its own.
func (r *run) delegate(name word, args []word) {
	inner := r.Invocation
	inner.Name, inner.Word, inner.Args, inner.Local = name.Text, name, args, false
	r.Shell.Within(inner)
}
