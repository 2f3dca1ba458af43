package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/client"
	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
)

// installation is the result of installing the hook in a client.
type installation struct {
	Client   string `json:"client"`
	Agent    string `json:"agent"`
	Project  string `json:"project"`
	Settings string `json:"settings"`
	Command  string `json:"command"`
	// Servers are the names of the MCP servers that are now behind the gateway.
	Servers  []string `json:"servers,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func (a *app) installCommand() *cobra.Command {
	var agent string
	cmd := clientCommand("install CLIENT [--agent ID]", "Govern a client in this project", func(client *install.Client, dir string) error {
		agent, err := a.chooseAgent(cmp.Or(agent, client.AgentAt(a.governor.Home(), dir)), "")
		if err != nil {
			return err
		}
		hook, err := install.NewHook(a.governor.Home())
		if err != nil {
			return err
		}
		hook.Agent = agent
		if err := a.refit(dir); err != nil {
			return err
		}
		installed, err := a.install(client, dir, hook)
		if err != nil {
			return err
		}
		a.sayFound(store.Agent(agent))
		return emit(a, installed)
	})
	cmd.Flags().StringVar(&agent, "agent", "", "the agent that the client acts as (default: the one that it has, or the one agent of this project)")
	return cmd
}

func (a *app) install(client *install.Client, root string, hook install.Hook) (installation, error) {
	dir, err := project.WorkingDir()
	if err != nil {
		return installation{}, err
	}
	outcome, err := client.Install(root, dir, hook)
	err = errors.Join(err, sync.Reconcile(a.governor))
	outcome.Warnings = append(outcome.Warnings, install.RenewSandboxes(a.governor)...)
	if _, err := a.governor.Policy(hook.Agent); err != nil {
		outcome.Warnings = append(outcome.Warnings, "every call is blocked for now: "+err.Error())
	}
	for _, warning := range outcome.Warnings {
		a.hint("Warning: %s", warning)
	}
	if err != nil {
		return installation{}, err
	}
	a.say("Installed the %s hook for agent:%s in %s", client.Title, hook.Agent, outcome.Settings)
	for _, file := range outcome.Cleaned {
		a.say("Removed the earlier entry from %s", file)
	}
	for _, file := range outcome.Pinned {
		a.say("Pinned the hook and the launcher in %s", file)
	}
	var servers []string
	for _, server := range outcome.Servers {
		servers = append(servers, server.Name)
		a.say("Put the gateway in front of the MCP server %q of %s; its tools are mcp__%s__*", server.Name, server.File, server.PolicyName())
	}
	if client.Settings.NextStep != "" {
		a.hint("%s", client.Settings.NextStep)
	}
	command := install.Hook{Program: hook.Program, Home: hook.Home}.Command(client.Name)
	return installation{client.Name, hook.Agent, root, outcome.Settings, command, servers, outcome.Warnings}, nil
}

// clientCommand returns a command that acts on one client in the current project.
func clientCommand(use, short string, run func(client *install.Client, dir string) error) *cobra.Command {
	return &cobra.Command{
		Use:                   use,
		Short:                 short + ": " + strings.Join(client.Names(), ", "),
		Args:                  cobra.ExactArgs(1),
		ValidArgs:             client.Names(),
		DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, args []string) error {
			client, err := install.Find(args[0])
			if err != nil {
				return usageError{err}
			}
			dir, err := project.Root()
			if err != nil {
				return err
			}
			return run(client, dir)
		},
	}
}
