package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
)

// round evaluates a loop's body once, and returns the states that go round again and those that break out.
func (e *evaluator) round(body []*syntax.Stmt, in, nearby states) (again, out states) {
	current := &loop{}
	ends := e.branch(in, nearby, func(in states) flow {
		e.loops = append(e.loops, current)
		defer func() { e.loops = e.loops[:len(e.loops)-1] }()
		return e.list(body, in)
	})
	if len(in) == 0 {
		return nil, nil
	}
	return ends.all().add(current.continues...), current.breaks
}

// repeat evaluates a loop that runs any number of times, until another round
// would add nothing. What keeps changing from round to round becomes unknown.
func (e *evaluator) repeat(s *state, body []*syntax.Stmt, condition func(states) flow) flow {
	const exactRounds = 2
	var out states
	seen := states{s}
	for round, in := 0, seen; len(in) > 0 && e.spend(1); round++ {
		spent := e.stdin.Spent
		tested := condition(in)
		again, breaks := e.round(body, tested.ok, in)
		out = out.add(tested.failed...).add(breaks...)
		if e.stdin.Spent != spent {
			// The next round reads other input, even in a state that was seen.
			seen = nil
		}
		if round >= exactRounds && len(again) > 0 {
			again = states{in.add(again...).blur()}
		}
		in = slices.DeleteFunc(slices.Clone(again), func(s *state) bool { return slices.ContainsFunc(seen, s.equal) })
		seen = append(slices.Clip(seen), in...)
	}
	return either(out...)
}

func (e *evaluator) whileClause(c *syntax.WhileClause, s *state) flow {
	return e.repeat(s, c.Do, func(in states) flow {
		// A break in the condition leaves this loop too.
		current := &loop{}
		e.loops = append(e.loops, current)
		tested := e.test(func() flow { return e.list(c.Cond, in) })
		e.loops = e.loops[:len(e.loops)-1]
		if c.Until {
			tested = flow{tested.failed, tested.ok}
		}
		return tested.or(flow{current.continues, current.breaks})
	})
}

// forClause unrolls a loop over words. A word that may be several gets any number of rounds.
func (e *evaluator) forClause(c *syntax.ForClause, s *state) flow {
	iteration, overWords := c.Loop.(*syntax.WordIter)
	if header, ok := c.Loop.(*syntax.CStyleLoop); ok {
		return e.repeat(e.arithmetic(s, header.Init), c.Do, func(in states) flow {
			return either(in.each(func(s *state) *state { return e.arithmetic(s, header.Cond, header.Post) })...)
		})
	}
	if !overWords {
		e.notModelled(s, e.text(c), "")
		return either(s)
	}
	x := e.expander(s)
	items := x.fields(iteration.Items)
	if !iteration.InPos.IsValid() {
		items = s.arguments()
	}
	if c.Select {
		x.state = e.assign(x.state, "REPLY", effects.Anything, "select")
		items = []effects.Word{{Text: effects.Anything, Splits: true}}
	}
	var out states
	in, name := states{x.state}, iteration.Name.Value
	for _, item := range items {
		bind := func(in states) states {
			return in.each(func(s *state) *state { return e.assign(s, name, item.Text, name) })
		}
		if len(in) > 0 && item.Splits {
			in = e.repeat(in.blur(), c.Do, func(in states) flow { return flow{bind(in), in} }).ok
			out = out.add(in...)
			continue
		}
		var breaks states
		in, breaks = e.round(c.Do, bind(in), bind(states{x.state}))
		out = out.add(breaks...)
	}
	if len(items) == 0 {
		e.round(c.Do, nil, states{e.assign(x.state, name, "", name)})
	}
	return either(out.add(in...)...)
}

// leaveLoop is break and continue.
func (e *evaluator) leaveLoop(args []effects.Word, s *state) flow {
	if len(e.loops) == 0 {
		// Either it does nothing, or it ends the subshell of a loop outside.
		e.exits = e.exits.add(s)
		return either(s)
	}
	loops := e.loops
	if len(args) == 1 {
		loops = loops[len(loops)-1:]
	}
	for _, l := range loops {
		if args[0].Text == "continue" {
			l.continues = l.continues.add(s)
		}
		if args[0].Text == "break" || len(args) > 1 {
			l.breaks = l.breaks.add(s)
		}
	}
	return flow{}
}
