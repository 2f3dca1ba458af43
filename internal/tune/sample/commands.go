package sample

import (
	"path"
	"slices"

	"example.com/remit/internal/policy"
)

const (
	// mostClusters bounds the options of one rule that are tried both ways.
	mostClusters = 6
	// mostPlacings bounds the orders in which one rule's values are tried.
	mostPlacings = 64
)

// Commands returns the least commands that a rule such as "git push --force"
// matches: any command that it matches also matches every rule that one of these does.
func Commands(rule string, rules []string) []policy.Command {
	var vocabulary []string
	for _, other := range rules {
		parts := policy.SplitRule(other)
		vocabulary = append(vocabulary, slices.Concat([]string{path.Base(parts.Program)}, parts.Options, parts.Values, parts.Words)...)
	}
	slices.Sort(vocabulary)

	parts := policy.SplitRule(rule)
	for _, patterns := range [][]string{parts.Words, parts.Values} {
		for i, pattern := range patterns {
			patterns[i] = Name(pattern, vocabulary)
		}
	}
	var commands []policy.Command
	for _, spelling := range spellings(parts.Options) {
		// The rule does not say which of its words are the subcommand.
		for named := len(parts.Words); named >= 0; named-- {
			for _, operands := range placings(parts.Values, parts.Words[named:]) {
				commands = append(commands, policy.Command{
					Program: Name(path.Base(parts.Program), vocabulary), Subcommand: parts.Words[:named], Options: spelling, Operands: operands,
				})
			}
		}
	}
	return commands
}

// placings returns the ways in which values can stand among operands.
func placings(values, operands []string) [][]string {
	all := [][]string{operands}
	for _, value := range values {
		var longer [][]string
		for _, words := range all {
			if slices.Contains(words, value) {
				longer = append(longer, words)
				continue
			}
			for at := range len(words) + 1 {
				longer = append(longer, slices.Concat(words[:at], []string{value}, words[at:]))
			}
		}
		all = longer[:min(len(longer), mostPlacings)]
	}
	return all
}

// spellings takes "-rf" both as a cluster of letters and as one option.
func spellings(options []string) [][]string {
	all := [][]string{nil}
	for _, option := range options {
		ways := [][]string{{option}}
		if len(option) > len("-x") && option[1] != '-' && len(all) < 1<<mostClusters {
			var letters []string
			for _, letter := range option[1:] {
				letters = append(letters, "-"+string(letter))
			}
			ways = [][]string{letters, {option}}
		}
		var longer [][]string
		for _, way := range ways {
			for _, start := range all {
				longer = append(longer, slices.Concat(start, way))
			}
		}
		all = longer
	}
	return all
}
