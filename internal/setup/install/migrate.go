package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/git"
)

// migrate takes out the entries that earlier versions wrote in a project and its worktrees, and puts the gateway in front of its servers.
func (c *Client) migrate(project string, hook Hook, o *Outcome) error {
	// All are read first, since worktrees may share one file.
	earlier := map[string]Hook{}
	for _, dir := range checkouts(project) {
		if entries, _ := c.ProjectEntries(dir); len(entries) > 0 { // a file that the client cannot load governs nothing
			earlier[dir] = entries[0].Hook
		}
	}
	for _, dir := range checkouts(project) {
		own := hook
		switch old, has := earlier[dir]; {
		case dir == project:
		case !has:
			continue
		case c.projectFile(dir) == c.projectFile(project):
		case old.Home != hook.Home:
			o.warn("the worktree %s keeps its entry, which belongs to another Remit home", dir)
			continue
		default:
			// Each worktree keeps the agent that it had.
			own.Agent = old.Agent
			if err := c.bind(hook.Home, dir, own.Agent, o); err != nil {
				return err
			}
		}
		if err := c.removeProjectEntries(dir, o); err != nil {
			return err
		}
		servers, warnings, err := c.Wrap(dir, own)
		if err != nil {
			// The hook then judges those servers' calls.
			warnings = append(warnings, "not every MCP server is behind the gateway: "+err.Error())
		}
		o.Servers, o.Warnings = append(o.Servers, servers...), append(o.Warnings, warnings...)
	}
	// A worktree that was bound through its main checkout needs its own binding if that has just regained another agent.
	return c.bind(hook.Home, project, hook.Agent, o)
}

func namesAgent(entry Entry) bool { return !entry.IsUsers() }

func setsAgent(line string) bool { return strings.Contains(line, settings.AgentVariable) }

// removeProjectEntries takes the entries that name an agent out of one work tree, with the variable that went with them.
func (c *Client) removeProjectEntries(dir string, o *Outcome) error {
	if c.Settings.VariableFile != "" {
		if err := c.unsetVariable(filepath.Join(dir, c.Settings.VariableFile)); err != nil {
			return err
		}
	}
	path := filepath.Join(dir, c.Settings.File)
	if !mentionsRemit(path) {
		return nil
	}
	file, err := settings.Load(path, c.Settings.Dialect)
	if err != nil {
		return err
	}
	entries, tracked := c.entries(file, namesAgent), isTracked(path)
	if tracked {
		all := len(entries)
		if entries = slices.DeleteFunc(entries, func(entry Entry) bool { return !entry.Intact }); len(entries) < all {
			o.warn("git tracks %s, so the entry that was written there by hand stays, and goes on judging", path)
		}
	}
	if len(entries) == 0 {
		return nil
	}
	c.stripProject(file, entries)
	o.Cleaned = append(o.Cleaned, path)
	content := file.Content()
	if tracked {
		content = c.asStaged(file, entries[0].Hook)
	} else if file.IsEmpty() {
		content = ""
	}
	return c.saveMigrated(path, content, tracked)
}

func (c *Client) stripProject(file *settings.Document, entries []Entry) {
	if c.Settings.VariableFile == "" {
		file.Remove("env", settings.AgentVariable)
	}
	removeEntries(file, entries)
}

// asStaged returns the content in git's index if the stripped file differs from that only by
// what an installation and its removal do, such as dropping an empty list. Otherwise it returns the file's.
func (c *Client) asStaged(stripped *settings.Document, hook Hook) string {
	staged, err := git.Staged(splitAtProject(stripped.Path))
	if err != nil {
		return stripped.Content()
	}
	trial, err := settings.Parse(stripped.Path, staged, c.Settings.Dialect)
	if err != nil || len(c.entries(trial, namesAgent)) > 0 || trial.Push(c.group(hook, c.Protocol.Event), "hooks", c.Protocol.Event) != nil {
		return stripped.Content()
	}
	if c.Settings.VariableFile == "" && trial.Set(hook.Agent, "env", settings.AgentVariable) != nil {
		return stripped.Content()
	}
	if c.stripProject(trial, c.entries(trial, namesAgent)); trial.Content() != stripped.Content() {
		return stripped.Content()
	}
	return staged
}

func (c *Client) unsetVariable(path string) error {
	before, err := settings.ReadFile(path)
	if after := settings.WithoutLines(before, setsAgent); err == nil && after != before {
		return c.saveMigrated(path, after, isTracked(path))
	}
	return err
}

// saveMigrated removes a file that held nothing else, unless git tracks it.
func (c *Client) saveMigrated(path, content string, tracked bool) error {
	if content != "" || tracked || settings.IsLink(path) {
		if err := settings.WriteFile(path, content); err != nil {
			return err
		}
		return c.stopIgnoring(path)
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	if folder := filepath.Dir(path); !settings.IsLink(folder) {
		_ = os.Remove(folder) // fails, as it should, if the folder holds anything else
	}
	return c.stopIgnoring(path)
}

// stopIgnoring lets a file into git again, unless it may hold the person's keys.
func (c *Client) stopIgnoring(path string) error {
	if _, name := splitAtProject(path); name == c.Settings.PrivateFile && !isAbsent(path) && !isTracked(path) {
		return nil
	}
	return letIntoGit(path)
}
