package programs

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// run is an invocation under analysis.
type run struct {
	Invocation
	program *Program
	// inherited holds the options of the program above a subcommand, if they still apply.
	inherited string
	// own holds the options in which this very command differs from its description: see differences.go.
	own string
	// above holds the descriptions that lead to program, and written the subcommand as the call spells it.
	above   []*Program
	written []string
	command policy.Command

	options []given
	// latest holds the last of each distinct option, so that looking one up does not cost more on a long command line.
	latest []given
	// negated holds the spellings of the options that a --no- form took back.
	negated  []string
	operands []word
	// dashes is how many operands come before "--", or -1.
	dashes int
	// index is the position in Args of the word being parsed, and subcommandIndex that of the first subcommand.
	index, subcommandIndex int
	// counted is set once a count has been given as an option, as in head -5.
	counted bool
	// stopped is set once an option with the effect "last" has ended the options.
	stopped bool
	// unknown holds the options that are not described, and unknowable the words that could be any option.
	unknown, unknowable []word
	// strayValues holds what follows the "=" of each option that is not described.
	strayValues []strayValue

	// roles and needs start as the description's, and its function may change them.
	roles string
	needs rawx.Capabilities
	// output is what the program prints.
	output string
	// opened is set once a file operand is read, and streamed if standard input may be read as well.
	opened, streamed bool
	// wraps is set when the program is only a way to run another.
	wraps bool
	// unlike is for [policy.CommandNeed].
	unlike string
	// loses is set for a run that throws away history.
	loses    string
	checkout *policy.Checkout
	// urls are those of the repositories that git reaches.
	urls []string
	// gitStart is the folder from which git looks for its repository, and gitDir the value of its --git-dir.
	gitStart, gitDir string
}

func start(invocation Invocation) *run {
	command := policy.Command{Program: invocation.Name, ByPath: strings.Contains(invocation.Word.Text, "/")}
	r := &run{Invocation: invocation, command: command, output: effects.Anything, program: lookup(invocation.Name), own: differences(invocation.Name)}
	if r.IsBSD {
		r.own = bsdDifferences(r.Name) + " " + r.own
	}
	if r.program == nil && !r.Local {
		r.program = userProgram(r.Described, r.Name)
	}
	return r
}

// Analyse records what a run of a program needs, and returns what it prints.
func Analyse(invocation Invocation) string {
	r := start(invocation)
	// A local file may well be the interpreter that it is named after, as in a virtual environment.
	if r.Local || r.program == nil {
		r.Record.Action(r.Dir, policy.UnknownProgram, r.Word.Source)
		runsCode := r.program != nil && (r.is(interpreter) || r.program.Needs&rawx.Action != 0)
		if r.program == nil || r.command.ByPath && !runsCode {
			r.program, r.own = &undescribed, ""
		}
	}
	r.analyse()
	if !r.is(inert) && (!r.opened || r.streamed) {
		r.Stdin.Spent = true
	}
	if len(r.unknown)+len(r.unknowable) > 0 {
		r.unlike = ""
	}
	// A rule on env is about printing the environment, which it does not do as a wrapper.
	if !r.wraps || r.Name != "env" {
		r.Record.Add(policy.CommandNeed{Command: r.command, Discards: r.Record.TakeDiscards(), Loses: r.loses, Unlike: r.unlike, Checkout: r.checkout, Remotes: r.urls}, r.Word.Source)
	}
	if r.Local || len(r.unknown)+len(r.unknowable) > 0 {
		return effects.Anything
	}
	return r.output
}

var undescribed = Program{Operands: "maybe..."}

func (r *run) is(traits trait) bool { return r.program.traits&traits != 0 }

func (r *run) analyse() {
	if r.is(inert) {
		r.operands = r.Args
		r.describe()
		if r.program.then != nil {
			r.program.then(r)
		}
		return
	}
	if len(r.Args) == 1 && (r.Args[0].Text == "--version" || r.Args[0].Text == "--help") {
		r.command.Options = []string{r.Args[0].Text}
		return
	}
	top := r.program
	if top.first != nil {
		top.first(r)
	}
	for args := r.parse(r.Args); len(args) > 0; args = r.parse(args) {
		args = r.enterSubcommand(args)
	}
	r.describe()
	defer r.Record.Enter(r.command)()
	r.roles, r.needs = r.program.Operands, r.program.Needs
	informs := r.judgeOptions()
	if top.each != nil {
		top.each(r)
	}
	if r.is(filter) {
		r.passThrough()
	}
	// A subcommand may ignore the option, as pip install does -V.
	if informs && len(r.command.Subcommand)+len(r.operands)+len(r.unknown) == 0 {
		r.needs = 0
	} else if r.program.then != nil {
		r.program.then(r)
	}
	r.judgeOperands()
	r.onFolder(r.needs, r.Word)
	if r.needs&rawx.Action != 0 {
		for name := range strings.FieldsSeq(r.program.Loads) {
			r.Record.Runs(r.Dir, effects.Literal(name))
		}
	}
	r.judgeUnknown()
}

// judgeOptions records what the options need, and reports whether one only asks for information.
func (r *run) judgeOptions() (informs bool) {
	for _, g := range r.options {
		if g.role == "dir" {
			r.chdir(g.value)
		}
	}
	for _, g := range r.options {
		isStdout := g.role == "write" && g.value.Text == "-"
		if g.role != "dir" && g.role != "" && !isStdout {
			r.judge(g.role, g.value)
		}
		switch source := effects.Literal(g.source); g.effect {
		case "info":
			informs = true
		case "write":
			r.onFolder(rawx.Write, source)
		case "action":
			r.onFolder(rawx.Action, source)
		case "execute":
			r.onFolder(rawx.Execute, source)
		}
	}
	return informs
}

// chdir moves the program, and so the paths that are judged after this, to another folder.
func (r *run) chdir(dir word) {
	switch {
	case path.IsAbs(dir.Text):
		r.Dir = dir.Text
	case dir.Text != "":
		r.Dir += "/" + dir.Text
	}
	if located, ok := r.Record.Locate("/", effects.Literal(r.Dir)); ok {
		r.Dir = located
	} else {
		r.Dir = effects.Anything
	}
}

// onFolder records capabilities on the working directory.
func (r *run) onFolder(capabilities rawx.Capabilities, cause word) {
	if plain := capabilities & (rawx.Read | rawx.Write); plain != 0 {
		r.touch(cause.With("."), effects.Access{Capabilities: plain})
	}
	if capabilities&rawx.Action != 0 {
		r.Record.Action(r.Dir, policy.ProjectCode, cause.Source)
	}
	if capabilities&rawx.Execute != 0 {
		r.inline(cause)
	}
}

func (r *run) touch(w word, access effects.Access) { r.Record.Touch(r.Dir, w, access) }

// inline records code that the call itself supplies.
func (r *run) inline(code word) { r.Record.Execute(r.Dir, policy.InlineCode, code.Source, "") }

// unknowablePath records files whose names Remit cannot learn.
func (r *run) unknowablePath(w word, note string) {
	r.Record.Execute(r.Dir, policy.UnknownPath, w.Source, note)
}

// judgeUnknown records the options that the description lacks, and the words that could be any option.
func (r *run) judgeUnknown() {
	// What runs the project's code with its arguments has no narrower bound to lose.
	unbounded := (r.program == &undescribed || r.needs&rawx.Action != 0) && !r.is(interpreter)
	for _, w := range r.unknown {
		r.Record.Suspect(r.Dir, w)
		switch {
		case r.is(interpreter):
			r.Record.Execute(r.Dir, policy.UnknownOption, w.Source, "")
		case !unbounded:
			r.Record.Action(r.Dir, policy.UnknownOption, w.Source)
		}
	}
	for _, w := range r.unknowable {
		if !unbounded {
			r.unknowablePath(w, "it could be any option or file")
		}
	}
}

// passThrough has a filter with no files hand on the names that it is given. It may drop some, which does no harm.
func (r *run) passThrough() {
	text := strings.TrimSuffix(r.Stdin.Text, "\n")
	if r.Record.IsListed(text) && len(r.operands) == 0 &&
		!slices.ContainsFunc(r.options, func(g given) bool { return g.effect == "cuts" }) {
		r.output = r.Stdin.Text
	}
}

// listing has the program print the names that a tree reaches.
func (r *run) listing(roots []word, tree policy.Tree) {
	r.output = r.Record.List(effects.Listing{Dir: r.Dir, Roots: roots, Tree: tree}) + "\n"
}
