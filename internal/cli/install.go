package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/client"
	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/setup/project"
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
	cmd := clientCommand("install CLIENT [--agent ID]", "Wire a client's hook in this project", func(client *install.Client, dir string) error {
		agent, err := a.chooseAgent(agent, "")
		if err != nil {
			return err
		}
		hook, err := install.NewHook(a.governor.Home())
		if err != nil {
			return err
		}
		hook.Agent = agent
		installed, err := a.install(client, dir, hook)
		if err != nil {
			return err
		}
		return emit(a, installed)
	})
	cmd.Flags().StringVar(&agent, "agent", "", "the agent that the client acts as (default: the one agent of this project)")
	return cmd
}

func (a *app) install(client *install.Client, dir string, hook install.Hook) (installation, error) {
	warnings, err := client.Install(dir, hook)
	if err != nil {
		return installation{}, err
	}
	a.say("Installed the %s hook for agent:%s in %s", client.Title, hook.Agent, client.SettingsPath(dir))
	servers, more := a.wrapServers(client, dir, hook)
	warnings = append(warnings, more...)
	if _, err := a.governor.Policy(hook.Agent); err != nil {
		warnings = append(warnings, "every call is blocked for now: "+err.Error())
	}
	for _, warning := range warnings {
		a.hint("Warning: %s", warning)
	}
	if client.Settings.NextStep != "" {
		a.hint("%s", client.Settings.NextStep)
	}
	return installation{client.Name, hook.Agent, dir, client.SettingsPath(dir), hook.Command(client.Name), servers, warnings}, nil
}

// wrapServers only warns of a failure, since the hook then judges those servers' calls.
func (a *app) wrapServers(client *install.Client, dir string, hook install.Hook) (names, warnings []string) {
	servers, warnings, err := client.Wrap(dir, hook)
	if err != nil {
		return nil, append(warnings, "not every MCP server is behind the gateway: "+err.Error())
	}
	for _, server := range servers {
		names = append(names, server.Name)
		a.say("Put the gateway in front of the MCP server %q in %s; its tools are mcp__%s__*", server.Name, server.File, server.PolicyName())
	}
	return names, warnings
}

func (a *app) uninstallCommand() *cobra.Command {
	return clientCommand("uninstall CLIENT", "Take a client's hook out of this project", func(client *install.Client, dir string) error {
		restored, serversErr := client.Unwrap(dir)
		removed, err := client.Uninstall(dir)
		if err != nil {
			return err
		}
		if serversErr != nil {
			a.hint("Warning: an MCP server may still be behind the gateway: %v", serversErr)
		}
		for _, server := range restored {
			a.say("Restored the MCP server %q in %s", server.Name, server.File)
		}
		if removed {
			a.say("Removed the %s hook from %s", client.Title, client.SettingsPath(dir))
		} else {
			a.say("%s has no Remit hook in %s", client.Title, dir)
		}
		return emit(a, struct {
			Client  string `json:"client"`
			Removed bool   `json:"removed"`
		}{client.Name, removed})
	})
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
