package shell

import (
	"fmt"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/programs"
)

// process is the [programs.Shell] through which a program's description starts other programs and shells.
type process struct {
	e *evaluator
	s *state
}

func (p process) Getenv(name string) string {
	if v, set := p.s.find(name); set {
		if !v.exported && v.value != "" && p.e.env.Getenv(name) == "" {
			// The program has it only if the user's profile exports it.
			return effects.Anything
		}
		return v.value
	}
	return p.e.env.Getenv(name)
}

// environment returns the state that a child starts in.
func (p process) environment(child programs.Child) *state {
	s := &state{dir: child.Dir}
	for _, v := range p.s.variables {
		if v.exported && !v.array {
			s.variables = append(s.variables, variable{name: v.name, value: v.value, attributes: attributes{exported: true, unset: v.unset}})
		} else if !strings.Contains(v.name, "()") && v.name != "IFS" {
			s.variables = append(s.variables, variable{name: v.name, value: effects.Anything})
		}
	}
	s = s.without("IFS")
	if child.Clears.Source != "" {
		p.e.clearsEnvironment(child.Clears.Source)
	}
	for _, word := range child.Unset {
		name, _ := p.e.checkName(s, word)
		p.e.guard(s, effects.Display(name), "", word.Source)
		s = s.with(variable{name: name, attributes: attributes{unset: true}})
	}
	for _, word := range child.Set {
		name, value, _ := strings.Cut(word.Text, "=")
		p.e.checkName(s, word.With(name))
		p.e.guard(s, effects.Display(name), value, word.Source)
		if name != "IFS" {
			s = p.e.set(s, variable{name: name, value: value, attributes: attributes{exported: true}})
		}
	}
	return s
}

func (p process) start(child programs.Child, run func(*state) string) string {
	stdin := p.e.stdin
	p.e.stdin = child.Stdin
	defer func() { p.e.stdin = stdin }()
	return run(p.environment(child))
}

func (p process) Exec(child programs.Child) string {
	defer func() { p.e.wrappers-- }()
	if p.e.wrappers++; p.e.wrappers > maxWrappers {
		p.e.record.Refuse(fmt.Errorf("more than %d programs of the command start one another", maxWrappers), p.e.source)
		return effects.Anything
	}
	return p.start(child, func(s *state) string {
		if len(child.Args) == 0 {
			return effects.Anything
		}
		return p.e.program(child.Args, s, false)
	})
}

func (p process) Within(tool programs.Invocation) {
	defer p.e.ascend()
	if p.e.descend() {
		programs.Analyse(tool)
	}
}

func (p process) Script(code string, child programs.Child) string {
	call, testing, isZsh := p.e.call, p.e.testing, p.e.isZsh
	p.e.call, p.e.testing, p.e.isZsh = nil, false, child.IsZsh
	defer func() { p.e.call, p.e.testing, p.e.isZsh = call, testing, isZsh }()
	return p.start(child, func(s *state) string {
		if len(child.Args) > 0 && !child.Args[0].Splits {
			s = s.with(variable{name: "0", value: child.Args[0].Text}).withArguments(child.Args[1:])
		} else {
			s.argsKnown = len(child.Args) == 0
		}
		for _, name := range child.Options {
			s = p.e.switchOption(s, name, true)
		}
		return p.e.capture(s, func(s *state) flow { return p.e.code(code, s) })
	})
}
