package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// servers reads the classes of MCP servers' tools.
func (r *reader) servers(n *yaml.Node) (classes []policy.ToolClass) {
	r.pairs(n, func(server, tools *yaml.Node) {
		if name := mcptools.ServerNamed(server.Value); name != server.Value {
			r.fail(server, "Remit knows this server as %q: write that", name)
		}
		r.pairs(tools, func(tool, needs *yaml.Node) {
			r.note(tool, validateToolPattern(server.Value, tool.Value))
			class := r.toolClass(needs)
			class.Server, class.Tool = server.Value, tool.Value
			classes = append(classes, class)
		})
	})
	return classes
}

func validateToolPattern(server, tool string) error {
	if strings.Contains(strings.TrimSuffix(tool, "*"), "*") {
		return fmt.Errorf("%q: a tool's name takes one * at its end only", tool)
	}
	if slices.ContainsFunc(mcptools.Entries(server), func(entry mcptools.Entry) bool { return entry.Tool == tool }) {
		return fmt.Errorf("%s is in Remit's own directory, which classifies it: remove it", tool)
	}
	return nil
}

func (r *reader) toolClass(n *yaml.Node) (class policy.ToolClass) {
	arguments := func(target *map[string]rawx.Capabilities) func(*yaml.Node) {
		return func(n *yaml.Node) {
			*target = map[string]rawx.Capabilities{}
			r.pairs(n, func(name, needs *yaml.Node) {
				var set rawx.Capabilities
				r.capabilities(&set)(needs)
				(*target)[name.Value] = set
			})
		}
	}
	switch {
	case isNull(n):
		r.fail(n, "say what the tool needs, such as [read], or [] for nothing")
	case n.Kind == yaml.MappingNode:
		r.object(n, keys{
			"endpoint": r.capabilities(&class.Endpoint),
			"paths":    arguments(&class.Paths),
			"urls":     arguments(&class.URLs),
		})
	default:
		r.capabilities(&class.Endpoint)(n)
	}
	return class
}
