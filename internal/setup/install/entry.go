package install

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	"github.com/tailscale/hujson"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/enforce/launcher/prefix"
)

// Entry is one of Remit's hooks in a client's settings.
type Entry struct {
	settings.Entry
	Hook Hook
	// Intact is set if the entry is just as Remit writes or wrote it, and so sees every tool and fails closed.
	Intact bool
}

// IsUsers reports whether the entry is one of the user's own, which serve every project.
func (e Entry) IsUsers() bool { return e.Hook.Agent == "" }

// Events returns those that Remit has an entry for, first the one that comes before a tool runs.
func (c *Client) Events() []string {
	events := []string{c.Protocol.Event, c.Protocol.SessionStart, c.Protocol.SubagentStop, c.Protocol.Prompt}
	return slices.DeleteFunc(slices.Concat(events, c.Protocol.After, []string{c.Protocol.AfterBatch}), func(event string) bool { return event == "" })
}

func (c *Client) group(hook Hook, event string) settings.Group {
	h, matcher := c.Settings.Handler, c.Settings.Matcher
	h.Type, h.Command = "command", hook.Command(c.Name)
	if event != c.Protocol.Event {
		h.Command, h.OnFailure, matcher = hook.invocation(c.Name)+failOpen, "", ""
	}
	if c.HasLauncher() && hook.Agent == "" {
		// An entry with arguments bypasses the shell prefix, so the hook holds when the launcher is gone.
		h.Command, h.Args = "/bin/sh", []string{"-c", h.Command}
	}
	return settings.Group{Matcher: matcher, Hooks: []settings.Handler{h}}
}

// entries returns those of Remit's hooks in a file that match.
func (c *Client) entries(file *settings.Document, matches func(Entry) bool) (entries []Entry) {
	for _, event := range c.Events() {
		groups := settings.Elements(file.Find("hooks", event))
		for g := range groups {
			handlers := settings.Elements(settings.Child(&groups[g], "hooks"))
			for position := range handlers {
				command := commandOf(&handlers[position])
				hook, ok := parseCommand(command, c.Name)
				if !ok {
					continue
				}
				want := c.group(hook, event)
				entry := Entry{
					Entry:  settings.Entry{Command: command, File: file.Path, Event: event, Group: g, Position: position},
					Hook:   hook,
					Intact: settings.Decoded[string](settings.Child(&groups[g], "matcher")) == want.Matcher && equals(&handlers[position], want.Hooks[0]),
				}
				if entry.IsUsers() && c.HasLauncher() {
					entry.Prefix = prefix.Path(hook.Home, c.Name)
				}
				if matches(entry) {
					entries = append(entries, entry)
				}
			}
		}
	}
	return entries
}

func commandOf(handler *hujson.Value) string {
	if args := settings.Decoded[[]string](settings.Child(handler, "args")); len(args) == 2 && args[0] == "-c" {
		return args[1]
	}
	return settings.Decoded[string](settings.Child(handler, "command"))
}

// addEntries makes hook the file's one entry of the user's for each event.
func (c *Client) addEntries(file *settings.Document, hook Hook) (err error) {
	for _, event := range c.Events() {
		present := c.entries(file, func(e Entry) bool { return e.IsUsers() && e.Event == event })
		switch {
		case len(present) == 1 && present[0].Intact && present[0].Hook == hook:
		case len(present) == 1 && isAlone(file, present[0]):
			// It keeps its place, since Codex records its trust in the hooks after it by theirs.
			err = file.Replace(c.group(hook, event), groupPath(present[0])...)
		default:
			removeEntries(file, present)
			err = file.Push(c.group(hook, event), "hooks", event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func removeEntries(file *settings.Document, entries []Entry) {
	for _, entry := range slices.Backward(entries) {
		path := groupPath(entry)
		if !isAlone(file, entry) {
			path = append(path, "hooks", strconv.Itoa(entry.Position))
		}
		file.Remove(path...)
	}
}

func groupPath(entry Entry) []string {
	return []string{"hooks", entry.Event, strconv.Itoa(entry.Group)}
}

func isAlone(file *settings.Document, entry Entry) bool {
	return len(settings.Elements(settings.Child(file.Find(groupPath(entry)...), "hooks"))) == 1
}

// equals compares all members, since one more, such as "async", can defeat a hook.
func equals(value *hujson.Value, want settings.Handler) bool {
	var members map[string]any
	encoded, err := json.Marshal(want)
	return err == nil && json.Unmarshal(encoded, &members) == nil && reflect.DeepEqual(settings.Decoded[map[string]any](value), members)
}
