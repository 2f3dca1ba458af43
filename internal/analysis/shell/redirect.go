package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/programs"
	"example.com/remit/rawx"
)

// redirected evaluates a statement's command with its redirections in place.
func (e *evaluator) redirected(statement *syntax.Stmt, s *state) flow {
	if len(statement.Redirs) == 0 {
		return e.command(statement.Cmd, s)
	}
	r := redirection{expander: e.expander(s), input: e.stdin, captured: e.capturing}
	for _, redirect := range statement.Redirs {
		r.apply(redirect)
	}
	if statement.Cmd == nil {
		r.state = e.print(r.state, effects.Anything) // $(<file)
	}
	stdin, capturing := e.stdin, e.capturing
	e.stdin, e.capturing = r.input, r.captured
	result := e.command(statement.Cmd, r.state)
	e.stdin, e.capturing = stdin, capturing
	if r.mayFail {
		result.failed = result.failed.add(r.state)
	}
	return result
}

// redirection is the effect of a statement's redirections so far.
type redirection struct {
	*expander
	input             *programs.Input
	captured, mayFail bool
}

func (r *redirection) apply(redirect *syntax.Redirect) {
	descriptor := ""
	if redirect.N != nil {
		descriptor = redirect.N.Value
		if name, ok := strings.CutPrefix(descriptor, "{"); ok {
			r.state = r.assignNamed(r.state, effects.Literal(strings.TrimSuffix(name, "}")), effects.Number)
		}
	}
	input := programs.Input{Text: effects.Anything, Given: redirect.Op != syntax.DplIn}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		input.Text = r.heredoc(redirect)
	case syntax.WordHdoc:
		input.Text = r.single(redirect.Word).Text + "\n"
	case syntax.RdrIn:
		input = r.read(redirect.Word)
	case syntax.RdrInOut:
		r.open(redirect.Word, effects.Edit)
	case syntax.DplIn:
		r.single(redirect.Word)
		r.stdin.Spent, r.mayFail = true, true
	default:
		r.write(redirect, descriptor)
		return
	}
	if strings.Trim(descriptor, "0") == "" {
		// Zsh reads each of several inputs in turn, a pipe included.
		if r.isZsh && (r.input != r.stdin || r.stdin.Given) {
			input = programs.Input{Text: effects.Anything, Given: input.Given}
		}
		r.input = &input
	} else {
		r.state = r.print(r.state, effects.Anything)
	}
}

func (r *redirection) read(word *syntax.Word) programs.Input {
	if substitution, ok := word.Parts[0].(*syntax.ProcSubst); ok && len(word.Parts) == 1 && substitution.Op == syntax.CmdIn {
		return programs.Input{Text: r.substitute(substitution.Stmts), Given: true}
	}
	input := programs.Input{Text: effects.Anything}
	switch files := r.open(word, effects.Read); {
	case len(files) != 1:
	case effects.IsStream(files[0].Text):
		r.stdin.Spent = r.stdin.Spent || files[0].Text != "/dev/null"
	default:
		input.File, input.Given = files[0], true
	}
	return input
}

func (r *redirection) write(redirect *syntax.Redirect, descriptor string) {
	target := redirect.Word.Lit()
	if r.isZsh && strings.HasPrefix(r.text(redirect.Word), "!") {
		r.notModelled(r.state, r.text(redirect), "to zsh the ! is part of the redirection")
	}
	discards := target == "/dev/null"
	duplicates := redirect.Op == syntax.DplOut && (target == "-" || effects.IsNumeric(strings.TrimSuffix(target, "-")))
	if !duplicates {
		r.open(redirect.Word, effects.Write)
	}
	r.mayFail = r.mayFail || duplicates && target != "1" && target != "2"
	// Any other stream may now lead to where standard output went.
	// And zsh writes to a pipe as well as to the files.
	if !discards && target != "2" || r.isZsh && descriptor != "2" {
		r.state = r.print(r.state, effects.Anything)
	}
	if descriptor == "" || strings.TrimLeft(descriptor, "0") == "1" {
		r.captured = false
	}
}

func (r *redirection) open(word *syntax.Word, access effects.Access) []effects.Word {
	files := r.fields([]*syntax.Word{word})
	for _, file := range files {
		r.mayFail = r.mayFail || file.Text != "/dev/null"
		if strings.HasPrefix(file.Text, "/dev/tcp/") || strings.HasPrefix(file.Text, "/dev/udp/") {
			host, _, _ := strings.Cut(file.Text[len("/dev/tcp/"):], "/")
			r.record.Connect(r.state.dir, file.With(host), rawx.Read|rawx.Action)
			continue
		}
		r.record.Touch(r.state.dir, file, access)
	}
	r.mayFail = r.mayFail || len(files) != 1
	return files
}

func (r *redirection) heredoc(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	var body string
	if strings.ContainsAny(r.text(redirect.Word), `'"\`) {
		body = strings.ReplaceAll(redirect.Hdoc.Lit(), carriageReturn, "\r")
	} else {
		body = r.joined(redirect.Hdoc.Parts, inHeredoc).text.String()
	}
	if redirect.Op != syntax.DashHdoc {
		return body
	}
	var stripped strings.Builder
	for line := range strings.Lines(body) {
		stripped.WriteString(strings.TrimLeft(line, "\t"))
	}
	return stripped.String()
}
