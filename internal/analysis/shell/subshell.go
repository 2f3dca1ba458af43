package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/programs"
)

// apart evaluates code whose exits, returns and breaks do not reach the shell
// around it, and returns the states that it can end in.
func (e *evaluator) apart(evaluate func() flow) states {
	outer := e.frame
	e.frame = frame{}
	if outer.call != nil {
		e.call = &functionCall{}
	}
	ends := evaluate().all().add(e.exits...)
	if e.call != nil {
		ends = ends.add(e.call.returns...)
	}
	e.frame = outer
	return ends
}

// subshell evaluates code that can change nothing in s but its output.
func (e *evaluator) subshell(s *state, evaluate func() flow) flow {
	ends := e.apart(evaluate).each(func(end *state) *state {
		if end.output == s.output {
			return s
		}
		return s.change(func(s *state) { s.output = end.output })
	})
	return either(ends...)
}

// capture evaluates code in a subshell, and returns what it prints.
func (e *evaluator) capture(s *state, evaluate func(*state) flow) string {
	outer := e.capturing
	e.capturing = true
	if s.output != "" || s.options&errExit != 0 {
		s = s.change(func(s *state) { s.output, s.options = "", s.options&^errExit })
	}
	ends := e.apart(func() flow { return evaluate(s) })
	e.capturing = outer
	// A number may be missing, so it also stands for the run in which a redirection failed.
	isNumber := func(end *state) bool { return end.output == effects.Number+"\n" }
	if slices.ContainsFunc(ends, isNumber) {
		ends = slices.DeleteFunc(slices.Clone(ends), func(end *state) bool { return end.output == "" })
	}
	if len(ends) == 0 || slices.ContainsFunc(ends, func(end *state) bool { return end.output != ends[0].output }) {
		return effects.Anything
	}
	return ends[0].output
}

// print returns the state after text went to standard output.
func (e *evaluator) print(s *state, text string) *state {
	const maxOutput = 1 << 16
	if !e.capturing || text == "" || s.output == effects.Anything {
		return s
	}
	return s.change(func(s *state) {
		if text == effects.Anything || len(s.output) > maxOutput || s.options&rewired != 0 {
			s.output = effects.Anything
		} else {
			s.output += text
		}
	})
}

func (e *evaluator) pipeline(c *syntax.BinaryCmd, s *state) flow {
	outer := e.stdin
	defer func() { e.stdin = outer }()
	links := chain(c)
	stage := links[0].X
	for _, link := range links {
		output := e.capture(s, func(s *state) flow { return e.statement(stage, states{s}) })
		if link.Op == syntax.PipeAll {
			output = effects.Anything
		}
		e.stdin, stage = &programs.Input{Text: output, Given: true}, link.Y
	}
	if e.isZsh { // It runs the last stage itself.
		return either(e.statement(stage, states{s}).all()...)
	}
	return e.subshell(s, func() flow { return e.statement(stage, states{s}) })
}
