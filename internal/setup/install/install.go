// Package install puts Remit's hook in a coding client's settings for one
// project, takes it out again, and finds what would keep the client from running it.
package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// hookTimeout is how many seconds a client waits for the hook, which gives up well before.
const hookTimeout = 30

// Client is a coding client that Remit can govern.
type Client struct {
	// Name is the client on Remit's command line, Title in its makers' words.
	Name, Title string
	// Settings is the file that holds the hook, relative to the project.
	Settings string
	// Event is the hook event that comes before a tool runs.
	Event string
	// ShellTool is the name by which the hook knows a shell command.
	ShellTool string
	// NextStep is what the person must still do after installing, if anything.
	NextStep string

	// inMainCheckout is set if, in a git worktree, the client reads the main checkout's Settings.
	inMainCheckout bool
	dialect        dialect
	// matcher selects every tool.
	matcher string
	// handler is the settings entry for the hook, but for its command.
	handler handler
	// variable is where the agent's id is set for its commands. If nil, that is "env" in the settings.
	variable *variableFile
	// serverFiles loads the files that list the project's MCP servers.
	serverFiles func(project string) ([]serverFile, error)
	// obstacles finds what would keep the client from running an installed hook.
	obstacles func(project string, entry Entry) ([]Obstacle, error)
}

// Clients returns every client, the default first.
func Clients() []*Client { return []*Client{claudeCode(), codex(), gemini()} }

// Names returns the name of every client.
func Names() []string {
	var names []string
	for _, client := range Clients() {
		names = append(names, client.Name)
	}
	return names
}

// Find returns the client with this name.
func Find(name string) (*Client, error) {
	for _, client := range Clients() {
		if client.Name == name {
			return client, nil
		}
	}
	return nil, fmt.Errorf("unknown client %q: use one of %s", name, strings.Join(Names(), ", "))
}

// group and handler are the form that all three clients give to a hook.
type group struct {
	Matcher string    `json:"matcher"`
	Hooks   []handler `json:"hooks"`
}

type handler struct {
	Name      string `json:"name,omitempty"`
	Type      string `json:"type"`
	Command   string `json:"command"`
	Timeout   int    `json:"timeout"`
	OnFailure string `json:"onFailure,omitempty"`
}

func (c *Client) group(hook Hook) group {
	h := c.handler
	h.Type, h.Command = "command", hook.Command(c.Name)
	return group{Matcher: c.matcher, Hooks: []handler{h}}
}

// Install makes hook the project's one Remit hook for this client. It returns
// warnings about what it had to leave to the person.
func (c *Client) Install(project string, hook Hook) (warnings []string, err error) {
	settings, err := c.load(project)
	if err != nil {
		return nil, err
	}
	entries := c.entries(settings)
	if len(entries) != 1 || !entries[0].Intact || entries[0].Hook != hook {
		c.removeEntries(settings)
		if err := settings.push(c.group(hook), "hooks", c.Event); err != nil {
			return nil, err
		}
	}
	if c.variable == nil {
		if err := settings.set(hook.Agent, "env", agentVariable); err != nil {
			return nil, err
		}
	}
	if err := settings.save(); err != nil {
		return nil, err
	}

	files := []string{settings.path}
	if c.variable != nil {
		if err := c.variable.set(project, hook.Agent); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s is not set for the agent's commands: %v", agentVariable, err))
		} else {
			files = append(files, filepath.Join(project, c.variable.name))
		}
	}
	for _, file := range files {
		if err := keepOutOfGit(file); err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings, nil
}

// Uninstall takes out all that Install put in, and reports whether there was a hook.
func (c *Client) Uninstall(project string) (found bool, err error) {
	settings, err := c.load(project)
	if err != nil {
		return false, err
	}
	found = c.removeEntries(settings)
	if c.variable == nil {
		settings.remove("env", agentVariable)
	}
	if err := settings.save(); err != nil {
		return false, err
	}

	files := []string{settings.path}
	if c.variable != nil {
		if err := c.variable.unset(project); err != nil {
			return found, err
		}
		files = append(files, filepath.Join(project, c.variable.name))
	}
	for _, file := range files {
		if err := letIntoGit(file); err != nil {
			return found, err
		}
	}
	for _, file := range files {
		if folder := filepath.Dir(file); found && !isLink(folder) {
			_ = os.Remove(folder) // fails, as it should, if the folder holds anything else
		}
	}
	return found, nil
}

// SettingsPath returns the file that holds the project's hook.
func (c *Client) SettingsPath(project string) string {
	if c.inMainCheckout {
		top, prefix := mainCheckout(project)
		project = filepath.Join(top, prefix)
	}
	return filepath.Join(project, c.Settings)
}

func (c *Client) load(project string) (*document, error) {
	return loadDocument(c.SettingsPath(project), c.dialect)
}
