// Package install puts Remit's entries in the user's settings for a coding client and binds projects to
// agents. It takes them out again, and finds what would keep the client from running them.
package install

import (
	"errors"
	"fmt"
	"slices"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/state/binding"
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

// Outcome is what an installation or a removal did.
type Outcome struct {
	// Settings is the user's file that holds or held the entries.
	Settings string
	// Cleaned are the project's files that an entry was taken out of, and Pinned those that now hold Remit's values.
	Cleaned, Pinned []string
	// Servers are those that are now behind the gateway, or that were restored.
	Servers []Server
	// Released is set if the project was bound, and Removed if the user's entries went with it.
	Released, Removed bool
	// Remaining are the projects that the user's entries stay for.
	Remaining []string
	// Warnings say what was left to the person.
	Warnings []string
}

func (o *Outcome) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(o.Warnings, warning) {
		o.Warnings = append(o.Warnings, warning)
	}
}

// Check returns the error that Install would stop at, and writes nothing.
func (c *Client) Check(hook Hook) error {
	hook.Agent = ""
	_, _, err := c.prepareUserFile(hook)
	return err
}

// Install has the client act as the hook's agent in a project. Dir is the folder in it that the person works in.
func (c *Client) Install(project, dir string, hook Hook) (o Outcome, err error) {
	shared := Hook{Program: hook.Program, Home: hook.Home}
	if err := c.addUserEntries(shared, &o, func() error { return c.bind(hook.Home, project, hook.Agent, &o) }); err != nil {
		return o, err
	}
	for _, folder := range slices.Compact(append([]string{dir}, checkouts(project)...)) {
		c.pin(folder, shared, &o)
	}
	return o, c.migrate(project, hook, &o)
}

func (c *Client) addUserEntries(hook Hook, o *Outcome, bind func() error) error {
	file, found, err := c.prepareUserFile(hook)
	if err != nil {
		return err
	}
	o.Settings = file.Path
	// In this order no entry refers to what is not there yet, and the project is never without one.
	if err := c.writeLauncher(hook, found); err != nil {
		return err
	}
	if err := bind(); err != nil {
		return err
	}
	if err := c.saveEdited(hook.Home, file, found); err != nil {
		return err
	}
	if err := c.setStartRule(hook.Home, true); err != nil {
		o.warn("%s will ask about each command that runs in the sandbox: %v", c.Title, err)
	}
	if isTracked(file.Path) {
		o.warn("git tracks %s, and Remit's entries there hold paths of this machine", file.Path)
	}
	return nil
}

// Uninstall releases a project with its worktrees, and takes the user's entries out if it was the client's last.
func (c *Client) Uninstall(project, home string) (o Outcome, err error) {
	file, err := c.loadUserFile()
	if err != nil {
		return o, err
	}
	o.Settings = file.Path
	if bindings, _ := binding.Load(home); bindings.IsEverywhere(c.Name) { // A failure is warned of below.
		return o, fmt.Errorf("%s is governed in every project: run `remit uninstall --global` first", c.Title)
	}
	if err := c.leaveProject(project, home, &o); err != nil {
		return o, err
	}
	if err := c.checkHome(file, home); err != nil {
		o.warn("%v", err)
		return o, c.release(home, project, &o)
	}

	bindings, err := binding.Load(home)
	if err != nil && len(c.entries(file, Entry.IsUsers)) > 0 {
		o.warn("Remit could not tell which other projects %s was installed in (%v): run `remit install %s` in each", c.Title, err, c.Name)
	}
	if o.Remaining = c.projectsBesides(bindings, project); len(o.Remaining) > 0 {
		return o, c.release(home, project, &o)
	}
	return o, errors.Join(c.removeUserEntries(home, &o), c.release(home, project, &o))
}

// leaveProject takes out all that Remit has put in the files of a project and its worktrees.
func (c *Client) leaveProject(project, home string, o *Outcome) error {
	for _, dir := range checkouts(project) {
		if err := errors.Join(c.removeSandbox(dir, home), c.unpin(dir, home)); err != nil {
			return err
		}
		restored, err := c.Unwrap(dir)
		if o.Servers = append(o.Servers, restored...); err != nil {
			o.warn("an MCP server may still be behind the gateway: %v", err)
		}
		if err := c.removeProjectEntries(dir, o); err != nil {
			return err
		}
		for _, server := range restored {
			if err := c.stopIgnoring(server.File); err != nil {
				return err
			}
		}
	}
	return nil
}
