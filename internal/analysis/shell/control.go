package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
)

// frame collects the states that leave a shell, function or loop early.
type frame struct {
	exits states
	loops []*loop
	call  *functionCall
	traps []string
}

type loop struct{ breaks, continues states }

type functionCall struct {
	returns states
	// locals maps each local variable to the state just before it was declared.
	locals map[string]*state
}

// list evaluates statements in order. It ends as the last one does.
func (e *evaluator) list(statements []*syntax.Stmt, in states) flow {
	defer e.ascend()
	result := flow{ok: in}
	if !e.descend() {
		return flow{}
	}
	for _, statement := range statements {
		reached := result.all()
		if len(reached) > 0 {
			in = reached
		}
		result = e.branch(reached, in, func(set states) flow { return e.statement(statement, set) })
	}
	return result
}

// branch evaluates code in the states that reach it. Code that none reaches is
// judged all the same, in the states nearby, and leads nowhere.
func (e *evaluator) branch(reached, nearby states, evaluate func(states) flow) flow {
	if len(reached) > 0 {
		return evaluate(reached)
	}
	e.apart(func() flow { return evaluate(nearby) })
	return flow{}
}

func (e *evaluator) statement(statement *syntax.Stmt, in states) flow {
	var result flow
	for _, s := range in {
		if !e.spend(1 + len(s.variables)/8) {
			return flow{}
		}
		result = result.or(e.statementIn(statement, s))
	}
	return result
}

func (e *evaluator) statementIn(statement *syntax.Stmt, s *state) flow {
	run := func() flow { return e.redirected(statement, s) }
	switch {
	case statement.Background || statement.Disown:
		e.apart(run)
		return succeeds(e.print(s, effects.Anything))
	case statement.Negated:
		result := e.test(run)
		return flow{result.failed, result.ok}
	}
	result := run()
	if _, simple := statement.Cmd.(*syntax.CallExpr); simple && s.options&errExit != 0 && !e.testing {
		e.exits, result.failed = e.exits.add(result.failed...), nil
	}
	for _, end := range result.all() {
		if len(e.traps) > 0 && end != s {
			e.runTraps(end)
		}
	}
	return result
}

// test evaluates a condition.
func (e *evaluator) test(evaluate func() flow) flow {
	outer := e.testing
	e.testing = true
	defer func() { e.testing = outer }()
	return evaluate()
}

func (e *evaluator) command(command syntax.Command, s *state) flow {
	switch c := command.(type) {
	case nil:
		return either(s)
	case *syntax.CallExpr:
		return e.simple(c, s)
	case *syntax.BinaryCmd:
		if isPipe(c) {
			return e.pipeline(c, s)
		}
		return e.andOr(c, s)
	case *syntax.Block:
		return e.list(c.Stmts, states{s})
	case *syntax.Subshell:
		return e.subshell(s, func() flow { return e.list(c.Stmts, states{s}) })
	case *syntax.IfClause:
		return e.ifClause(c, states{s})
	case *syntax.CaseClause:
		return e.caseClause(c, s)
	case *syntax.WhileClause:
		return e.whileClause(c, s)
	case *syntax.ForClause:
		return e.forClause(c, s)
	case *syntax.FuncDecl:
		return e.defineFunction(c, s)
	case *syntax.DeclClause:
		return e.declClause(c, s)
	case *syntax.TestClause:
		x := e.expander(s)
		x.condition(c.X)
		return either(x.state)
	case *syntax.ArithmCmd:
		return either(e.arithmetic(s, c.X))
	case *syntax.LetClause:
		return either(e.arithmetic(s, c.Exprs...))
	case *syntax.TimeClause:
		if c.Stmt == nil {
			return succeeds(s)
		}
		return e.list([]*syntax.Stmt{c.Stmt}, states{s})
	case *syntax.CoprocClause:
		e.apart(func() flow { return e.list([]*syntax.Stmt{c.Stmt}, states{s}) })
	}
	e.notModelled(s, e.text(command), "")
	return either(s)
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

// chain unrolls a run of like operators, which the parser nests to the left.
func chain(last *syntax.BinaryCmd) []*syntax.BinaryCmd {
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(inner) != isPipe(last) || left.Negated || len(left.Redirs) > 0 {
			slices.Reverse(links)
			return links
		}
		links = append(links, inner)
	}
}

func (e *evaluator) andOr(c *syntax.BinaryCmd, s *state) flow {
	links := chain(c)
	result := e.test(func() flow { return e.statement(links[0].X, states{s}) })
	for _, link := range links {
		right := func(in states) flow {
			if link == c {
				return e.statement(link.Y, in)
			}
			return e.test(func() flow { return e.statement(link.Y, in) })
		}
		if link.Op == syntax.AndStmt {
			result = flow{failed: result.failed}.or(e.branch(result.ok, states{s}, right))
		} else {
			result = flow{ok: result.ok}.or(e.branch(result.failed, states{s}, right))
		}
	}
	return result
}

func (e *evaluator) ifClause(c *syntax.IfClause, in states) flow {
	var result flow
	nearby := in
	for ; c != nil; c = c.Else {
		condition := flow{ok: in}
		if len(c.Cond) > 0 {
			condition = e.test(func() flow {
				return e.branch(in, nearby, func(in states) flow { return e.list(c.Cond, in) })
			})
		}
		result = result.or(e.branch(condition.ok, nearby, func(in states) flow { return e.list(c.Then, in) }))
		in = condition.failed
	}
	return result.or(flow{ok: in})
}

func (e *evaluator) caseClause(c *syntax.CaseClause, s *state) flow {
	x := e.expander(s)
	x.single(c.Word)
	in := states{x.state}
	result := flow{ok: in}
	for _, item := range c.Items {
		in = in.each(func(s *state) *state {
			x := e.expander(s)
			for _, pattern := range item.Patterns {
				x.pattern(pattern)
			}
			return x.state
		})
		ends := e.list(item.Stmts, in)
		result = result.or(ends).or(flow{ok: in})
		if item.Op != syntax.Break {
			in = in.add(ends.all()...)
		}
	}
	return result
}
