package shell

import (
	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
)

// simple evaluates assignments and the command that they precede.
func (e *evaluator) simple(c *syntax.CallExpr, s *state) flow {
	x := e.expander(s)
	args := x.fields(c.Args)
	before := x.state
	for _, a := range c.Assigns {
		x.assignment(a)
	}
	if len(args) == 0 {
		return either(x.state)
	}
	for _, a := range c.Assigns {
		v, _ := x.state.find(a.Name.Value)
		v.exported = true
		x.state = x.state.with(v)
	}
	result := e.dispatch(args, x.state)
	// Whether an assignment outlasts a function or a special builtin depends on the shell's mode.
	mayLast := isSpecialBuiltin(args[0].Text) || len(c.Assigns) > 0 && hasVariable(s, functionName(args[0].Text))
	for _, a := range c.Assigns {
		result = result.each(func(end *state) *state {
			now, _ := end.find(a.Name.Value)
			if given, _ := x.state.find(a.Name.Value); mayLast || !now.equal(given) {
				return end.with(now.blur(e.lookup(before, a.Name.Value)))
			}
			return end.restore(a.Name.Value, before)
		})
	}
	return result
}

// dispatch runs a function, a builtin or a program.
func (e *evaluator) dispatch(args []effects.Word, s *state) flow {
	if len(s.variables) > 0 { // Most commands have none, and are spared building the name.
		if v, defined := s.find(functionName(args[0].Text)); defined {
			return e.callFunction(v.function, args, s)
		}
	}
	return e.builtin(args, s)
}
