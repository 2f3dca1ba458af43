package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/directory/effects"
)

// option is one entry of Program.Options.
type option struct {
	spellings       string
	role, effect    string
	takes, optional bool
}

// given is an option as it occurs on a command line.
type given struct {
	option
	source string
	value  word
	// index is the position among the arguments of the word that holds the option.
	index int
}

func (o option) is(spelling string) bool {
	for candidate := range strings.SplitSeq(o.spellings, ",") {
		if candidate == spelling {
			return true
		}
	}
	return false
}

func parseOption(entry string) option {
	var o option
	entry, o.effect, _ = strings.Cut(entry, "!")
	o.spellings, o.role, o.takes = strings.Cut(entry, "=")
	o.role, o.optional = strings.CutPrefix(o.role, "?")
	return o
}

// findOption looks a spelling up in a description's text, which is never parsed as a whole.
func findOption(options, spelling string) (option, bool) {
	for from := 0; ; {
		at := strings.Index(options[from:], spelling)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(spelling)
		if (start == 0 || options[start-1] <= ' ' || options[start-1] == ',') && (end == len(options) || strings.IndexByte(" \n\t,=!", options[end]) >= 0) {
			start = strings.LastIndexAny(options[:start], " \n\t") + 1
			entry := options[start:]
			if length := strings.IndexAny(entry, " \n\t"); length >= 0 {
				entry = entry[:length]
			}
			o := parseOption(entry)
			return o, o.is(spelling)
		}
		from = end
	}
	if len(spelling) == 2 {
		for entry := range strings.FieldsSeq(options) {
			if entry[0] == '+' && strings.IndexByte(entry[1:], spelling[1]) >= 0 {
				return option{spellings: spelling}, true
			}
		}
	}
	return option{}, false
}

// abbreviated returns the one long option that starts with prefix.
func abbreviated(options, prefix string) (option, bool) {
	var found []option
	for entry := range strings.FieldsSeq(options) {
		o := parseOption(entry)
		if strings.HasPrefix(o.spellings, prefix) || strings.Contains(o.spellings, ","+prefix) {
			found = append(found, o)
		}
	}
	if len(found) == 0 {
		return option{}, false
	}
	// If several fit, the shortest is the one that the others extend, as with --force.
	return slices.MinFunc(found, func(a, b option) int { return longest(a) - longest(b) }), true
}

func longest(o option) int { return len(o.spellings) - strings.LastIndex(o.spellings, "--") }

func (r *run) find(spelling string) (option, bool) {
	o, ok := findOption(r.program.Options, spelling)
	if !ok && r.inherited != "" {
		return findOption(r.inherited, spelling)
	}
	return o, ok
}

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
			args = r.parseOption(arg, rest)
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

func (r *run) parseOption(arg word, rest []word) []word {
	name, value, attached := strings.Cut(arg.Text, "=")
	isLong := strings.HasPrefix(name, "--")
	switch {
	case r.is(numeric) && effects.IsNumeric(arg.Text):
		return rest
	case !effects.Known(name) && (isLong || r.is(singleDash)):
		r.open(arg)
		return rest
	case r.is(singleDash) && isLong:
		if o, ok := r.find(name[1:]); ok {
			return r.take(o, arg, value, attached, rest)
		}
	}
	if isLong || r.is(singleDash) || len(name) > 2 {
		if o, ok := r.find(name); ok {
			return r.take(o, arg, value, attached, rest)
		}
	}
	if !isLong && !r.is(singleDash) {
		return r.parseBundle(arg, rest)
	}
	if o, ok := r.find("--" + strings.TrimPrefix(name, "--no-")); ok && strings.HasPrefix(name, "--no-") && !attached {
		r.note(given{option: option{spellings: name}, source: arg.Source, index: r.index})
		r.negated = append(r.negated, o.spellings)
		return rest
	}
	// What looks like an abbreviation may be an option that the description lacks, so it counts as both.
	r.unknownOption(name, arg)
	if o, ok := abbreviated(r.program.Options, name); ok && len(name) > 2 && isLong && !r.is(interpreter|singleDash) {
		return r.take(o, arg, value, attached, rest)
	}
	return rest
}

// parseBundle reads short options that share a dash.
func (r *run) parseBundle(arg word, rest []word) []word {
	for i := 1; i < len(arg.Text); i++ {
		if arg.Text[i] == 0 {
			r.open(arg)
			return rest
		}
		spelling := "-" + arg.Text[i:i+1]
		o, ok := r.find(spelling)
		switch {
		case ok && o.takes:
			return r.take(o, arg, arg.Text[i+1:], i+1 < len(arg.Text), rest)
		case ok:
			r.take(o, arg, "", false, nil)
		case r.is(numeric) && effects.IsNumeric(spelling):
		default:
			if r.unknownOption(spelling, arg); i > maxBundle {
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

// has reports whether any of the options was given. Each is named by one of its spellings.
func (r *run) has(spellings ...string) bool {
	_, ok := r.last(spellings...)
	return ok
}

// last returns the last of the options to be given.
func (r *run) last(spellings ...string) (given, bool) {
	for _, g := range slices.Backward(r.latest) {
		if slices.ContainsFunc(spellings, g.is) {
			return g, true
		}
	}
	return given{}, false
}

// surely reports whether an option was given, and not taken back by its --no- form.
func (r *run) surely(spellings ...string) bool {
	g, ok := r.last(spellings...)
	return ok && !slices.Contains(r.negated, g.spellings)
}

// value returns the last value of an option.
func (r *run) value(spelling string) (word, bool) {
	g, ok := r.last(spelling)
	return g.value, ok
}

// values returns every value of an option.
func (r *run) values(spelling string) []word {
	var values []word
	for _, g := range r.options {
		if g.is(spelling) {
			values = append(values, g.value)
		}
	}
	return values
}
