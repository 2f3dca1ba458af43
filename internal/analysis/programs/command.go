package programs

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
)

// strayValue is the value of an option that is not described. To a rule it is the operand that it would be without its "=".
type strayValue struct {
	word
	// after is how many operands come before it.
	after int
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
	strays := r.strayValues
	for i, operand := range r.operands {
		for ; len(strays) > 0 && strays[0].after <= i; strays = strays[1:] {
			add(strays[0].word)
		}
		if r.is(inert) && len(operand.Text) > 1 && len(operand.Text) < maxText && operand.Text[0] == '-' && operand.Known() {
			r.implies(operand.Text)
			continue
		}
		add(operand)
		c.Open = c.Open || operand.Open() && !r.is(inert)
	}
	for _, stray := range strays {
		add(stray.word)
	}
}

// AttachValues returns the words of a rule with "=" between each option that is known to take a value and that value.
func AttachValues(words []string) []string {
	r := start(Invocation{Name: path.Base(words[0])})
	attached := slices.Clone(words)
	for i := 1; r.program != nil && i < len(attached)-1 && attached[i] != "--" && effects.Known(attached[i]); i++ {
		if !strings.HasPrefix(attached[i], "-") {
			if r.program.Subcommands != nil {
				r.descend(attached[i])
			}
		} else if o, ok := r.described(attached[i]); ok && o.arity() == Required && !strings.HasPrefix(attached[i+1], "-") {
			attached = slices.Replace(attached, i, i+2, attached[i]+"="+attached[i+1])
		}
	}
	return attached
}

// Meaning is what Remit takes a program and its subcommand for.
type Meaning struct{ r *run }

// MeaningOf takes a program's name, and then the words of a subcommand if it has one.
func MeaningOf(words ...string) (Meaning, bool) {
	r := start(Invocation{Name: words[0]})
	for _, word := range words[1:] {
		if r.program != nil && r.program.Subcommands != nil {
			r.descend(word)
		}
	}
	return Meaning{r}, r.program != nil
}

// Arity returns whether an option takes a value, if it is described.
func (m Meaning) Arity(spelling string) (Arity, bool) {
	o, isDescribed := m.r.described(spelling)
	return o.arity(), isDescribed
}

// Spellings returns those that are taken for the same option.
func (m Meaning) Spellings(spelling string) []string {
	o, _ := m.r.described(spelling)
	return strings.Split(o.spellings, ",")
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
