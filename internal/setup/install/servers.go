package install

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/client/settings"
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

// IsTracked reports whether git tracks the server's file, which Remit therefore does not edit.
func (s Server) IsTracked() bool { return isTracked(s.File) }

// hasOwnOptions reports whether the person has added options to the gateway, which unwrapping would lose.
func (s Server) hasOwnOptions() bool { return len(s.gatewayArguments) > ownArguments+1 }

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

// HasLauncher reports whether the client starts its commands and servers through Remit's launcher,
// which puts the gateway in front of a server as it starts.
func (c *Client) HasLauncher() bool { return c.Protocol.PrefixVariable != "" }

// Wrap puts the gateway in front of each of those servers that the client starts, unless the launcher will or git
// tracks its file. One that is reached by URL is left to the hook, since the client holds its credentials.
// It returns the servers that are behind the gateway from now on.
func (c *Client) Wrap(dir string, hook Hook) (wrapped []Server, warnings []string, err error) {
	warn := func(warning string) {
		if warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	err = c.editServers(dir, func(file settings.ServerFile, server Server) error {
		if server.Command == nil || server.ByHand {
			return nil
		}
		warn(server.Warning())
		if c.HasLauncher() || server.IsTracked() {
			if c.HasLauncher() || server.hasOwnOptions() {
				wrapped = append(wrapped, server)
			} else {
				warn(fmt.Sprintf("git tracks %s, so the MCP server %q is not behind the gateway, and only the hook judges its calls", server.File, server.Name))
			}
			if server.Gateway == nil || server.hasOwnOptions() {
				return nil
			}
			return file.Unwrap(server.Name, len(server.gatewayArguments))
		}
		wrapped = append(wrapped, server)
		if err := keepOutOfGit(server.File); err != nil {
			warn(err.Error())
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
