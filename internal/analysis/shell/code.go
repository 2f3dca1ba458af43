package shell

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

func (e *evaluator) eval(args []effects.Word, s *state) flow {
	var code []string
	for _, arg := range withoutDashes(args[1:]) {
		code = append(code, arg.Text)
		if !arg.Known() {
			e.record.Execute(s.dir, policy.InlineCode, arg.Source, "")
			return either(e.print(s, effects.Anything))
		}
	}
	return e.code(strings.Join(code, " "), s)
}

// code evaluates text that the command itself supplies, in the current shell.
func (e *evaluator) code(text string, s *state) flow {
	if !e.spend(10 + len(text)/4) {
		return flow{}
	}
	return e.script(text, s)
}

func (e *evaluator) sourceFile(args []effects.Word, s *state) flow {
	if files := withoutDashes(args[1:]); len(files) > 0 {
		e.record.Add(policy.Run(policy.Command{Program: "source", Operands: []string{effects.Shorten(effects.Display(files[0].Text), 80)}}), args[0].Source)
		e.record.Touch(s.dir, files[0], effects.Script)
		e.record.Action(s.dir, policy.ProjectCode, files[0].Source)
		for _, arg := range files[1:] {
			e.record.Suspect(s.dir, arg)
		}
	}
	return either(e.print(s, effects.Anything))
}

func (e *evaluator) trap(args []effects.Word, s *state) flow {
	args = withoutDashes(args[1:])
	switch {
	case len(args) > 0 && !args[0].Known():
		e.record.Execute(s.dir, policy.InlineCode, args[0].Source, "")
	case len(args) > 1 && args[0].Text != "-" && args[0].Text != "-p" && args[0].Text != "-l":
		if !slices.Contains(e.traps, args[0].Text) {
			e.traps = append(e.traps, args[0].Text)
		}
		// Only a handler that runs at the very end cannot affect the commands after it.
		goesOn := slices.ContainsFunc(args[1:], func(signal effects.Word) bool { return signal.Text != "EXIT" && signal.Text != "0" })
		if e.runTraps(s) && goesOn {
			e.notModelled(s, args[0].Source, "the handler changes the shell at a time that cannot be known")
		}
	}
	return either(e.print(s, effects.Anything))
}

// runTraps evaluates the handlers in a state in which a signal could arrive, and reports whether they change it.
func (e *evaluator) runTraps(s *state) (changed bool) {
	capturing := e.capturing
	e.capturing = false
	for _, handler := range e.traps {
		e.apart(func() flow {
			ends := e.code(handler, s).all()
			changed = changed || slices.ContainsFunc(ends, func(end *state) bool { return !end.equal(s) })
			return flow{}
		})
	}
	e.capturing = capturing
	return changed
}
