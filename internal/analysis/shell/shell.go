// Package shell works out what a Bash or zsh command would do, by evaluating its
// syntax tree over the set of states that the shell could be in. It runs nothing.
package shell

import (
	"fmt"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/programs"
	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// The limits past which a command is refused.
const (
	maxLength  = 1 << 20
	maxNesting = 100
	// maxWrappers bounds the programs that start one another, as env does. Each reads all the words that follow it again.
	maxWrappers = 12
	// maxSteps bounds the statements and words evaluated, with loops unrolled. Each byte of the command buys two more.
	maxSteps = 300_000
	// maxVariables bounds the variables and functions that a command defines.
	maxVariables = 500
)

var errTooDeep = fmt.Errorf("the command nests more than %d levels deep", maxNesting)

// Environment is the setting that a command would run in.
type Environment struct {
	Getenv   func(name string) string
	Projects []string
	Caller   rebac.Caller
	Programs []policy.Program
	// IsMac is set where the system's own programs are BSD's.
	IsMac bool
}

// Analyse records what the command needs when it starts in the record's folder.
//
// Where zsh may run it, that is what either shell needs: a client or Remit's sandbox may still choose Bash,
// and a person's zsh may be set to split words as Bash does.
func Analyse(command string, env Environment, record *effects.Record) {
	read := func(record *effects.Record, isZsh bool) {
		e := &evaluator{env: env, record: record, isZsh: isZsh, stdin: &programs.Input{Text: effects.Anything}, budget: maxSteps + 2*len(command)}
		e.script(command, &state{dir: record.Dir, argsKnown: true})
	}
	if !env.mayUseZsh() {
		read(record, false)
		return
	}
	if _, err := Parse(command); err == nil {
		read(record, false)
	} else {
		// Bash would run the lines before its error.
		record.Execute(record.Dir, policy.UnknownSyntax, command, "only zsh can read it")
	}
	asZsh := &effects.Record{Dir: record.Dir, LetsOut: record.LetsOut}
	read(asZsh, true)
	record.Merge(asZsh)
}

// mayUseZsh goes by the person's shell. In the place of one that they do not support, such as fish, the clients look for zsh.
func (env Environment) mayUseZsh() bool {
	own := env.Getenv("SHELL")
	return own == "" && env.IsMac || own != "" && path.Base(own) != "bash" && path.Base(own) != "sh" || strings.Contains(env.Getenv("CLAUDE_CODE_SHELL"), "zsh")
}

// evaluator holds what is the same in every state at one point of the evaluation.
type evaluator struct {
	env    Environment
	record *effects.Record
	// source is the text that the statement under evaluation was parsed from.
	source string
	stdin  *programs.Input
	// isZsh is set while zsh is the shell.
	isZsh bool
	// capturing is set while standard output goes to a pipe or a substitution.
	capturing bool
	// testing is set while a failure would not end a shell that has set -e.
	testing bool
	frame
	depth, wrappers, steps, budget int
}

// script evaluates code in the current shell.
func (e *evaluator) script(code string, s *state) flow {
	file, err := e.parse(code, s)
	if err != nil {
		e.record.Refuse(err, code)
		return flow{}
	}
	outer := e.source
	e.source = code
	defer func() { e.source = outer }()
	return e.list(file.Stmts, states{s})
}

// parse falls back on Bash's grammar, since the parser knows only part of zsh's.
func (e *evaluator) parse(code string, s *state) (*syntax.File, error) {
	if !e.isZsh {
		return Parse(code)
	}
	file, err := parse(code, syntax.LangZsh)
	if err != nil {
		e.notModelled(s, code, "zsh reads it in a way that is not followed")
		return Parse(code)
	}
	return file, nil
}

// text returns a node as it was written.
func (e *evaluator) text(node syntax.Node) string {
	start, end := node.Pos().Offset(), node.End().Offset()
	if start > end || end > uint(len(e.source)) {
		return ""
	}
	return e.source[start:end]
}

// spend counts work done, and reports whether the evaluation may go on.
func (e *evaluator) spend(steps int) bool {
	e.steps += steps
	if e.steps > e.budget && !e.record.Refused() {
		e.record.Refuse(fmt.Errorf("the command takes more than %d steps to follow", e.budget), e.source)
	}
	return !e.record.Refused()
}

// descend enters a level of nesting, which the caller must leave with ascend.
func (e *evaluator) descend() bool {
	e.depth++
	if e.depth > maxNesting+1 {
		e.record.Refuse(errTooDeep, e.source)
	}
	return e.spend(1)
}

func (e *evaluator) ascend() { e.depth-- }

// notModelled records syntax whose effect Remit does not follow.
func (e *evaluator) notModelled(s *state, word, note string) {
	e.record.Execute(s.dir, policy.UnknownSyntax, word, note)
}
