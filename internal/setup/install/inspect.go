package install

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/enforce/launcher/prefix"
	"example.com/remit/internal/text"
)

// UserEntries returns Remit's hooks in the user's own settings.
func (c *Client) UserEntries() ([]Entry, error) {
	path, err := c.Settings.UserFile.Path()
	if err != nil {
		return nil, err
	}
	return c.entriesIn(path, Entry.IsUsers)
}

// ProjectEntries returns the hooks in a project's settings, which an earlier version or the person wrote.
func (c *Client) ProjectEntries(project string) ([]Entry, error) {
	return c.entriesIn(c.projectFile(project), namesAgent)
}

func (c *Client) projectFile(project string) string {
	if c.Settings.InMainCheckout {
		project = inMainCheckout(project)
	}
	return filepath.Join(project, c.Settings.File)
}

// entriesIn fails for a file that cannot be loaded only if it seems to hold Remit's hook.
func (c *Client) entriesIn(path string, matches func(Entry) bool) ([]Entry, error) {
	if !mentionsRemit(path) {
		return nil, nil
	}
	file, err := settings.Load(path, c.Settings.Dialect)
	if err != nil {
		return nil, err
	}
	return c.entries(file, matches), nil
}

func mentionsRemit(path string) bool {
	content, err := settings.ReadFile(path)
	return err != nil || strings.Contains(content, "remit") || strings.Contains(content, "/launchers/")
}

// Reinstall tells the person how to mend an installation.
func (c *Client) Reinstall(agent string) string {
	return "run: remit install " + c.Name + " --agent " + text.ShellWord(cmp.Or(agent, "ID"))
}

// Obstacles returns what would keep a session that starts in dir from running an intact entry for an agent.
func (c *Client) Obstacles(dir string, entry Entry, agent string) ([]settings.Obstacle, error) {
	file, err := settings.Load(entry.File, c.Settings.Dialect)
	if err != nil {
		return nil, err
	}
	obstacles, err := c.Settings.Obstacles(dir, entry.Entry)
	for i, obstacle := range obstacles {
		switch {
		case obstacle.PinIn == "":
		case isTracked(obstacle.PinIn):
			obstacles[i].Fix += ", or run `git rm --cached " + text.ShellWord(obstacle.PinIn) + "` and install again"
		default:
			obstacles[i].Fix += ", or in " + dir + " " + c.Reinstall(agent)
		}
	}
	problems := c.launcherProblems(file, entry)
	if file.BOM != "" && !c.Settings.Dialect.BOM {
		problems = append(problems, file.Path+" starts with a byte order mark, so "+c.Title+" does not load it")
	}
	for _, problem := range problems {
		obstacles = append(obstacles, settings.Obstacle{Problem: problem, Fix: c.Reinstall(agent), Certain: true})
	}
	return obstacles, err
}

func (c *Client) launcherProblems(file *settings.Document, entry Entry) (problems []string) {
	if entry.Prefix == "" {
		return nil
	}
	if settings.Decoded[string](file.Find(c.prefixSetting()...)) != entry.Prefix {
		problems = append(problems, c.Protocol.PrefixVariable+" in "+file.Path+" is not Remit's launcher")
	}
	script, _ := settings.ReadFile(entry.Prefix) // one that cannot be read is not as it was written
	if _, err := exec.LookPath(entry.Prefix); err != nil {
		problems = append(problems, "the launcher "+entry.Prefix+" is missing or cannot be run, so every shell command fails")
	} else if script != prefix.Script(entry.Hook.Program, entry.Hook.Home, c.Name) {
		problems = append(problems, "the launcher "+entry.Prefix+" is old or was edited")
	}
	return problems
}
