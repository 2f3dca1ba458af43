package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/programs"
	"example.com/remit/internal/policy"
)

// commandPattern returns a rule in its usual form. Like pathPattern, it refuses what would silently match nothing.
func commandPattern(text string) (string, error) {
	words := strings.Fields(text)
	if err := checkRule(words); err != nil {
		return "", fmt.Errorf("%q: %w", text, err)
	}
	return strings.Join(programs.AttachValues(words), " "), nil
}

func checkRule(words []string) error {
	program := words[0]
	switch {
	case strings.HasPrefix(program, "Bash(") || endsInAnyArguments(words):
		return errors.New("a rule is the start of a command, with no Bash( ) or :* around it, as in git push")
	case strings.Contains(program, "|") || slices.ContainsFunc(words, joinsCommands):
		return errors.New("a rule matches one program with its words: give each command its own item")
	case strings.ContainsAny(program[:1], "-$") || strings.Contains(program, "="):
		return errors.New("start the rule with the program's name")
	}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		switch {
		case strings.IndexAny(word, "–—−") == 0:
			return errors.New("an option starts with a dash that is not a hyphen: type - or --")
		case strings.IndexAny(word, `"'`) == 0 || strings.IndexAny(value, `"'`) == 0:
			return errors.New("a rule's words take no quotes: write the word bare, or its start with a *")
		case word == ">" || word == ">>" || word == "<":
			return errors.New("a rule does not see redirections: list the file under never.paths or confirm.writes")
		case strings.HasPrefix(name, "-") && strings.HasSuffix(name, "*"):
			return errors.New("an option's name takes no wildcard: give each option its own rule")
		}
	}
	return nil
}

func joinsCommands(word string) bool {
	return word == "|" || word == "||" || word == "&&" || strings.HasSuffix(word, ";") || strings.HasSuffix(word, ",")
}

// endsInAnyArguments tells Claude Code's "git push:*" from a wildcard in a name that holds a colon, as in "npm run test:*".
func endsInAnyArguments(words []string) bool {
	last, hasMark := strings.CutSuffix(words[len(words)-1], ":*")
	if !hasMark || len(words) == 1 || strings.HasPrefix(last, "-") && !strings.Contains(last, "=") {
		return hasMark
	}
	described, _ := programs.Describe(words[0])
	return len(words) == 2 && slices.ContainsFunc(described.Subcommands, func(subcommand policy.Program) bool {
		return slices.Contains(strings.Split(subcommand.Name, "|"), last)
	})
}
