package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

func (e *evaluator) defineFunction(c *syntax.FuncDecl, s *state) flow {
	if c.Name == nil || c.Body == nil {
		e.notModelled(s, e.text(c), "")
		return either(s)
	}
	name, f := c.Name.Value, &function{c.Body, e.source}
	if name == "command_not_found_handle" || name == "command_not_found_handler" || e.isZsh && isZshHook(name) {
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
			isName := func(a *syntax.Assign) bool { return a.Name != nil && a.Name.Value == name }
			if declared.Variant.Value == "local" && slices.ContainsFunc(declared.Args, isName) {
				return end.restore(name, before)
			}
		}
	}
	return end.with(e.lookup(end, name).blur(e.lookup(before, name)))
}
