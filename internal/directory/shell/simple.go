package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/internal/policy"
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
	if len(s.variables) > 0 {
		if v, defined := s.find(functionName(args[0].Text)); defined {
			return e.callFunction(v.function, args, s)
		}
	}
	return e.builtin(args, s)
}

func (e *evaluator) defineFunction(c *syntax.FuncDecl, s *state) flow {
	if c.Name == nil || c.Body == nil {
		e.notModelled(s, e.text(c), "")
		return either(s)
	}
	name, f := c.Name.Value, &function{c.Body, e.source}
	if name == "command_not_found_handle" || name == "command_not_found_handler" {
		e.notModelled(s, name, "the shell calls this function by itself")
	}
	// Bash refuses some names, and the command of that name then runs as usual.
	if name != effects.Unescape(name) || isSpecialBuiltin(name) {
		f = nil
	}
	return succeeds(e.set(s, variable{name: functionName(name), value: effects.Anything, function: f}))
}

func (e *evaluator) callFunction(f *function, args []effects.Word, s *state) flow {
	if f == nil {
		e.record.Execute(s.dir, policy.UnknownProgram, args[0].Source, "it may or may not be a function")
		return e.builtin(args, s)
	}
	source, call, loops := e.source, e.call, e.loops
	e.source, e.call, e.loops = f.source, &functionCall{}, nil
	result := e.list([]*syntax.Stmt{f.body}, states{s.withArguments(args[1:])}).or(either(e.call.returns...))
	locals := e.call.locals
	e.source, e.call, e.loops = source, call, loops
	return result.each(func(end *state) *state {
		for _, name := range slices.Sorted(maps.Keys(locals)) {
			end = e.leaveLocal(end, name, locals[name], f)
		}
		return end.change(func(end *state) { end.args, end.argsKnown = s.args, s.argsKnown })
	})
}

// leaveLocal ends a local variable. If it was declared on some paths only, it may have been the global one that changed.
func (e *evaluator) leaveLocal(end *state, name string, before *state, f *function) *state {
	if block, ok := f.body.Cmd.(*syntax.Block); ok {
		for _, statement := range block.Stmts {
			declared, isDeclaration := statement.Cmd.(*syntax.DeclClause)
			if !isDeclaration || statement.Background || len(statement.Redirs) > 0 {
				break
			}
			if declared.Variant.Value == "local" && slices.ContainsFunc(declared.Args, func(a *syntax.Assign) bool { return a.Name != nil && a.Name.Value == name }) {
				return end.restore(name, before)
			}
		}
	}
	return end.with(e.lookup(end, name).blur(e.lookup(before, name)))
}
