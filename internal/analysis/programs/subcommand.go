package programs

import (
	"cmp"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// enterSubcommand moves on to the subcommand that the first argument names, and returns the arguments after it.
func (r *run) enterSubcommand(args []word) []word {
	name, at := args[0], len(r.Args)-len(args)
	if r.written == nil {
		r.subcommandIndex = at
	}
	if !name.Known() || r.mayBeValue(at) {
		r.command.Open = true
		r.Record.Execute(r.Dir, policy.UnknownPath, name.Source, "the subcommand cannot be known")
	}
	if r.descend(name.Text) {
		return args[1:]
	}
	return args
}

// mayBeValue reports whether an argument may belong to an option that is not described, with the real subcommand after it.
func (r *run) mayBeValue(at int) bool {
	if len(r.unknown) == 0 || r.unknown[len(r.unknown)-1] != r.Args[at-1] || strings.Contains(r.Args[at-1].Text, "=") {
		return false
	}
	for _, later := range r.Args[at+1:] {
		if !strings.HasPrefix(later.Text, "-") {
			return cmp.Or(named(r.program.Subcommands, later.Text), aliased(r.program.Subcommands, later.Text)) != nil
		}
	}
	return false
}

// descend moves on to a subcommand, and reports whether it has a description under that name. If not, the name is its first operand.
func (r *run) descend(name string) (isNamed bool) {
	parent, c := r.program, &r.command
	if r.is(inherits) {
		r.inherited += " " + parent.Options
	}
	if r.inherited != "" {
		r.inherited = r.own + " " + r.inherited
	}
	r.above, r.written = append(r.above, parent), append(r.written, name)
	defer func() { r.own = differences(r.Name + " " + strings.Join(r.written, " ")) }()

	r.program = named(parent.Subcommands, name)
	for level, above := range r.above {
		if usual := aliased(above.Subcommands, strings.Join(r.written[level:], " ")); usual != nil {
			r.program, name = usual, usual.Names
			r.above, r.written, c.Subcommand = r.above[:level+1], append(r.written[:level], name), c.Subcommand[:level]
			break
		}
	}
	if r.program == nil || name == "*" {
		r.program = cmp.Or(named(parent.Subcommands, "*"), &Program{Operands: "maybe...", Needs: rawx.Action, Loads: parent.Loads})
		return false
	}
	c.Subcommand, c.Synonyms = append(c.Subcommand, name), r.synonyms()
	return true
}

// synonyms returns each way to write the subcommand with one of its words in another form.
func (r *run) synonyms() (synonyms []string) {
	for level, name := range r.written {
		for alias := range strings.SplitSeq(named(r.above[level].Subcommands, name).aliases, ",") {
			if alias != "" {
				synonyms = append(synonyms, strings.Join(slices.Concat(r.written[:level], []string{alias}, r.written[level+1:]), " "))
			}
		}
	}
	return synonyms
}

// aliased returns the program in a list that has an alias, or nil.
func aliased(programs []Program, alias string) *Program {
	for i := range programs {
		for candidate := range strings.SplitSeq(programs[i].aliases, ",") {
			if candidate == alias && alias != "" {
				return &programs[i]
			}
		}
	}
	return nil
}
