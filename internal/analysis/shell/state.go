package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
)

// maxStates is how many states are followed apart before they are blurred into one.
const maxStates = 16

// state is one way that the shell could be. It is never changed once shared.
type state struct {
	// dir is the working directory as the shell spells it, or a hole.
	dir string
	// variables holds those that the command has set, and its functions.
	variables []variable
	// args are the positional parameters, if argsKnown.
	args      []string
	argsKnown bool
	options   options
	// output is what has been printed so far, while that is captured.
	output string
}

// options are the shell options that bear on what a command touches.
type options uint8

const (
	errExit options = 1 << iota
	noGlob
	dotGlob
	nullGlob
	noCaseGlob
	allExport
	// rewired is set once exec has redirected the shell's own streams.
	rewired
)

type variable struct {
	name, value string
	// items holds the elements of an array whose length is known.
	items    []string
	function *function
	attributes
}

type attributes struct {
	unset, exported, array, integer bool
	// altered is set when an assignment may not store what it says, as after readonly or declare -u.
	altered bool
}

type function struct {
	body   *syntax.Stmt
	source string
}

// functionName is the name under which a function is kept among the variables.
func functionName(name string) string { return name + "()" }

func (v variable) equal(other variable) bool {
	return v.name == other.name && v.value == other.value && v.attributes == other.attributes &&
		v.function.equal(other.function) && sameTexts(v.items, other.items)
}

// sameTexts is slices.Equal that need not walk a list which two states share, as most do.
func sameTexts(a, b []string) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

func (f *function) equal(other *function) bool {
	return f == other || f != nil && other != nil && f.body == other.body
}

func (s *state) find(name string) (variable, bool) {
	for i := range s.variables {
		if s.variables[i].name == name {
			return s.variables[i], true
		}
	}
	return variable{name: name}, false
}

// change returns an edited copy. The copy shares its slices with s, so edit may replace them but not write to them.
func (s *state) change(edit func(*state)) *state {
	changed := *s
	edit(&changed)
	return &changed
}

func (s *state) with(v variable) *state {
	changed := s.without(v.name)
	changed.variables = append(changed.variables, v)
	return changed
}

func (s *state) without(name string) *state {
	return s.change(func(s *state) {
		kept := append(make([]variable, 0, len(s.variables)+1), s.variables...)
		s.variables = slices.DeleteFunc(kept, func(v variable) bool { return v.name == name })
	})
}

// restore puts a variable back as it is in an earlier state.
func (s *state) restore(name string, earlier *state) *state {
	if v, ok := earlier.find(name); ok {
		return s.with(v)
	}
	return s.without(name)
}

func (s *state) equal(other *state) bool {
	if s == other {
		return true
	}
	if s.dir != other.dir || s.options != other.options || s.output != other.output || s.argsKnown != other.argsKnown ||
		len(s.variables) != len(other.variables) || !sameTexts(s.args, other.args) {
		return false
	}
	for i, v := range s.variables {
		twin := other.variables[i]
		if twin.name != v.name {
			twin, _ = other.find(v.name)
		}
		if !v.equal(twin) {
			return false
		}
	}
	return true
}

// blur returns a state that covers both: what they disagree on is unknown.
func (s *state) blur(other *state) *state {
	const widening = dotGlob | noCaseGlob | allExport | rewired
	both := state{
		dir: blurText(s.dir, other.dir), output: blurText(s.output, other.output),
		options: s.options&other.options | (s.options|other.options)&widening,
	}
	both.argsKnown = s.argsKnown && other.argsKnown && sameTexts(s.args, other.args)
	if both.argsKnown {
		both.args = s.args
	}
	for _, v := range s.variables {
		twin, _ := other.find(v.name)
		both.variables = append(both.variables, v.blur(twin))
	}
	for _, v := range other.variables {
		if twin, shared := s.find(v.name); !shared {
			both.variables = append(both.variables, v.blur(twin))
		}
	}
	return &both
}

func (v variable) blur(other variable) variable {
	if v.equal(other) {
		return v
	}
	value := effects.Anything
	if effects.IsNumeric(v.value) && effects.IsNumeric(other.value) {
		value = effects.Number
	}
	return variable{name: v.name, value: value, attributes: attributes{
		exported: v.exported || other.exported, array: v.array || other.array,
		integer: v.integer || other.integer, altered: v.altered || other.altered,
	}}
}

func blurText(a, b string) string {
	if a == b {
		return a
	}
	return effects.Anything
}

// states is a set of states. The empty set is a point that cannot be reached.
type states []*state

// add returns the union, blurred if it has grown too large. It leaves set as it is.
func (set states) add(more ...*state) states {
	for _, s := range more {
		if slices.ContainsFunc(set, s.equal) {
			continue
		}
		set = append(slices.Clip(set), s)
		if len(set) > maxStates {
			set = states{set.blur()}
		}
	}
	return set
}

func (set states) blur() *state {
	all := set[0]
	for _, s := range set[1:] {
		all = all.blur(s)
	}
	return all
}

func (set states) each(change func(*state) *state) states {
	var changed states
	for _, s := range set {
		changed = changed.add(change(s))
	}
	return changed
}

// flow is the states that a command can end in, by its exit status.
type flow struct{ ok, failed states }

func succeeds(s *state) flow { return flow{ok: states{s}} }

// either is the flow of a command that may succeed or fail.
func either(set ...*state) flow { return flow{set, set} }

func (f flow) all() states { return f.ok.add(f.failed...) }

func (f flow) or(other flow) flow {
	if len(f.ok)+len(f.failed) == 0 {
		return other
	}
	return flow{f.ok.add(other.ok...), f.failed.add(other.failed...)}
}

func (f flow) each(change func(*state) *state) flow {
	return flow{f.ok.each(change), f.failed.each(change)}
}

// arguments returns "$@".
func (s *state) arguments() []effects.Word {
	if !s.argsKnown {
		return []effects.Word{{Text: effects.Anything, Source: `"$@"`, Splits: true}}
	}
	words := make([]effects.Word, len(s.args))
	for i, arg := range s.args {
		words[i] = effects.Word{Text: arg, Source: `"$@"`}
	}
	return words
}

// withArguments returns the state with other positional parameters.
func (s *state) withArguments(args []effects.Word) *state {
	var texts []string
	for _, arg := range args {
		if arg.Splits && (arg.Open() || len(args) > 1) {
			return s.withUnknownArguments()
		}
		texts = append(texts, arg.Text)
		if arg.Splits {
			texts = append(texts, arg.Text) // It stands for the later ones too.
		}
	}
	return s.change(func(s *state) { s.args, s.argsKnown = texts, true })
}

func (s *state) withUnknownArguments() *state {
	return s.change(func(s *state) { s.args, s.argsKnown = nil, false })
}
