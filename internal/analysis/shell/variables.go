package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/programs"
	"example.com/remit/internal/policy"
)

// lookup returns a variable. Of those that the shell inherits only a few are
// taken from Remit's own environment, since the user's profile may set any other.
func (e *evaluator) lookup(s *state, name string) variable {
	if v, set := s.find(name); set && !isDynamic(name) {
		return v
	}
	v := variable{name: name, value: effects.Anything}
	switch name {
	case "HOME", "PATH", "TMPDIR", "USER", "LOGNAME":
		if value := e.env.Getenv(name); value != "" || name == "TMPDIR" {
			v.value, v.unset, v.exported = value, value == "", true
		}
	case "PWD":
		v.value = s.dir
	case "IFS":
		v.value = " \t\n"
	case "?", "$", "!", "#", "RANDOM", "SRANDOM", "SECONDS", "EPOCHSECONDS", "LINENO", "PPID", "BASHPID", "UID", "EUID":
		v.value = effects.Number
	default:
		if position, err := strconv.Atoi(name); err == nil && position > 0 && s.argsKnown {
			v.value, v.unset = e.argument(s, position)
		}
	}
	return v
}

// argument returns a positional parameter, counting from 1.
func (e *evaluator) argument(s *state, position int) (value string, unset bool) {
	if position <= len(s.args) {
		return s.args[position-1], false
	}
	return "", true
}

// isDynamic reports whether Bash itself gives the variable its value, whatever was assigned.
func isDynamic(name string) bool {
	switch name {
	case "_", "PWD", "FUNCNAME", "DIRSTACK", "PIPESTATUS", "GROUPS", "HISTCMD", "SHELLOPTS":
		return true
	}
	return strings.HasPrefix(name, "BASH") && name != "BASHPID"
}

// guard records what setting or unsetting a variable needs.
func (e *evaluator) guard(s *state, name, value, source string) {
	if strings.HasPrefix(name, "REMIT_") || strings.HasPrefix(name, "RAVI_") {
		e.record.Add(policy.Refusal{Kind: policy.Spoofing, Note: "an agent may not set or unset " + name}, source)
		return
	}
	if e.isZsh && isZshSpecial(name) {
		e.notModelled(s, source, "zsh acts on the variable "+name)
	}
	programs.SetVariable(e.record, s.dir, name, effects.Word{Text: value, Source: source})
}

// assign returns the state after name=value.
func (e *evaluator) assign(s *state, name, value, source string) *state {
	e.guard(s, name, value, source)
	v := e.lookup(s, name)
	// Bash evaluates what is assigned to an integer, and its own counters are such.
	if v.integer || v.value == effects.Number && !hasVariable(s, name) || name == "OPTIND" {
		e.checkOperand(s, effects.Word{Text: value, Source: source})
		value = effects.Number
	}
	if v.altered {
		value = effects.Anything
	}
	v.value, v.items, v.unset = value, nil, false
	v.exported = v.exported || s.options&allExport != 0
	return e.set(s, v)
}

func hasVariable(s *state, name string) bool {
	_, set := s.find(name)
	return set
}

func (e *evaluator) set(s *state, v variable) *state {
	if len(s.variables) > maxVariables {
		e.record.Refuse(fmt.Errorf("the command sets more than %d variables", maxVariables), v.name)
	}
	return s.with(v)
}

// checkName returns the variable that a builtin's argument names. A name that
// is unknown could be any variable, and a subscript can run code.
func (e *evaluator) checkName(s *state, word effects.Word) (string, bool) {
	name, subscript, indexed := strings.Cut(word.Text, "[")
	if indexed {
		e.checkOperand(s, word.With(strings.TrimSuffix(subscript, "]")))
	}
	if !effects.Known(name) {
		e.notModelled(s, word.Source, "the variable's name cannot be known")
	}
	return name, syntax.ValidName(name)
}

// assignNamed is assign for a name that is a builtin's argument.
func (e *evaluator) assignNamed(s *state, word effects.Word, value string) *state {
	name, ok := e.checkName(s, word)
	if !ok {
		e.guard(s, effects.Display(name), value, word.Source)
		return s
	}
	if name != word.Text {
		value = effects.Anything
	}
	return e.assign(s, name, value, word.Source)
}

// assignment evaluates name=value, name+=value, name[i]=value and name=(values).
func (x *expander) assignment(a *syntax.Assign) {
	name, source := a.Name.Value, x.text(a)
	if a.Array != nil {
		x.array(a)
		return
	}
	value := x.single(a.Value).Text
	if a.Append {
		value = appended(x.lookup(x.state, name).value, value)
	}
	if a.Index != nil {
		x.calculate(a.Index)
		value = effects.Anything
	}
	x.state = x.assign(x.state, name, value, source)
}

// maxAppended bounds the values that += is followed for, since each use copies the whole value.
const maxAppended = 4096

func appended(value, more string) string {
	if len(value)+len(more) > maxAppended {
		return effects.Anything
	}
	return value + more
}

func (x *expander) array(a *syntax.Assign) {
	old := x.lookup(x.state, a.Name.Value)
	items, known := []string{}, !old.altered && !old.integer
	if a.Append {
		items, known = slices.Clone(old.items), known && old.items != nil
	}
	for _, element := range a.Array.Elems {
		if element.Index != nil {
			x.calculate(element.Index)
			known = false
		}
		if element.Value == nil {
			continue
		}
		for _, word := range x.fields([]*syntax.Word{element.Value}) {
			items, known = append(items, word.Text), known && !word.Open()
		}
	}
	x.spend(len(items) / 8)
	x.state = x.assign(x.state, a.Name.Value, effects.Anything, x.text(a))
	v, _ := x.state.find(a.Name.Value)
	v.array = true
	if known {
		v.items, v.value, v.unset = items, "", len(items) == 0
		if !v.unset {
			v.value = items[0]
		}
	}
	x.state = x.state.with(v)
}
