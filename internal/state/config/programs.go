package config

import (
	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/analysis/programs"
	"example.com/remit/internal/policy"
)

// maxSubcommandDepth stops a description that refers to itself.
const maxSubcommandDepth = 8

// programs reads a mapping from names to descriptions: of programs at depth zero, and else of subcommands.
func (r *reader) programs(n *yaml.Node, depth int) (described []policy.Program) {
	if depth > maxSubcommandDepth {
		r.fail(n, "subcommands may nest %d levels deep at most", maxSubcommandDepth)
		return nil
	}
	r.pairs(n, func(name, body *yaml.Node) {
		if depth == 0 {
			r.note(name, programs.CheckName(name.Value))
		}
		program := policy.Program{Name: name.Value}
		r.object(body, keys{
			"options": r.collect(&program.Options, func(entry string) (string, error) { return entry, programs.CheckOption(entry) }),
			"operands": func(n *yaml.Node) {
				r.collect(&program.Operands, func(role string) (string, error) { return role, nil })(n)
				r.note(n, programs.CheckOperands(program.Operands))
			},
			"groups":      r.flag(&program.Groups),
			"needs":       r.capabilities(&program.Needs),
			"subcommands": func(n *yaml.Node) { program.Subcommands = r.programs(n, depth+1) },
		})
		if program.Groups && (depth > 0 || len(program.Options)+len(program.Operands)+len(program.Subcommands) > 0 || program.Needs != 0) {
			r.fail(name, "groups is for a whole program, whose command groups then decide alone: write %s with groups: true and no other key", name.Value)
		}
		described = append(described, program)
	})
	return described
}
