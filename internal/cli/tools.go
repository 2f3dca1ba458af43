package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/pins"
	"example.com/remit/internal/text"
)

func (a *app) toolsCommand() *cobra.Command {
	var agent string
	accept := &cobra.Command{
		Use: "accept SERVER [TOOL...]", Short: "Accept the new definitions of a server's tools, or of some", Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if agent, err = a.chooseAgent(agent, ""); err != nil {
				return err
			}
			return a.acceptTools(agent, args[0], args[1:])
		},
	}
	accept.Flags().StringVar(&agent, "agent", "", "the agent (default: the one agent of this project)")
	list := &cobra.Command{
		Use: "list", Short: "Show how each held tool has changed", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.listHeldTools() },
	}
	return group("tools", "Review the MCP tools that are held because their definition changed", list, accept)
}

type heldTool struct {
	Agent  string `json:"agent"`
	Server string `json:"server"`
	Tool   string `json:"tool"`
	Was    string `json:"was"`
	Is     string `json:"is"`
}

func (a *app) listHeldTools() error {
	servers, err := pins.All(a.governor.Home())
	if err != nil {
		return err
	}
	held := []heldTool{}
	for _, server := range servers {
		if err := pins.Edit(a.governor.Home(), server.Agent, server.Name, func(now *pins.Server) error { now.Shown = server.Changed; return nil }); err != nil {
			return err
		}
		for _, tool := range slices.Sorted(maps.Keys(server.Changed)) {
			held = append(held, heldTool{server.Agent, server.Name, tool, server.Pinned[tool], server.Changed[tool]})
			a.say("%s", text.Printable(fmt.Sprintf("%s of %s, for agent:%s", tool, server.Name, server.Agent)))
			a.say("  was: %s", text.Printable(server.Pinned[tool]))
			a.say("  is:  %s", text.Printable(server.Changed[tool]))
		}
	}
	if len(held) == 0 {
		a.say("No tool is held.")
	}
	return emit(a, held)
}

func (a *app) acceptTools(agent, server string, tools []string) error {
	err := pins.Edit(a.governor.Home(), agent, server, func(pinned *pins.Server) error {
		if len(tools) == 0 {
			tools = slices.Sorted(maps.Keys(pinned.Changed))
		}
		if len(tools) == 0 || slices.ContainsFunc(tools, func(tool string) bool { return pinned.Changed[tool] == "" }) {
			return fmt.Errorf("agent:%s has no such held tool of %s: `remit tools list` shows those that are", agent, server)
		}
		tools = slices.Compact(slices.Sorted(slices.Values(tools)))
		for _, tool := range tools {
			if err := pinned.Accept(tool); err != nil {
				return err
			}
		}
		return a.governor.Log().Append(&audit.Entry{Point: audit.CLI, Agent: a.governor.Actor, Change: fmt.Sprintf("accept for agent:%s the tools %v of %s", agent, tools, server)})
	})
	if err != nil {
		return err
	}
	a.say("Accepted %d tool(s) of %s", len(tools), text.Printable(server))
	return emit(a, tools)
}
