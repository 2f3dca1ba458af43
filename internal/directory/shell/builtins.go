package shell

import (
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/internal/policy"
)

func isSpecialBuiltin(name string) bool {
	switch name {
	case ":", ".", "source", "break", "continue", "eval", "exec", "exit", "export", "readonly", "return", "set", "shift",
		"times", "trap", "unset", "declare", "typeset", "local", "command", "builtin":
		return true
	}
	return false
}

// builtin runs a builtin, or else a program.
func (e *evaluator) builtin(args []effects.Word, s *state) flow {
	switch name := args[0].Text; name {
	case ":":
		return succeeds(s)
	case "cd", "pushd", "popd":
		return e.changeDirectory(args, s)
	case "export", "declare", "typeset", "local", "readonly":
		d := declaration{expander: e.expander(s), builtin: name}
		d.declare(args[1:])
		return either(d.state)
	case "unset":
		return e.unset(args, s)
	case "set":
		return e.setOptions(args, s)
	case "shopt":
		return e.shopt(args, s)
	case "shift":
		return shift(args, s)
	case "read", "mapfile", "readarray":
		return e.read(args, s)
	case "getopts":
		if len(args) > 2 {
			s = e.assignNamed(s, args[2], effects.Anything)
		}
		return either(e.assign(e.assign(s, "OPTARG", effects.Anything, name), "OPTIND", effects.Number, name))
	case "let":
		for _, arg := range args[1:] {
			e.checkOperand(s, arg)
		}
		return either(s)
	case "break", "continue":
		return e.leaveLoop(args, s)
	case "exit", "return":
		return e.leave(args, s)
	case "eval":
		return e.eval(args, s)
	case "source", ".":
		return e.sourceFile(args, s)
	case "trap":
		return e.trap(args, s)
	case "command", "builtin", "exec":
		return e.prefixed(args, s)
	case "printf", "test", "[", "wait":
		return e.namingVariables(args, s)
	case "type", "umask", "ulimit", "dirs", "times", "disown", "unalias", "help", "caller", "fg", "bg":
		return either(e.print(s, effects.Anything))
	case "alias", "hash", "jobs", "history":
		if slices.ContainsFunc(args[1:], func(arg effects.Word) bool { return redefinesCommands(name, arg) }) {
			e.notModelled(s, args[0].Source, "it changes what later commands mean")
		}
		return either(e.print(s, effects.Anything))
	case "enable", "bind", "fc", "compgen", "complete", "compopt", "emulate", "setopt", "unsetopt", "zmodload", "autoload", "noglob", "repeat", "coproc":
		e.notModelled(s, args[0].Source, "")
		return either(e.print(s, effects.Anything))
	}
	return either(e.print(s, e.program(args, s, true)))
}

// redefinesCommands reports whether an argument makes a builtin do more than print.
func redefinesCommands(builtin string, arg effects.Word) bool {
	if !arg.Known() || builtin == "alias" {
		return !arg.Known() || strings.Contains(arg.Text, "=")
	}
	harmless := "-rlt"
	switch builtin {
	case "jobs":
		harmless = "-lprsn"
	case "history":
		harmless = "-c"
	}
	return strings.HasPrefix(arg.Text, "-") && strings.Trim(arg.Text, harmless) != ""
}

func (e *evaluator) leave(args []effects.Word, s *state) flow {
	switch {
	case args[0].Text == "exit":
		e.exits = e.exits.add(s)
	case e.call != nil:
		e.call.returns = e.call.returns.add(s)
	default:
		e.exits = e.exits.add(s)
		return either(s)
	}
	if len(args) > 2 || len(args) == 2 && !effects.IsNumeric(args[1].Text) {
		return either(s) // Bad arguments may keep it from leaving.
	}
	return flow{}
}

func shift(args []effects.Word, s *state) flow {
	count, err := 1, error(nil)
	if len(args) > 1 {
		count, err = strconv.Atoi(args[1].Text)
	}
	if err == nil && s.argsKnown && (count < 0 || count > len(s.args)) {
		return flow{failed: states{s}}
	}
	return either(s.change(func(s *state) {
		if err != nil || !s.argsKnown || slices.ContainsFunc(s.args, func(arg string) bool { return !effects.Known(arg) }) {
			s.args, s.argsKnown = nil, false
		} else {
			s.args = s.args[count:]
		}
	}))
}

func withoutDashes(args []effects.Word) []effects.Word {
	if len(args) > 0 && args[0].Text == "--" {
		return args[1:]
	}
	return args
}

func (e *evaluator) eval(args []effects.Word, s *state) flow {
	var code []string
	for _, arg := range withoutDashes(args[1:]) {
		if code = append(code, arg.Text); !arg.Known() {
			e.record.Execute(s.dir, policy.InlineCode, arg.Source, "")
			return either(e.print(s, effects.Anything))
		}
	}
	return e.code(strings.Join(code, " "), s)
}

// code evaluates text that the command itself supplies, in the current shell.
func (e *evaluator) code(text string, s *state) flow {
	if !e.spend(10 + len(text)/4) {
		return flow{}
	}
	return e.script(text, s)
}

func (e *evaluator) sourceFile(args []effects.Word, s *state) flow {
	if files := withoutDashes(args[1:]); len(files) > 0 {
		e.record.Touch(s.dir, files[0], effects.Script)
		e.record.Action(s.dir, policy.ProjectCode, files[0].Source)
		for _, arg := range files[1:] {
			e.record.Suspect(s.dir, arg)
		}
	}
	return either(e.print(s, effects.Anything))
}

func (e *evaluator) trap(args []effects.Word, s *state) flow {
	args = withoutDashes(args[1:])
	switch {
	case len(args) > 0 && !args[0].Known():
		e.record.Execute(s.dir, policy.InlineCode, args[0].Source, "")
	case len(args) > 1 && args[0].Text != "-" && args[0].Text != "-p" && args[0].Text != "-l":
		if !slices.Contains(e.traps, args[0].Text) {
			e.traps = append(e.traps, args[0].Text)
		}
		// Only a handler that runs at the very end cannot affect the commands after it.
		goesOn := slices.ContainsFunc(args[1:], func(signal effects.Word) bool { return signal.Text != "EXIT" && signal.Text != "0" })
		if e.runTraps(s) && goesOn {
			e.notModelled(s, args[0].Source, "the handler changes the shell at a time that cannot be known")
		}
	}
	return either(e.print(s, effects.Anything))
}

// runTraps evaluates the handlers in a state in which a signal could arrive, and reports whether they change it.
func (e *evaluator) runTraps(s *state) (changed bool) {
	capturing := e.capturing
	e.capturing = false
	for _, handler := range e.traps {
		e.apart(func() flow {
			ends := e.code(handler, s).all()
			changed = changed || slices.ContainsFunc(ends, func(end *state) bool { return !end.equal(s) })
			return flow{}
		})
	}
	e.capturing = capturing
	return changed
}

// prefixed is command, builtin and exec, which run their arguments and pass over functions.
func (e *evaluator) prefixed(args []effects.Word, s *state) flow {
	defer e.ascend()
	name, rest := args[0].Text, args[1:]
	for len(rest) > 0 && strings.HasPrefix(rest[0].Text, "-") {
		option := rest[0]
		if rest = rest[1:]; option.Text == "--" {
			break
		}
		switch {
		case name == "command" && strings.ContainsAny(option.Text, "vV") && option.Known():
			return either(e.print(s, effects.Anything))
		case name == "exec" && strings.Contains(option.Text, "c"):
			e.clearsEnvironment(option.Source)
		case name == "exec" && option.Text == "-a" && len(rest) > 0:
			e.notModelled(s, option.Source, "a program may act by the name that it is given")
			rest = rest[1:]
		case option.Text != "-p" && option.Text != "-l":
			e.notModelled(s, option.Source, "")
		}
	}
	switch {
	case !e.descend():
		return flow{}
	case name != "exec" && len(rest) > 0:
		return e.builtin(rest, s)
	case len(rest) > 0:
		s = e.print(s, e.program(rest, s, false))
		e.exits = e.exits.add(s)
		return either(s)
	}
	return either(s.change(func(s *state) { s.options |= rewired }))
}

func (e *evaluator) clearsEnvironment(source string) {
	e.record.Add(policy.Need{Refusal: policy.Spoofing, Note: "clearing the environment would unset REMIT_AGENT_ID"}, source)
}

// namingVariables runs the builtins that have an option whose value is a variable's name.
func (e *evaluator) namingVariables(args []effects.Word, s *state) flow {
	name, output := args[0].Text, ""
	if name != "wait" {
		output = e.program(args, s, true)
	}
	for i, arg := range args[1:] {
		next := effects.Word{}
		if i+2 < len(args) {
			next = args[i+2]
		}
		switch {
		case name == "printf" && i == 0 && strings.HasPrefix(arg.Text, "-v"), name == "wait" && strings.HasPrefix(arg.Text, "-") && strings.Contains(arg.Text, "p"):
			if attached := arg.Text[strings.IndexAny(arg.Text, "vp")+1:]; attached != "" {
				next = arg.With(attached)
			}
			return either(e.assignNamed(s, next, effects.Anything))
		case name == "printf" && i == 0 && arg.Open() && (arg.Splits || len(args) > 2):
			e.notModelled(s, arg.Source, "the format could be -v, which assigns a variable")
		case name == "printf" && i == 0 && strings.Contains(strings.ReplaceAll(arg.Text, "%%", ""), "%n"):
			for _, target := range args[2:] {
				s = e.assignNamed(s, target, effects.Anything)
			}
		case name != "printf" && (arg.Text == "-v" || arg.Text == "-R"):
			e.checkName(s, next)
		}
	}
	return either(e.print(s, output))
}

func (e *evaluator) read(args []effects.Word, s *state) flow {
	isRead := args[0].Text == "read"
	takesValue, fallback := "adinNptu", "REPLY"
	if !isRead {
		takesValue, fallback = "dnOsuCc", "MAPFILE"
	}
	var names []effects.Word
	flags := ""
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		word := rest[0]
		if !strings.HasPrefix(word.Text, "-") || !word.Known() {
			names = append(names, word)
			continue
		}
		end := strings.IndexAny(word.Text, takesValue)
		if end < 0 {
			flags += word.Text[1:]
			continue
		}
		flags += word.Text[1 : end+1]
		value := word.With(word.Text[end+1:])
		if value.Text == "" && len(rest) > 1 {
			rest, value = rest[1:], rest[1]
		}
		switch flag := word.Text[end]; {
		case flag == 'a':
			names = append(names, value)
		case flag == 'C':
			e.record.Execute(s.dir, policy.InlineCode, value.Source, "")
		case flag == 'd' && value.Text == "":
			flags = flags[:len(flags)-1]
		}
	}
	if len(names) == 0 {
		names = []effects.Word{effects.Literal(fallback)}
	}
	line, rest := effects.Anything, effects.Anything
	ifs := e.lookup(s, "IFS").value
	if text := strings.TrimSuffix(e.input(s).Text, "\n"); isRead && len(names) == 1 && strings.Trim(flags, "r") == "" && strings.Trim(ifs, " \t\n") == "" {
		if _, isListing := e.record.Listed(text); isListing {
			// Without -r, or with IFS, a name with odd characters in it comes out changed.
			if line = text; flags == "" || ifs != "" {
				line = e.record.SplitAtBlanks(text)
			}
		}
	} else {
		e.stdin.Spent = true
	}
	result := flow{states{s}, states{s}}
	for _, name := range names {
		result.ok[0], result.failed[0] = e.assignNamed(result.ok[0], name, line), e.assignNamed(result.failed[0], name, rest)
	}
	return result
}
