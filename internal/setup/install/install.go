// Package install puts Remit's hook in a coding client's settings for one
// project, takes it out again, and finds what would keep the client from running it.
package install

import (
	"fmt"
	"os"
	"path/filepath"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
)

// Client is a coding client whose settings Remit can edit.
type Client struct{ *adapter.Client }

// Clients returns every client, the default first.
func Clients() (clients []*Client) {
	for _, known := range client.All() {
		clients = append(clients, &Client{known})
	}
	return clients
}

// Find returns the client with this name.
func Find(name string) (*Client, error) {
	known, err := client.Find(name)
	if err != nil {
		return nil, err
	}
	return &Client{known}, nil
}

func (c *Client) group(hook Hook) settings.Group {
	h := c.Settings.Handler
	h.Type, h.Command = "command", hook.Command(c.Name)
	return settings.Group{Matcher: c.Settings.Matcher, Hooks: []settings.Handler{h}}
}

// Install makes hook the project's one Remit hook for this client. It returns
// warnings about what it had to leave to the person.
func (c *Client) Install(project string, hook Hook) (warnings []string, err error) {
	file, err := c.load(project)
	if err != nil {
		return nil, err
	}
	entries := c.entries(file)
	if len(entries) != 1 || !entries[0].Intact || entries[0].Hook != hook {
		c.removeEntries(file)
		if err := file.Push(c.group(hook), "hooks", c.Protocol.Event); err != nil {
			return nil, err
		}
	}
	if c.Settings.Variables == nil {
		if err := file.Set(hook.Agent, "env", settings.AgentVariable); err != nil {
			return nil, err
		}
	}
	if err := file.Save(); err != nil {
		return nil, err
	}

	files := []string{file.Path}
	if c.Settings.Variables != nil {
		if err := setAgent(c.Settings.Variables, project, hook.Agent); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s is not set for the agent's commands: %v", settings.AgentVariable, err))
		} else {
			files = append(files, filepath.Join(project, c.Settings.Variables.Name))
		}
	}
	for _, path := range files {
		if err := keepOutOfGit(path); err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings, nil
}

// Uninstall takes out all that Install put in, and reports whether there was a hook.
func (c *Client) Uninstall(project string) (found bool, err error) {
	file, err := c.load(project)
	if err != nil {
		return false, err
	}
	found = c.removeEntries(file)
	if c.Settings.Variables == nil {
		file.Remove("env", settings.AgentVariable)
	}
	if err := file.Save(); err != nil {
		return false, err
	}

	files := []string{file.Path}
	if c.Settings.Variables != nil {
		if err := unsetAgent(c.Settings.Variables, project); err != nil {
			return found, err
		}
		files = append(files, filepath.Join(project, c.Settings.Variables.Name))
	}
	for _, path := range files {
		if err := letIntoGit(path); err != nil {
			return found, err
		}
	}
	for _, path := range files {
		if folder := filepath.Dir(path); found && !settings.IsLink(folder) {
			_ = os.Remove(folder) // fails, as it should, if the folder holds anything else
		}
	}
	return found, nil
}

// SettingsPath returns the file that holds the project's hook.
func (c *Client) SettingsPath(project string) string {
	if c.Settings.InMainCheckout {
		top, prefix := git.MainCheckout(project)
		project = filepath.Join(top, prefix)
	}
	return filepath.Join(project, c.Settings.File)
}

func (c *Client) load(project string) (*settings.Document, error) {
	return settings.Load(c.SettingsPath(project), c.Settings.Dialect)
}
