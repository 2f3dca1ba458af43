package shell

import (
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

// isSpecialBuiltin holds for those that POSIX calls special, and for their kin in Bash.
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
	if e.isZsh {
		if result, differs := e.zshBuiltin(args, s); differs {
			return result
		}
	}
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
		return e.shift(args, s)
	case "read", "mapfile", "readarray":
		return e.read(args, s)
	case "getopts":
		if len(args) > 2 {
			s = e.assignNamed(s, args[2], effects.Anything)
		}
		s = e.assign(s, "OPTARG", effects.Anything, name)
		return either(e.assign(s, "OPTIND", effects.Number, name))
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
	case "printf":
		return e.printf(args, s)
	case "test", "[":
		return e.testBuiltin(args, s)
	case "wait":
		return e.wait(args, s)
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
	if !arg.Known() {
		return true
	}
	var harmless string
	switch builtin {
	case "alias":
		return strings.Contains(arg.Text, "=")
	case "hash":
		harmless = "-rlt"
	case "jobs":
		harmless = "-lprsn"
	case "history":
		harmless = "-c"
	}
	return strings.HasPrefix(arg.Text, "-") && strings.Trim(arg.Text, harmless) != ""
}

// leave is exit and return.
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

func (e *evaluator) shift(args []effects.Word, s *state) flow {
	count, err := 1, error(nil)
	if len(args) > 1 {
		count, err = strconv.Atoi(args[1].Text)
	}
	if err != nil || !s.argsKnown {
		return either(s.withUnknownArguments())
	}
	if count < 0 || count > len(s.args) {
		return flow{failed: states{s}}
	}
	e.spend(count / 16)
	// An argument that is not known may stand for any number of them.
	if slices.ContainsFunc(s.args[:count], func(arg string) bool { return !effects.Known(arg) }) {
		return either(s.withUnknownArguments())
	}
	return either(s.change(func(s *state) { s.args = s.args[count:] }))
}

func withoutDashes(args []effects.Word) []effects.Word {
	if len(args) > 0 && args[0].Text == "--" {
		return args[1:]
	}
	return args
}

// prefixed is command, builtin and exec, which run their arguments and pass over functions.
func (e *evaluator) prefixed(args []effects.Word, s *state) flow {
	defer e.ascend()
	name, rest := args[0].Text, args[1:]
	for len(rest) > 0 && strings.HasPrefix(rest[0].Text, "-") {
		option := rest[0]
		rest = rest[1:]
		if option.Text == "--" {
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
		case option.Text == "-p":
			// It sets PATH aside, which an unconfined call may not do.
			e.record.Add(policy.Run(policy.Command{Program: name, Options: []string{"-p"}}), option.Source)
		case option.Text != "-l":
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
	e.record.Add(policy.Refusal{Kind: policy.Spoofing, Note: "clearing the environment would unset REMIT_AGENT_ID"}, source)
}
