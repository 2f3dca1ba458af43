package witness

import (
	"path"
	"slices"

	"example.com/remit/internal/policy"
)

// mostClusters bounds the options of one rule that are tried both ways.
const mostClusters = 6

// Commands returns the least commands that a rule such as "git push --force"
// matches: any command that it matches also matches every rule that one of these does.
func Commands(rule string, rules []string) []policy.Command {
	var vocabulary []string
	for _, other := range rules {
		program, options, words := policy.SplitRule(other)
		vocabulary = append(append(append(vocabulary, path.Base(program)), options...), words...)
	}
	slices.Sort(vocabulary)

	program, options, words := policy.SplitRule(rule)
	for i, word := range words {
		words[i] = Name(word, vocabulary)
	}
	var commands []policy.Command
	for _, spelling := range spellings(options) {
		// The rule does not say which of its words are the subcommand.
		for named := len(words); named >= 0; named-- {
			commands = append(commands, policy.Command{
				Program: Name(path.Base(program), vocabulary), Subcommand: words[:named], Options: spelling, Operands: words[named:],
			})
		}
	}
	return commands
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
