package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
)

// parse sorts arguments into options and operands. It stops at a subcommand, and returns what is left.
func (r *run) parse(args []word) []word {
	r.dashes = -1
	for len(args) > 0 {
		arg, rest := args[0], args[1:]
		r.index = len(r.Args) - len(args)
		switch {
		case r.dashes < 0 && arg.Text == "--":
			r.dashes, args = len(r.operands), rest
			continue
		case r.dashes < 0 && arg.Open():
			r.open(arg)
		case r.dashes < 0 && len(arg.Text) > 1 && arg.Text[0] == '-':
			args = r.readOption(arg, rest)
			if r.stopped {
				r.operands = append(r.operands, args...)
				return nil
			}
			continue
		}
		if r.program.Subcommands != nil {
			return args
		}
		if r.is(ordered) {
			r.operands = append(r.operands, args...)
			return nil
		}
		r.operands, args = append(r.operands, arg), rest
	}
	return nil
}

// readOption reads a word that starts with a dash, and returns the arguments after its values.
func (r *run) readOption(arg word, rest []word) []word {
	name, value, attached := strings.Cut(arg.Text, "=")
	isLong := strings.HasPrefix(name, "--")
	switch {
	case r.is(numeric) && effects.IsNumeric(arg.Text):
		r.counted = true
		return rest
	case !effects.Known(name) && (isLong || r.is(singleDash)):
		r.open(arg)
		return rest
	case r.is(singleDash) && isLong:
		if o, ok := r.described(name[1:]); ok {
			return r.take(o, arg, value, attached, rest)
		}
	}
	if isLong || r.is(singleDash) || len(name) > 2 {
		if o, ok := r.described(name); ok {
			return r.take(o, arg, value, attached, rest)
		}
	}
	if !isLong && !r.is(singleDash) {
		return r.readBundle(arg, rest)
	}
	if o, ok := r.described("--" + strings.TrimPrefix(name, "--no-")); ok && strings.HasPrefix(name, "--no-") && !attached {
		r.note(given{option: option{spellings: name}, source: arg.Source, index: r.index})
		r.negated = append(r.negated, o.spellings)
		return rest
	}
	// What looks like an abbreviation may be an option that the description lacks, so it counts as both.
	r.unknownOption(name, arg)
	if o, ok := abbreviated(r.own+" "+r.program.Options, name); ok && len(name) > 2 && isLong && !r.is(interpreter|singleDash) {
		return r.take(o, arg, value, attached, rest)
	}
	return rest
}

// readBundle reads short options that share a dash.
func (r *run) readBundle(arg word, rest []word) []word {
	for i := 1; i < len(arg.Text); i++ {
		if arg.Text[i] == 0 {
			r.open(arg)
			return rest
		}
		spelling := "-" + arg.Text[i:i+1]
		o, ok := r.described(spelling)
		switch {
		case ok && o.takes:
			return r.take(o, arg, arg.Text[i+1:], i+1 < len(arg.Text), rest)
		case ok:
			r.take(o, arg, "", false, nil)
		case r.is(numeric) && effects.IsNumeric(spelling):
			r.counted = true
		default:
			r.unknownOption(spelling, arg)
			if i > maxBundle {
				return rest
			}
		}
	}
	return rest
}

// maxBundle is how far into a word options that are not described are still told apart.
const maxBundle = 16

// take records an option with its values, and returns the arguments after them.
func (r *run) take(o option, arg word, text string, attached bool, rest []word) []word {
	if !o.takes || o.optional && !attached {
		o.role = ""
		r.note(given{o, arg.Source, arg.With(text), r.index})
		return rest
	}
	for role := range strings.SplitSeq(o.role, "+") {
		value := arg.With(text)
		if !attached {
			if len(rest) == 0 {
				break
			}
			value, rest = rest[0], rest[1:]
			if value.Splits && (r.Record.IsListed(value.Text) || !effects.IsNumeric(value.Text)) {
				r.open(value)
			}
		}
		o.role, attached = role, false
		r.note(given{o, arg.Source, value, r.index})
	}
	r.stopped = o.effect == "last"
	return rest
}

func (r *run) note(g given) {
	r.options = append(r.options, g)
	r.latest = append(slices.DeleteFunc(r.latest, func(earlier given) bool { return earlier.spellings == g.spellings }), g)
}

// described returns the option that the program, or one above it, has under a spelling.
func (r *run) described(spelling string) (option, bool) {
	for _, options := range [...]string{r.own, r.program.Options, r.inherited} {
		if o, ok := findOption(options, spelling); ok {
			return o, true
		}
	}
	return option{}, false
}

// open notes a word that could be any option.
func (r *run) open(w word) {
	r.command.Open = true
	r.unknowable = append(r.unknowable, w)
}

func (r *run) unknownOption(spelling string, arg word) {
	r.implies(effects.Display(effects.Shorten(spelling, 60)))
	if len(r.unknown) == 0 || r.unknown[len(r.unknown)-1] != arg {
		r.unknown = append(r.unknown, arg)
		if _, value, _ := strings.Cut(arg.Text, "="); value != "" {
			r.strayValues = append(r.strayValues, strayValue{arg.With(value), len(r.operands)})
		}
	}
}
