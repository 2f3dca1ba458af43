package diff

import (
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/tune/sample"
)

func (c *comparison) compareCommands() {
	var rules []string
	for _, layer := range c.layers() {
		rules = slices.Concat(rules, layer.Never.Commands, layer.Confirm.Commands)
	}
	slices.Sort(rules)
	rules = slices.Compact(rules)
	for _, rule := range rules {
		for _, command := range sample.Commands(rule, rules) {
			line := strings.Join(slices.Concat([]string{command.String()}, command.Options, command.Operands), " ")
			c.try(policy.Need{Command: &command}, "the commands", "`"+rule+"`", "run `"+line+"`")
		}
	}
}
