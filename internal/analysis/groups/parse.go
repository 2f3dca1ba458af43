package groups

import (
	"slices"
	"strings"
)

// commandLine is a command split into its group, its subcommand and the rest.
type commandLine struct {
	group, subcommand string
	rest              []string
}

func isOption(word string) bool  { return len(word) > 1 && word[0] == '-' }
func isUnknown(word string) bool { return strings.Contains(word, Unknown) }

// takesNoValue knows the few options after which the next word is surely not a value.
func takesNoValue(option string) bool {
	return strings.Contains(option, "=") ||
		slices.Contains([]string{"--json", "--wait", "-w", "--interactive", "-i"}, option)
}

// parse fails if it cannot be sure of the group and subcommand.
func parse(program string, args []string) (line commandLine, understood bool) {
	line.rest = args
	if line.group, understood = line.takeWord(); !understood {
		return line, false
	}
	if program == "remit" && !hasSubcommands(line.group) {
		return line, true
	}
	line.subcommand, understood = line.takeWord()
	if understood && line.group == "whatsapp" && (line.subcommand == "group" || line.subcommand == "dm") {
		line.group += "." + line.subcommand
		line.subcommand, understood = line.takeWord()
	}
	return line, understood
}

// hasSubcommands is for Remit's own groups.
func hasSubcommands(group string) bool {
	return !slices.Contains([]string{
		"check", "explain", "init", "doctor", "run", "mcp", "learn", "simulate", "diff", "lint", "test", "schema", "changes", "undo", "ps", "stop",
	}, group)
}

// takeWord removes the first word that is no option.
func (l *commandLine) takeWord() (word string, sure bool) {
	for i, word := range l.rest {
		switch {
		case isUnknown(word), isOption(word) && !takesNoValue(word) && i < len(l.rest)-1:
			return "", false
		case !isOption(word):
			l.rest = slices.Concat(l.rest[:i], l.rest[i+1:])
			return word, true
		}
	}
	return "", true
}

// firstOperands returns each word that could be the first operand: a word after
// an option may be that option's value. An unknown word could name anything, so
// it becomes the wildcard.
func (l commandLine) firstOperands() []string {
	var candidates []string
	mayBeValue, optionsEnded := false, false
	for _, word := range l.rest {
		switch {
		case isUnknown(word):
			return append(candidates, "*")
		case word == "--" && !optionsEnded:
			optionsEnded, mayBeValue = true, false
		case isOption(word) && !optionsEnded:
			mayBeValue = !takesNoValue(word)
		case mayBeValue:
			candidates, mayBeValue = append(candidates, word), false
		default:
			return append(candidates, word)
		}
	}
	return append(candidates, "")
}

// values returns what an option is, or might be, set to.
func (l commandLine) values(option string) []string {
	var values []string
	mayBeValue := false
	for i, word := range l.rest {
		value, isJoined := strings.CutPrefix(word, option+"=")
		switch {
		case word == "--" && !mayBeValue:
			return values
		case isJoined:
			values = append(values, value)
		case word == option && i+1 < len(l.rest):
			values = append(values, l.rest[i+1])
		case isUnknown(word) && !mayBeValue:
			values = append(values, Unknown)
		}
		mayBeValue = isOption(word) && !takesNoValue(word)
	}
	return values
}
