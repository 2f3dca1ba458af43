package policy

import (
	"path"
	"slices"
	"strings"
)

// Command is a parsed run of a program.
type Command struct {
	// Program is the program's base name.
	Program string `json:"program"`
	// Subcommand holds the words that select what it does, as in "stash drop",
	// with aliases in their usual spelling. It is empty for an unknown program.
	Subcommand []string `json:"subcommand,omitempty"`
	// Synonyms are the other ways to write Subcommand, any of which a rule may use.
	Synonyms []string `json:"synonyms,omitempty"`
	// Options holds every spelling of every option given, without values: -f brings --force with it.
	// Those that the command only implies come last.
	Options []string `json:"options,omitempty"`
	// Operands holds the remaining words, and the options' values, in order.
	Operands []string `json:"operands,omitempty"`
	// Open is set when some word cannot be known, and so may be any option or operand.
	Open bool `json:"open,omitempty"`
	// ByPath is set when the program is named by a path, and so not sought on PATH.
	ByPath bool `json:"byPath,omitempty"`
}

// Matches reports whether c is a run of the kind that a rule such as
// "git push --force" describes: the same program and subcommand, with at least
// the rule's options, their values anywhere among its operands, and the rule's
// other words among them in order.
func (c Command) Matches(rule string) bool {
	if program, _, _ := strings.Cut(strings.TrimSpace(rule), " "); !wordMatches(path.Base(program), c.Program) {
		return false
	}
	parts := SplitRule(rule)
	return c.matchesAs(c.Subcommand, parts) || slices.ContainsFunc(c.Synonyms, func(synonym string) bool { return c.matchesAs(strings.Fields(synonym), parts) })
}

// closestRule returns the rule, other than one that is set aside, that best tells a person what the command does, or "" if none matches.
// That is the one with its earliest option: `git push --delete` also counts as forced, but is first a deletion.
func (c Command) closestRule(rules []string, setAside string) (closest string) {
	earliest := len(c.Options) + 1
	for _, rule := range rules {
		if rule == setAside || !c.Matches(rule) {
			continue
		}
		named := SplitRule(rule).Options
		position := slices.IndexFunc(c.Options, func(option string) bool { return slices.Contains(named, option) })
		if position < 0 {
			position = len(c.Options)
		}
		if position < earliest {
			closest, earliest = rule, position
		}
	}
	return closest
}

func (c Command) matchesAs(subcommand []string, parts Rule) bool {
	words := parts.Words
	named := min(len(words), len(subcommand))
	if !slices.EqualFunc(words[:named], subcommand[:named], wordMatches) {
		return false
	}
	if c.Open {
		return true
	}
	words = words[named:]
	for _, operand := range c.Operands {
		if len(words) > 0 && wordMatches(words[0], operand) {
			words = words[1:]
		}
	}
	return len(words) == 0 && !slices.ContainsFunc(parts.Options, c.lacksOption) && !slices.ContainsFunc(parts.Values, c.lacksValue)
}

// Rule holds the parts of a rule on commands.
type Rule struct {
	Program string
	// Values are what follows an option's "=". Words are all that is neither option nor value.
	Options, Values, Words []string
}

// SplitRule returns the parts of a rule.
func SplitRule(rule string) Rule {
	program, arguments, _ := strings.Cut(strings.TrimSpace(rule), " ")
	parts := Rule{Program: program}
	for word := range strings.FieldsSeq(arguments) {
		if len(word) < 2 || word[0] != '-' {
			parts.Words = append(parts.Words, word)
			continue
		}
		option, value, _ := strings.Cut(word, "=")
		if parts.Options = append(parts.Options, option); value != "" {
			parts.Values = append(parts.Values, value)
		}
	}
	return parts
}

func (c Command) lacksValue(value string) bool {
	return !slices.ContainsFunc(c.Operands, func(operand string) bool { return wordMatches(value, operand) })
}

// lacksOption takes "-rf" both as one option, like find's "-delete", and as a cluster of letters.
func (c Command) lacksOption(option string) bool {
	if slices.Contains(c.Options, option) {
		return false
	}
	return option[1:] == "" || option[1] == '-' || strings.ContainsFunc(option[1:], func(letter rune) bool {
		return !slices.Contains(c.Options, "-"+string(letter))
	})
}

// wordMatches lets a rule's word end in a wildcard, as relations do.
func wordMatches(pattern, word string) bool {
	if prefix, isPattern := strings.CutSuffix(pattern, "*"); isPattern {
		return strings.HasPrefix(word, prefix)
	}
	return pattern == word
}

// String returns the program and its subcommand.
func (c Command) String() string {
	return strings.Join(append([]string{c.Program}, c.Subcommand...), " ")
}

func (c Command) equals(other Command) bool {
	return c.Program == other.Program && c.Open == other.Open &&
		slices.Equal(c.Subcommand, other.Subcommand) && slices.Equal(c.Options, other.Options) && slices.Equal(c.Operands, other.Operands)
}
