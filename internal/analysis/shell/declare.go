package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

// declaration is a run of export, declare, local, readonly or typeset.
type declaration struct {
	*expander
	builtin string
	// flags holds each character of the options once, - and + included.
	flags string
	// named is set once the options have ended.
	named bool
}

func (e *evaluator) declClause(c *syntax.DeclClause, s *state) flow {
	d := declaration{expander: e.expander(s), builtin: c.Variant.Value}
	if hasVariable(s, functionName(d.builtin)) {
		e.notModelled(s, e.text(c), "a function has the name of a builtin")
	}
	// All the words are expanded before any is assigned.
	var words []effects.Word
	var arrays []*syntax.Assign
	x := e.expander(s)
	for _, a := range c.Args {
		switch {
		case a.Name == nil:
			words = append(words, x.fields([]*syntax.Word{a.Value})...)
		case a.Array != nil || a.Index != nil:
			words, arrays = append(words, effects.Literal(a.Name.Value)), append(arrays, a)
		case a.Naked:
			words = append(words, effects.Literal(a.Name.Value))
		default:
			operator, value := "=", x.single(a.Value).Text
			if a.Append {
				operator = "+="
			}
			if a.Value != nil && len(x.braces(a.Value)) > 1 {
				value = effects.Anything
			}
			words = append(words, effects.Word{Text: a.Name.Value + operator + value, Source: e.text(a)})
		}
	}
	d.state = x.state
	d.declare(words)
	for _, a := range arrays {
		d.assignment(a)
	}
	return either(d.state)
}

func (d *declaration) declare(words []effects.Word) {
	for _, word := range words {
		if !d.named && word.Known() && word.Text != "" && strings.ContainsAny(word.Text[:1], "-+") {
			for _, flag := range word.Text {
				if !strings.ContainsRune(d.flags, flag) {
					d.flags += string(flag)
				}
			}
			continue
		}
		d.named = true
		d.declareOne(word)
	}
	if d.isZsh && strings.Trim(d.flags, "-+agiprx") != "" {
		d.notModelled(d.state, d.builtin, "zsh's own meaning of its options is not followed")
	}
	if !d.named || d.has("p") {
		d.state = d.printsEnvironment(d.state, d.builtin, d.flags)
	}
}

// has reports whether any of the flags was given.
func (d *declaration) has(flags string) bool { return strings.ContainsAny(d.flags, flags) }

// declareOne evaluates NAME, NAME=VALUE or NAME+=VALUE.
func (d *declaration) declareOne(word effects.Word) {
	if d.has("fF") {
		if !d.canBeLocal() || d.has("xr") {
			d.notModelled(d.state, word.Source, "exported functions are not followed")
		}
		return
	}
	target, value, assigns := strings.Cut(word.Text, "=")
	target, appends := strings.CutSuffix(target, "+")
	name, ok := d.checkName(d.state, word.With(target))
	if d.has("n") && d.builtin != "export" {
		d.guard(d.state, value, effects.Anything, word.Source)
		d.notModelled(d.state, word.Source, "name references are not followed")
	}
	if !ok || d.has("p") && !assigns {
		return
	}
	old := d.lookup(d.state, name)
	if (old.array || d.has("aA")) && assigns && (strings.HasPrefix(value, "(") || !effects.Known(value)) {
		d.notModelled(d.state, word.Source, "the text is expanded again as an array")
	}
	// A new local variable hides the old one from programs, as does taking its export away.
	if d.makeLocal(name) && !assigns {
		d.guard(d.state, name, "", word.Source)
		old.value = effects.Anything
	}
	if d.unexports() && !assigns {
		d.guard(d.state, name, "", word.Source)
	}
	if appends {
		value = appended(old.value, value)
	}
	d.state = d.set(d.state, d.typed(old))
	if assigns {
		d.state = d.assignNamed(d.state, word.With(target), value)
	}
	v, _ := d.state.find(name)
	v.exported = (v.exported || d.builtin == "export" || d.has("x")) && !d.unexports()
	v.altered = v.altered || d.builtin == "readonly" || d.has("r")
	d.state = d.state.with(v)
}

func (d *declaration) canBeLocal() bool { return d.builtin != "export" && d.builtin != "readonly" }

// unexports errs towards yes: it holds for export -n, and for any attribute that is taken away.
func (d *declaration) unexports() bool { return d.has("n+") }

// makeLocal notes a variable as local to the running function, and reports whether that is new.
func (d *declaration) makeLocal(name string) bool {
	if d.call == nil || !d.canBeLocal() || d.has("g") || d.call.locals[name] != nil {
		return false
	}
	if d.call.locals == nil {
		d.call.locals = map[string]*state{}
	}
	d.call.locals[name] = d.state
	return true
}

// typed gives a variable the attributes that bear on the value about to be assigned.
func (d *declaration) typed(v variable) variable {
	v.integer = v.integer || d.has("i")
	v.array = v.array || d.has("aA")
	// Outside a function, local fails and assigns nothing.
	v.altered = v.altered || d.has("lucnApgI") && d.builtin != "export" || d.builtin == "local" && d.call == nil
	return v
}

// printsEnvironment records a builtin that shows every variable, so that a rule on commands can name it.
func (e *evaluator) printsEnvironment(s *state, builtin, flags string) *state {
	command := policy.Command{Program: builtin}
	for _, flag := range strings.ReplaceAll(flags, "-", "") {
		command.Options = append(command.Options, "-"+string(flag))
	}
	e.record.Add(policy.Run(command), builtin)
	return e.print(s, effects.Anything)
}

func (e *evaluator) unset(args []effects.Word, s *state) flow {
	var functions, variables bool
	for _, word := range args[1:] {
		if strings.HasPrefix(word.Text, "-") && word.Known() {
			functions = functions || strings.Contains(word.Text, "f")
			variables = variables || strings.Contains(word.Text, "v")
			continue
		}
		if function := functionName(word.Text); hasVariable(s, function) && !variables {
			s = s.without(function)
			if !functions {
				// Without -f the function goes only if there is no such variable.
				s = s.with(variable{name: function, value: effects.Anything})
			}
		}
		name, ok := e.checkName(s, word)
		if functions {
			continue
		}
		e.guard(s, effects.Display(name), "", word.Source)
		if !ok {
			continue
		}
		// A value may be left: that of a readonly variable, of an array's other
		// elements, of the variable that a local one hid, or under another option than -v.
		old, v := e.lookup(s, name), variable{name: name}
		if old.altered || name != word.Text || e.call != nil || strings.HasPrefix(args[1].Text, "-") && len(args) > 2 && !variables {
			v.value, v.altered, v.integer, v.array = effects.Anything, old.altered, old.integer, old.array
		} else {
			v.unset = true
		}
		s = e.set(s, v)
	}
	return either(s)
}
