package git

import (
	"slices"
	"strings"
)

// arguments are those of a subcommand that checks files out.
type arguments struct {
	// options holds each one's value, if it has any.
	options map[string]string
	// operands come before a "--", and paths after it.
	operands, paths []string
}

// takingValues lists, for each such subcommand, the options whose value may be the next word.
var takingValues = map[string]string{
	"checkout":    "-b -B --orphan --conflict --pathspec-from-file",
	"switch":      "-c -C --create --force-create --orphan --conflict",
	"restore":     "-s --source --conflict --pathspec-from-file",
	"merge":       "-m --message -F --file -s --strategy -X --strategy-option --into-name --cleanup",
	"rebase":      "--onto -s --strategy -X --strategy-option -x --exec --empty",
	"cherry-pick": "-m --mainline --strategy -X --strategy-option --cleanup",
	"revert":      "-m --mainline --strategy -X --strategy-option --cleanup",
	"stash":       "-m --message --pathspec-from-file",
}

func parseArguments(command []string) arguments {
	a, words := arguments{options: map[string]string{}}, command[1:]
	note := func(option, value string, hasValue bool) (takesValue bool) {
		if takesValue = slices.Contains(strings.Fields(takingValues[command[0]]), option); takesValue && !hasValue && len(words) > 0 {
			value, words = words[0], words[1:]
		}
		a.options[option] = value
		return takesValue
	}
	for len(words) > 0 {
		word := words[0]
		switch words = words[1:]; {
		case word == "--":
			a.paths, words = words, nil
		case strings.HasPrefix(word, "--"):
			note(strings.Cut(word, "="))
		case len(word) > 1 && word[0] == '-':
			for letters := word[1:]; letters != "" && !note("-"+letters[:1], letters[1:], len(letters) > 1); {
				letters = letters[1:]
			}
		case word == "-":
			a.operands = append(a.operands, "@{-1}")
		default:
			a.operands = append(a.operands, word)
		}
	}
	return a
}

func (a arguments) has(options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { _, has := a.options[option]; return has })
}

func (a arguments) value(options ...string) string {
	for _, option := range options {
		if value, has := a.options[option]; has {
			return value
		}
	}
	return ""
}

func (a arguments) operand(position int, otherwise string) string {
	if position < len(a.operands) {
		return a.operands[position]
	}
	return otherwise
}
