package shell

import (
	"strings"

	"example.com/remit/internal/analysis/effects"
)

// printf is the program, unless -v or %n has it assign a variable.
func (e *evaluator) printf(args []effects.Word, s *state) flow {
	output, format := e.program(args, s, true), wordAt(args, 1)
	switch {
	case strings.HasPrefix(format.Text, "-v"):
		return either(e.assignNamed(s, optionValue(args[1:], "v"), effects.Anything))
	case format.Open() && (format.Splits || len(args) > 2):
		e.notModelled(s, format.Source, "the format could be -v, which assigns a variable")
	case strings.Contains(strings.ReplaceAll(format.Text, "%%", ""), "%n"):
		for _, target := range args[2:] {
			s = e.assignNamed(s, target, effects.Anything)
		}
	}
	return either(e.print(s, output))
}

// testBuiltin is test and [, in which -v and -R evaluate the subscript of a variable's name.
func (e *evaluator) testBuiltin(args []effects.Word, s *state) flow {
	output := e.program(args, s, true)
	for i, arg := range args {
		if arg.Text == "-v" || arg.Text == "-R" {
			e.checkName(s, wordAt(args, i+1))
		}
	}
	return either(e.print(s, output))
}

// wait assigns the variable that -p names.
func (e *evaluator) wait(args []effects.Word, s *state) flow {
	for i, arg := range args {
		if strings.HasPrefix(arg.Text, "-") && strings.Contains(arg.Text, "p") {
			return either(e.assignNamed(s, optionValue(args[i:], "p"), effects.Anything))
		}
	}
	return either(s)
}

// optionValue returns what follows a letter in the first word, or else the second word.
func optionValue(args []effects.Word, letter string) effects.Word {
	if _, attached, _ := strings.Cut(args[0].Text, letter); attached != "" {
		return args[0].With(attached)
	}
	return wordAt(args, 1)
}

// wordAt returns the empty word past the end.
func wordAt(args []effects.Word, i int) effects.Word {
	if i >= len(args) {
		return effects.Word{}
	}
	return args[i]
}
