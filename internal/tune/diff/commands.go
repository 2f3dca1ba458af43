package diff

import (
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/tune/sample"
)

func (c *comparison) compareCommands() {
	rules := c.listed(func(r policy.Rules) []string { return slices.Concat(r.Never.Commands, r.Confirm.Commands) })
	for _, rule := range rules {
		for _, command := range sample.Commands(rule, rules) {
			line := strings.Join(slices.Concat([]string{command.String()}, command.Options, command.Operands), " ")
			c.try(policy.Run(command), "the commands", "`"+rule+"`", "run `"+line+"`")
		}
	}
}
