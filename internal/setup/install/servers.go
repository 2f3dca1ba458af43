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
	// Remote is set for a server that is given by URL.
	Remote *settings.Remote `json:"-"`

	// gatewayArguments are those that do not name the server.
	gatewayArguments []string
	isOverridable    bool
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
	server := Server{Name: listed.Name, File: listed.File, Remote: listed.Remote, isOverridable: listed.IsOverridable}
	program, arguments := listed.Program, listed.Arguments
	isOwn := len(arguments) > ownArguments &&
		slices.Equal([]string{arguments[0], arguments[1], arguments[3], arguments[5]}, []string{"mcp", "--agent", "--name", "--home"})
	switch end := slices.Index(arguments, "--"); {
	case isOwn && listed.Remote != nil:
		server.gatewayArguments = settings.WithoutRemoteOptions(arguments)
	case program == "" || listed.Remote != nil:
		return server
	case isOwn && end >= ownArguments && end+1 < len(arguments):
		server.gatewayArguments, server.Command = arguments[:end], arguments[end+1:]
	default:
		server.Command = append([]string{program}, arguments...)
		server.ByHand = filepath.Base(program) == "remit" && slices.Index(arguments, "mcp") == 0
		return server
	}
	server.Gateway = &Hook{Program: program, Agent: arguments[2], Home: arguments[6]}
	return server
}

// IsTracked reports whether wrapping the server would edit a file that git tracks, which Remit does not do.
func (s Server) IsTracked() bool { return !s.isOverridable && isTracked(s.File) }

// hasOwnOptions reports whether the person has added options to the gateway, which unwrapping would lose.
func (s Server) hasOwnOptions() bool { return len(s.gatewayArguments) > ownArguments }

// wrap puts a gateway in front of the server, in the place of any other, whose options it keeps.
func (s Server) wrap(file settings.ServerFile, hook Hook) error {
	program, arguments := hook.gatewayCommand(s.Name)
	if s.Gateway != nil {
		if s.Gateway.Program == program && slices.Equal(s.gatewayArguments[:ownArguments], arguments) {
			return nil
		}
		if err := s.unwrap(file); err != nil {
			return err
		}
		arguments = append(arguments, s.gatewayArguments[ownArguments:]...)
	}
	if s.Remote != nil {
		return file.WrapRemote(s.Name, program, arguments)
	}
	return file.Wrap(s.Name, program, append(arguments, "--"))
}

func (s Server) unwrap(file settings.ServerFile) error {
	switch {
	case s.Gateway == nil:
		return nil
	case s.Remote != nil:
		return file.UnwrapRemote(s.Name)
	}
	return file.Unwrap(s.Name, len(s.gatewayArguments)+1)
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

// LeftToTheHook says that an obstacle keeps the server from the gateway.
func (s Server) LeftToTheHook(obstacle string) string {
	return fmt.Sprintf("the MCP server %q is not behind the gateway, since %s, so only the hook judges its calls", s.Name, obstacle)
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

// Wrap puts the gateway in front of each of those servers, unless the launcher will or something is in the way.
// It returns the servers that are behind the gateway from now on.
func (c *Client) Wrap(dir string, hook Hook) (wrapped []Server, warnings []string, err error) {
	warn := func(warning string) {
		if warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	err = c.editServers(dir, func(file settings.ServerFile, server Server) error {
		var obstacle string
		switch {
		case server.Remote != nil:
			obstacle = server.Obstacle()
		case server.Command == nil || server.ByHand:
			return nil
		case server.IsTracked() && !c.HasLauncher() && !server.hasOwnOptions():
			obstacle = "git tracks " + server.File
		}
		warn(server.Warning())
		if obstacle != "" {
			warn(server.LeftToTheHook(obstacle))
			return server.unwrap(file)
		}
		wrapped = append(wrapped, server)
		switch {
		case server.Remote == nil && (c.HasLauncher() || server.IsTracked()) && server.hasOwnOptions():
			return nil
		case server.Remote == nil && c.HasLauncher():
			return server.unwrap(file)
		case !c.HasLauncher():
			if err := keepOutOfGit(server.File); err != nil {
				warn(err.Error())
			}
		}
		return server.wrap(file, hook)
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
		return server.unwrap(file)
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
