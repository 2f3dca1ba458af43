package install

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
)

// Server is an MCP server in a client's settings for the project.
type Server struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Command is the server's own. It is empty for a server that the client reaches by URL.
	Command []string `json:"command,omitempty"`
	// Gateway is the one that Install put in front of it, if any.
	Gateway *Hook `json:"-"`
	// ByHand is set if the person has written a `remit mcp` command of their own, which Install leaves alone.
	ByHand bool `json:"-"`

	// gatewayArguments are those before the server's command.
	gatewayArguments []string
}

// ownArguments is how many of a gateway's arguments Install writes. The person may add options after them.
const ownArguments = 7

func (h Hook) gatewayCommand(server string) (program string, arguments []string) {
	program = h.Program
	if filepath.Base(program) == fastBinary {
		program = filepath.Join(filepath.Dir(program), "remit")
	}
	return program, []string{"mcp", "--agent", h.Agent, "--name", server, "--home", h.Home}
}

func serversIn(file settings.ServerFile) (servers []Server) {
	for _, listed := range file.Servers() {
		servers = append(servers, newServer(listed))
	}
	return servers
}

func newServer(listed settings.Server) Server {
	server := Server{Name: listed.Name, File: listed.File}
	program, arguments := listed.Program, listed.Arguments
	end := slices.Index(arguments, "--")
	switch {
	case program == "":
	case end >= ownArguments && end+1 < len(arguments) &&
		slices.Equal([]string{arguments[0], arguments[1], arguments[3], arguments[5]}, []string{"mcp", "--agent", "--name", "--home"}):
		server.Gateway = &Hook{Program: program, Agent: arguments[2], Home: arguments[6]}
		server.gatewayArguments, server.Command = arguments[:end+1], arguments[end+1:]
	default:
		server.Command = append([]string{program}, arguments...)
		server.ByHand = filepath.Base(program) == "remit" && slices.Index(arguments, "mcp") == 0
	}
	return server
}

// PolicyName is what a policy calls the server once it is behind a gateway.
func (s Server) PolicyName() string {
	if kind := mcptools.KindOfCommand(s.Command); kind != "" {
		return kind
	}
	return mcptools.ServerNamed(s.Name)
}

// IsBrowser reports whether the server is one that drives a browser.
func (s Server) IsBrowser() bool { return mcptools.IsBrowser(s.PolicyName()) }

// Warning says what a gateway cannot do for this server, if anything.
func (s Server) Warning() string {
	if option := mcptools.ProxyObstacle(s.Command); option != "" && s.IsBrowser() {
		return fmt.Sprintf("%s keeps the browser of %q from Remit's proxy, so its pages can contact refused hosts and show them in frames", option, s.Name)
	}
	return ""
}

// Servers returns the MCP servers that the client's settings list for this project alone.
func (c *Client) Servers(dir string) (servers []Server, err error) {
	files, err := c.Settings.ServerFiles(dir)
	for _, file := range files {
		servers = append(servers, serversIn(file)...)
	}
	return servers, err
}

// Wrap puts the gateway in front of each of those servers that the client starts. One that it reaches
// by URL is left to the hook, since the client holds its credentials. It returns the servers wrapped.
func (c *Client) Wrap(dir string, hook Hook) (wrapped []Server, warnings []string, err error) {
	err = c.editServers(dir, func(file settings.ServerFile, server Server) error {
		if server.Command == nil || server.ByHand {
			return nil
		}
		wrapped = append(wrapped, server)
		for _, warning := range []string{server.Warning(), c.committable(dir, server.File)} {
			if warning != "" && !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
		program, arguments := hook.gatewayCommand(server.Name)
		if server.Gateway == nil {
			return file.Wrap(server.Name, program, append(arguments, "--"))
		}
		if server.Gateway.Program == program && slices.Equal(server.gatewayArguments[:ownArguments], arguments) {
			return nil
		}
		if err := file.Unwrap(server.Name, len(server.gatewayArguments)); err != nil {
			return err
		}
		return file.Wrap(server.Name, program, append(arguments, server.gatewayArguments[ownArguments:]...))
	})
	return wrapped, warnings, err
}

// Unwrap undoes Wrap, and returns the servers restored.
func (c *Client) Unwrap(dir string) (restored []Server, err error) {
	err = c.editServers(dir, func(file settings.ServerFile, server Server) error {
		if server.Gateway == nil {
			return nil
		}
		restored = append(restored, server)
		return file.Unwrap(server.Name, len(server.gatewayArguments))
	})
	return restored, err
}

// editServers makes the edits that it can, so that one unsound file or entry does not keep the gateway from the rest.
func (c *Client) editServers(dir string, edit func(settings.ServerFile, Server) error) error {
	files, err := c.Settings.ServerFiles(dir)
	for _, file := range files {
		for _, server := range serversIn(file) {
			err = errors.Join(err, edit(file, server))
		}
		err = errors.Join(err, file.Save())
	}
	return err
}

// committable warns of a file that unlike the clients' other settings is meant to be shared.
func (c *Client) committable(dir, file string) string {
	if !git.FindsRepository(dir) || filepath.Base(file) != c.Settings.SharedServers {
		return ""
	}
	if git.Ignores(dir, file) {
		return ""
	}
	return c.Settings.SharedServers + " now holds paths of this machine: do not commit that change"
}
