package plan

import (
	"maps"
	"os"
	"path"
	"slices"

	"example.com/remit/internal/fspath"
	"example.com/remit/rawx"
)

// Client is what differs in the view of a client that runs in the sandbox, or in that of its shell calls.
type Client struct {
	// Folder, if set, is the place of its own folder. The real folder Private is shown there, and Kept at the name History in it.
	Folder, Private, History, Kept string
	// Shown are the paths in Folder that stay as the policy has them, but read-only.
	Shown []string
	// Settings are read-only files in Folder, by name.
	Settings map[string]string
	// Replaced holds the scripts that take the place of some programs. Moved holds, by a new path, the real programs.
	Replaced, Moved map[string]string
	// Helpers, if set, is where a shell call sees the real folder HelpersSource, read-only.
	Helpers, HelpersSource string
}

func (p *Plan) addClient(c *Client) {
	if c == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.Moved)) {
		if p.shows(c.Moved[name]) {
			p.put(Mount{Path: name, Kind: Bind, Access: rawx.Read, Text: c.Moved[name]})
		}
	}
	for name, script := range c.Replaced {
		if p.shows(name) {
			p.put(Mount{Path: name, Kind: Overlay, Access: rawx.Read, Text: script, Mode: 0o555})
		}
	}
	if c.Helpers != "" {
		p.put(Mount{Path: c.Helpers, Kind: Bind, Access: rawx.Read, Text: c.HelpersSource})
	}
	if c.Folder == "" {
		return
	}
	for _, name := range c.Shown {
		if info, err := os.Lstat(name); err == nil && info.Mode().Type() != os.ModeSymlink && p.shows(name) {
			p.put(Mount{Path: name, Kind: Bind, Access: rawx.Read})
		}
	}
	isReplaced := func(name string) bool {
		return fspath.Within(c.Folder, name) && !slices.ContainsFunc(c.Shown, func(shown string) bool { return fspath.Within(shown, name) })
	}
	p.Mounts = slices.DeleteFunc(p.Mounts, func(m Mount) bool { return isReplaced(m.Path) })
	p.Pins = slices.DeleteFunc(p.Pins, isReplaced)
	p.put(Mount{Path: c.Folder, Kind: PrivateTemp, Access: rawx.Read | rawx.Write, Text: c.Private})
	p.put(Mount{Path: path.Join(c.Folder, c.History), Kind: PrivateTemp, Access: rawx.Read | rawx.Write, Text: c.Kept})
	for name, content := range c.Settings {
		p.put(Mount{Path: path.Join(c.Folder, name), Kind: Overlay, Access: rawx.Read, Text: content})
	}
}

// shows reports whether a real file can be read.
func (p *Plan) shows(name string) bool {
	enclosing := p.Enclosing(name)
	return enclosing.Kind == Bind && enclosing.Access.Contains(rawx.Read)
}
