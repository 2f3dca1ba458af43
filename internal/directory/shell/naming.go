package shell

import (
	"strings"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/internal/policy"
)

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
	var flags []byte
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		word := rest[0]
		if !strings.HasPrefix(word.Text, "-") || !word.Known() {
			names = append(names, word)
			continue
		}
		end := strings.IndexAny(word.Text, takesValue)
		if end < 0 {
			flags = append(flags, word.Text[1:]...)
			continue
		}
		flags = append(flags, word.Text[1:end+1]...)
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
	if text := strings.TrimSuffix(e.input(s).Text, "\n"); isRead && len(names) == 1 && strings.Trim(string(flags), "r") == "" && strings.Trim(ifs, " \t\n") == "" {
		if e.record.IsListed(text) {
			// Without -r, or with IFS, a name with odd characters in it comes out changed.
			if line = text; len(flags) == 0 || ifs != "" {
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
