package programs

import (
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
)

func xargs(r *run) {
	r.roles = handled
	command := r.operands
	if len(command) == 0 {
		command = []word{r.Word.With("echo")}
	}
	placeholder, replaces := r.last("-I", "-i")
	if placeholder.value.Text == "" {
		placeholder.value.Text = "{}"
	}
	items := r.xargsItems(replaces)
	// listings counts the runs that print names, since one listing cannot stand for two.
	listings := 0
	start := func(args []word) {
		r.exec(Child{Args: args, Stdin: &Input{Text: effects.Anything, File: effects.Literal(os.DevNull)}})
		if r.Record.IsListed(strings.TrimSuffix(r.output, "\n")) {
			listings++
		} else {
			r.output = effects.Anything
		}
	}
	switch {
	case !placeholder.value.Known():
		r.open(placeholder.value)
	case replaces:
		for _, item := range items {
			args := slices.Clone(command)
			for i := range args {
				args[i].Text = strings.ReplaceAll(args[i].Text, placeholder.value.Text, item.Text)
			}
			start(args)
		}
		// A later -n or -L takes -I back.
		if g, _ := r.last("-I", "-i", "-n", "-L", "-l"); len(items) > 0 && (g.is("-I") || g.is("-i") || g.value.Text == "1" && g.is("-n")) {
			break
		}
		fallthrough
	default:
		// With no input the command runs all the same, and a search then covers the working directory.
		if len(items) > 0 && !items[0].Known() && !r.has("-r") {
			start(command)
		}
		if r.has("-n", "-L", "-l", "-s") && len(items) > 1 && items[0].Known() {
			// Any item may come first in a batch.
			for i := 1; i < len(items) && !r.Record.Refused(); i++ {
				start(slices.Concat(command, items[i:min(i+2, len(items))]))
			}
		}
		start(slices.Concat(command, items))
	}
	r.streamed = true
	if listings != 1 {
		r.output = effects.Anything
	}
}

// xargsItems returns the words that xargs makes of its input.
func (r *run) xargsItems(byLine bool) []word {
	source := r.Word.Source + " input"
	text := strings.TrimSuffix(r.Stdin.Text, "\n")
	delimiter, delimited := r.value("-d")
	byLine = byLine || delimiter.Text == `\n` || delimiter.Text == "\n"
	isListing := r.Record.IsListed(text)
	switch {
	case r.has("-a") || delimited && !byLine:
	case isListing:
		if !r.has("-0") {
			text = r.Record.SplitAtBlanks(text)
		}
		// One word stands for the first name, and one for the rest.
		return []word{{Text: text, Source: source}, {Text: text, Source: source}}
	case !r.has("-0") && !strings.ContainsAny(text, `'"\`) && !strings.Contains(text, effects.Anything):
		var items []word
		for item := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || !byLine && (c == ' ' || c == '\t') }) {
			if !delimited {
				item = strings.TrimLeft(item, " \t")
			}
			items = append(items, word{Text: r.Record.SplitAtBlanks(item), Source: item})
		}
		return items
	}
	return []word{{Text: effects.Anything, Source: source, Splits: true}}
}
