package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/directory/effects"
)

// usualName returns the spelling of a subcommand that rules are written with.
func usualName(name string) string {
	switch name {
	case "i":
		return "install"
	case "un":
		return "uninstall"
	case "t", "tst":
		return "test"
	case "pu", "pub", "publ", "publi", "publis":
		return "publish"
	case "run-script":
		return "run"
	case "x":
		return "exec"
	case "co":
		return "checkout"
	case "new":
		return "create"
	case "stage":
		return "add"
	}
	return name
}

// describe fills in the command that rules on commands are matched against.
func (r *run) describe() {
	const maxOperand, maxText = 200, 40
	c := &r.command
	add := func(w word) {
		limit := maxOperand
		if r.is(inert) || strings.ContainsAny(w.Text, " \n") {
			limit = maxText
		}
		c.Operands = append(c.Operands, effects.Display(effects.Shorten(w.Text, limit)))
	}
	for _, g := range r.options {
		for spelling := range strings.SplitSeq(g.spellings, ",") {
			r.implies(spelling)
		}
		if g.value.Text != "" {
			add(g.value)
		}
	}
	for _, operand := range r.operands {
		if r.is(inert) && len(operand.Text) > 1 && len(operand.Text) < maxText && operand.Text[0] == '-' && operand.Known() {
			r.implies(operand.Text)
			continue
		}
		add(operand)
		c.Open = c.Open || operand.Open() && !r.is(inert)
	}
}

// implies adds an option to the command, for one that was given in another form.
func (r *run) implies(spellings ...string) {
	const maxOptions = 200
	for _, spelling := range spellings {
		if len(r.command.Options) == maxOptions {
			r.command.Open = true
		} else if !slices.Contains(r.command.Options, spelling) {
			r.command.Options = append(r.command.Options, spelling)
		}
	}
}
