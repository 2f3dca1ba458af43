package install

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/text"
)

// Entry is one of Remit's hooks in a client's settings.
type Entry struct {
	settings.Entry
	Hook Hook
	// Intact is set if the entry is just as Install writes it, and so sees every tool and fails closed.
	Intact bool
}

// Installed returns Remit's hooks in the project's settings for this client.
func (c *Client) Installed(project string) ([]Entry, error) {
	file, err := c.load(project)
	if err != nil {
		return nil, err
	}
	return c.entries(file), nil
}

// Mentioned reports whether settings that cannot be loaded seem to hold Remit's hook.
func (c *Client) Mentioned(project string) bool {
	content, err := settings.ReadFile(c.SettingsPath(project))
	return err != nil || strings.Contains(content, "remit")
}

// Reinstall tells the person how to mend an entry.
func (c *Client) Reinstall(entry Entry) string {
	return "run: remit install " + c.Name + " --agent " + text.ShellWord(cmp.Or(entry.Hook.Agent, "ID"))
}

// Obstacles returns what would keep the client from running an intact entry.
func (c *Client) Obstacles(project string, entry Entry) ([]settings.Obstacle, error) {
	file, err := c.load(project)
	if err != nil {
		return nil, err
	}
	obstacles, err := c.Settings.Obstacles(project, entry.Entry)
	if file.BOM != "" && !c.Settings.Dialect.BOM {
		obstacles = append(obstacles, settings.Obstacle{
			Problem: file.Path + " starts with a byte order mark, so " + c.Title + " does not load it",
			Fix:     c.Reinstall(entry),
			Certain: true,
		})
	}
	return obstacles, err
}

func (c *Client) entries(file *settings.Document) []Entry {
	var entries []Entry
	groups := settings.Elements(file.Find("hooks", c.Protocol.Event))
	for g := range groups {
		handlers := settings.Elements(settings.Child(&groups[g], "hooks"))
		for position := range handlers {
			command := settings.Decoded[string](settings.Child(&handlers[position], "command"))
			hook, ok := parseCommand(command, c.Name)
			if !ok {
				continue
			}
			want := c.group(hook)
			intact := settings.Decoded[string](settings.Child(&groups[g], "matcher")) == want.Matcher && equals(&handlers[position], want.Hooks[0])
			found := settings.Entry{Command: command, File: file.Path, Group: g, Position: position}
			entries = append(entries, Entry{Entry: found, Hook: hook, Intact: intact})
		}
	}
	return entries
}

func (c *Client) removeEntries(file *settings.Document) (found bool) {
	for _, entry := range slices.Backward(c.entries(file)) {
		path := []string{"hooks", c.Protocol.Event, strconv.Itoa(entry.Group)}
		if len(settings.Elements(settings.Child(file.Find(path...), "hooks"))) > 1 {
			path = append(path, "hooks", strconv.Itoa(entry.Position))
		}
		file.Remove(path...)
		found = true
	}
	return found
}

// equals compares all members, since one more, such as "async", can defeat a hook.
func equals(value *hujson.Value, want settings.Handler) bool {
	var members map[string]any
	encoded, err := json.Marshal(want)
	return err == nil && json.Unmarshal(encoded, &members) == nil && reflect.DeepEqual(settings.Decoded[map[string]any](value), members)
}
