package programs

import (
	"slices"
	"strings"
)

// option is one entry of Program.Options.
type option struct {
	// spellings are separated by commas.
	spellings    string
	role, effect string
	// takes is set if it has a value, and optional if that may be left out.
	takes, optional bool
}

// Arity says whether an option takes a value.
type Arity string

// The arities. An optional value must be attached to its option.
const (
	Flag     Arity = "no value"
	Optional Arity = "an optional value"
	Required Arity = "a value"
)

func (o option) arity() Arity {
	switch {
	case !o.takes:
		return Flag
	case o.optional:
		return Optional
	default:
		return Required
	}
}

// given is an option as it occurs on a command line.
type given struct {
	option
	source string
	value  word
	// index is the position among the arguments of the word that holds the option.
	index int
}

// is reports whether this is one of the option's spellings.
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

// abbreviated returns the long option that starts with prefix.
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
	return slices.MinFunc(found, func(a, b option) int { return a.longFormLength() - b.longFormLength() }), true
}

func (o option) longFormLength() int { return len(o.spellings) - strings.LastIndex(o.spellings, "--") }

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
