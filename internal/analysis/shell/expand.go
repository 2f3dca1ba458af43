package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/programs"
)

// expander expands words in one state, which an expansion may change.
type expander struct {
	*evaluator
	state *state
}

func (e *evaluator) expander(s *state) *expander { return &expander{e, s} }

// mayHaveSkipped covers the case that what was evaluated since an earlier state never ran.
func (x *expander) mayHaveSkipped(before *state) {
	if x.state != before {
		x.state = x.state.blur(before)
	}
}

// quoting is the context that a part of a word stands in.
type quoting int

const (
	unquoted quoting = iota
	inQuotes
	inHeredoc
)

// field is one word in the making.
type field struct {
	// glob is the text with what was quoted escaped.
	text, glob strings.Builder
	// present is set once the field exists, even if it is empty.
	present bool
	// splits is set when a hole in it may make it several words, or none.
	splits bool
}

// builder turns the parts of a word into fields.
type builder struct {
	*expander
	done    []*field
	current *field
	// splitting is set where the results of expansions are split into fields.
	splitting bool
}

func (b *builder) add(text string, quoted bool) {
	b.spend(len(text) / 16)
	b.current.text.WriteString(text)
	if quoted {
		text = effects.QuoteGlob(text)
	}
	b.current.glob.WriteString(text)
	b.current.present = b.current.present || quoted || text != ""
}

func (b *builder) endField() {
	if b.current.present {
		b.done, b.current = append(b.done, b.current), &field{}
	}
}

// fields expands words as the arguments of a command.
func (x *expander) fields(words []*syntax.Word) []effects.Word {
	expanded := make([]effects.Word, 0, len(words))
	for _, word := range words {
		source := x.text(word)
		if text, ok := plainText(word); ok && (!x.isZsh || !strings.ContainsAny(text, "=(<")) {
			expanded = append(expanded, effects.Word{Text: text, Source: source})
			continue
		}
		for _, parts := range x.braces(word) {
			b := builder{expander: x, current: &field{}, splitting: true}
			b.parts(x.tilde(parts, false), unquoted)
			if x.isZsh && x.isZshWord(parts, source) {
				b.current = &field{}
				b.unknown()
			}
			b.endField()
			for _, f := range b.done {
				expanded = x.glob(expanded, f, source)
			}
		}
	}
	if !x.spend(len(expanded)) {
		return nil
	}
	return expanded
}

// plainText returns the value of a word that needs no expansion, as most do not.
func plainText(word *syntax.Word) (string, bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	literal, ok := word.Parts[0].(*syntax.Lit)
	if !ok || strings.ContainsAny(literal.Value, `\*?[{~`+carriageReturn) {
		return "", false
	}
	return literal.Value, true
}

// single expands a word with no splitting or globbing, as in an assignment.
func (x *expander) single(word *syntax.Word) effects.Word {
	if word == nil {
		return effects.Word{}
	}
	value := x.joined(x.tilde(word.Parts, true), unquoted).text.String()
	if x.isZsh && strings.HasPrefix(unquotedText(word.Parts), "=") {
		value = effects.Anything
	}
	return effects.Word{Text: value, Source: x.text(word)}
}

// pattern expands a word that is matched against text.
func (x *expander) pattern(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return x.joined(x.tilde(word.Parts, false), unquoted).glob.String()
}

// joined expands parts into a single field.
func (x *expander) joined(parts []syntax.WordPart, context quoting) *field {
	b := builder{expander: x, current: &field{}}
	b.parts(parts, context)
	return b.current
}

func (b *builder) parts(parts []syntax.WordPart, context quoting) {
	for i, part := range parts {
		switch {
		case !b.spend(1):
			return
		case b.isZsh && isModified(parts, i):
			b.add(effects.Anything, true)
		default:
			b.part(part, context)
		}
	}
}

func (b *builder) part(part syntax.WordPart, context quoting) {
	switch p := part.(type) {
	case *syntax.Lit:
		b.literal(strings.ReplaceAll(p.Value, carriageReturn, "\r"), context)
	case *syntax.SglQuoted:
		text := strings.ReplaceAll(p.Value, carriageReturn, "\r")
		switch {
		case context != unquoted:
			// In "${x:-'…'}" the single quotes are plain characters, and stop nothing.
			if strings.ContainsAny(text, "$`") {
				b.notModelled(b.state, b.text(p), "")
			}
			text = effects.Anything
		case p.Dollar:
			text = decodeANSI(text)
		}
		b.add(text, true)
	case *syntax.DblQuoted:
		if len(p.Parts) == 0 {
			b.add("", true)
		}
		b.parts(p.Parts, inQuotes)
	case *syntax.ParamExp:
		b.parameter(p, context)
	case *syntax.CmdSubst:
		if p.TempFile || p.ReplyVar {
			b.notModelled(b.state, b.text(p), "")
		}
		b.substitution(b.substitute(p.Stmts), context)
	case *syntax.ArithmExp:
		b.add(b.calculate(p.X), true)
	case *syntax.ProcSubst:
		stdin := b.stdin
		if p.Op == syntax.CmdOut {
			b.stdin, b.state = &programs.Input{Text: effects.Anything}, b.print(b.state, effects.Anything)
		}
		b.substitute(p.Stmts)
		b.stdin = stdin
		b.add(effects.Pipe, true)
	case *syntax.ExtGlob:
		// The parser does not look inside one, and as a command "!(…)" is a subshell.
		if b.splitting || strings.ContainsAny(p.Pattern.Value, "$`<>") {
			b.notModelled(b.state, b.text(p), "extended globs are not followed")
		}
		b.add(effects.Anything, true)
	default:
		b.notModelled(b.state, b.text(part), "")
		b.add(effects.Anything, true)
	}
}

// literal adds text as it was written, less the backslashes that quote.
func (b *builder) literal(text string, context quoting) {
	escapable := "$`\\\""
	if context == inHeredoc {
		escapable = "$`\\"
	}
	for {
		before, after, found := strings.Cut(text, `\`)
		b.add(before, context != unquoted)
		switch {
		case !found:
			return
		case after != "" && (context == unquoted || strings.IndexByte(escapable, after[0]) >= 0):
			b.add(after[:1], true)
			text = after[1:]
		default:
			b.add(`\`, true)
			text = after
		}
	}
}

// substitute evaluates the statements of a substitution, and returns what they print.
func (x *expander) substitute(statements []*syntax.Stmt) string {
	return x.capture(x.state, func(s *state) flow { return x.list(statements, states{s}) })
}

// substitution adds what a command printed.
func (b *builder) substitution(output string, context quoting) {
	output = strings.TrimRight(output, "\n")
	if b.record.IsListed(output) && (context != unquoted || !b.splitting) {
		// Many names in one piece are split again only if they are later used unquoted.
		output += "\n"
	}
	b.split(output, context)
}

// expansion adds the value of a variable. Zsh neither splits it nor takes it for a glob.
func (b *builder) expansion(value string, context quoting) {
	// What is not known may be an array.
	if b.isZsh && effects.Known(value) && value != "" {
		b.add(value, true)
		return
	}
	b.split(value, context)
}

// split adds a value that, unless it is quoted, makes a field of each of its words.
func (b *builder) split(value string, context quoting) {
	if context != unquoted || !b.splitting {
		b.add(value, context != unquoted)
		return
	}
	const blanks = " \t\n"
	if v, set := b.state.find("IFS"); set && !v.unset && v.value != blanks {
		if v.value == "" {
			b.add(value, false)
			return
		}
		// Another IFS is followed only as far as it makes no difference.
		if !effects.Known(v.value) || strings.ContainsAny(value, blanks+v.value+effects.Hole) {
			value = effects.Anything
		}
	}
	for {
		end := strings.IndexAny(value, blanks)
		if end < 0 {
			end = len(value)
		}
		piece := value[:end]
		if !effects.Known(piece) {
			piece = b.record.SplitAtBlanks(piece)
			// A number holds no blank, but one that stands alone may leave no word.
			mayVanish := piece == effects.Number && b.current.text.Len() == 0
			b.current.splits = b.current.splits || mayVanish || !effects.KnownButForNumbers(piece)
		}
		b.add(piece, b.isZsh && piece != "")
		if end == len(value) || !b.spend(1) {
			return
		}
		b.endField()
		value = value[end+1:]
	}
}
