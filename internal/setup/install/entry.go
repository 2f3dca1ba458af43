package install

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"example.com/remit/internal/text"
)

// Entry is one of Remit's hooks in a client's settings.
type Entry struct {
	Hook    Hook
	Command string
	// Intact is set if the entry is just as Install writes it, and so sees every tool and fails closed.
	Intact bool

	// file holds the entry, and group and position are its place among the event's hooks.
	file            string
	group, position int
}

// Obstacle is a reason why a client may not run an installed hook.
type Obstacle struct {
	Problem, Fix string
	// Certain is unset if the client has another way past it that Remit cannot see.
	Certain bool
}

// Installed returns Remit's hooks in the project's settings for this client.
func (c *Client) Installed(project string) ([]Entry, error) {
	settings, err := c.load(project)
	if err != nil {
		return nil, err
	}
	return c.entries(settings), nil
}

// Mentioned reports whether settings that cannot be loaded seem to hold Remit's hook.
func (c *Client) Mentioned(project string) bool {
	content, err := readFile(c.SettingsPath(project))
	return err != nil || strings.Contains(content, "remit")
}

// Reinstall tells the person how to mend an entry.
func (c *Client) Reinstall(entry Entry) string {
	return "run: remit install " + c.Name + " --agent " + text.ShellWord(cmp.Or(entry.Hook.Agent, "ID"))
}

// Obstacles returns what would keep the client from running an intact entry.
func (c *Client) Obstacles(project string, entry Entry) ([]Obstacle, error) {
	settings, err := c.load(project)
	if err != nil {
		return nil, err
	}
	obstacles, err := c.obstacles(project, entry)
	if settings.hadBOM && !c.dialect.bom {
		obstacles = append(obstacles, Obstacle{
			Problem: settings.path + " starts with a byte order mark, so " + c.Title + " does not load it",
			Fix:     c.Reinstall(entry),
			Certain: true,
		})
	}
	return obstacles, err
}

func (c *Client) entries(settings *document) []Entry {
	var entries []Entry
	groups := elements(settings.find("hooks", c.Event))
	for g := range groups {
		handlers := elements(child(&groups[g], "hooks"))
		for position := range handlers {
			command := decoded[string](child(&handlers[position], "command"))
			hook, ok := parseCommand(command, c.Name)
			if !ok {
				continue
			}
			want := c.group(hook)
			intact := decoded[string](child(&groups[g], "matcher")) == want.Matcher && equals(&handlers[position], want.Hooks[0])
			entries = append(entries, Entry{Hook: hook, Command: command, Intact: intact, file: settings.path, group: g, position: position})
		}
	}
	return entries
}

func (c *Client) removeEntries(settings *document) (found bool) {
	for _, entry := range slices.Backward(c.entries(settings)) {
		path := []string{"hooks", c.Event, strconv.Itoa(entry.group)}
		if len(elements(child(settings.find(path...), "hooks"))) > 1 {
			path = append(path, "hooks", strconv.Itoa(entry.position))
		}
		settings.remove(path...)
		found = true
	}
	return found
}

// equals compares all members, since one more, such as "async", can defeat a hook.
func equals(value *hujson.Value, want handler) bool {
	var members map[string]any
	encoded, err := json.Marshal(want)
	return err == nil && json.Unmarshal(encoded, &members) == nil && reflect.DeepEqual(decoded[map[string]any](value), members)
}

func disabledBy(setting, path string) Obstacle {
	return Obstacle{Problem: "the hook is disabled by " + setting + " in " + path, Fix: "remove that setting", Certain: true}
}
