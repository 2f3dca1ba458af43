package claudecode

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/text"
)

// The client guards a server that is given by URL in ways that it would not guard a gateway in its place. None of them may be lost.

// withheld matches the use of a variable that the client keeps from a server at a URL, but would give to a gateway: its own login, a cloud's, a registry's or a proxy's.
var withheld = text.LazyRegexp(`(?i)\$\{((INPUT_)?(ANTHROPIC|CLAUDE|CCR|SELF_HOSTED_RUNNER|ACTIONS|OTEL|AWS|AZURE|MSI|IDENTITY|GOOGLE_APPLICATION|CLOUDSDK|` +
	`NPM|NODE_AUTH|YARN|BUN|CARGO|PYPI|PIP|UV|POETRY|TWINE|GEM|MCP_CLIENT)_\w+|\w+_(PROXY|WORKFLOW_TOKEN))[:}]`)

// examine notes the guards that keep a server from the gateway.
func (p *projectServers) examine(remote *settings.Remote, entry *hujson.Value) {
	if used := withheld().FindStringSubmatch(entry.String()); used != nil {
		remote.Obstacle = "Claude Code keeps " + used[1] + " from such a server"
	}
	if settings.Child(entry, "type") == nil {
		remote.Obstacle = "it has no type, so Claude Code ignores it"
	}
	for _, layer := range p.settingsLayers() {
		for _, list := range []string{"allowedMcpServers", "deniedMcpServers"} {
			if settings.Child(layer, list) != nil {
				remote.Obstacle = "Claude Code holds its URL against the setting " + list
			}
		}
	}
}

// settingsLayers returns the objects in which the person or an administrator answers for the project's servers.
func (p *projectServers) settingsLayers() []*hujson.Value {
	layers := []*hujson.Value{p.state.Find(p.list[:2]...)}
	user, _ := userSettings.Path() // loadServers has found its folder.
	for _, path := range append(managedFiles(), user, filepath.Join(p.dir, localSettings), filepath.Join(p.list[1], localSettings), filepath.Join(p.dir, ".claude", "settings.json")) {
		if file, err := settings.Load(path, settings.Dialect{BOM: true}); err == nil {
			layers = append(layers, &file.Root)
		}
	}
	return layers
}

func (p *projectServers) isListedIn(setting, name string) bool {
	return slices.ContainsFunc(p.settingsLayers(), func(layer *hujson.Value) bool {
		return slices.Contains(settings.Decoded[[]string](settings.Child(layer, setting)), name)
	})
}

// takesAllServers reports whether the client, started with some arguments, connects to shared servers that no one has approved.
// A session away from the terminal does. `claude mcp list` does not, though in a pipe it passes for one.
func takesAllServers(arguments []string) bool {
	return cmp.Or(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "cli") != "cli" && !slices.ContainsFunc(settings.OptionValues(arguments, "mcp"), func(verb string) bool {
		return verb == "list" || verb == "get"
	})
}

func (p *projectServers) isApproved(name string) bool {
	return p.isListedIn("enabledMcpjsonServers", name) ||
		slices.ContainsFunc(p.settingsLayers(), func(layer *hujson.Value) bool {
			return settings.Decoded[bool](settings.Child(layer, "enableAllProjectMcpServers"))
		})
}

// SharedServer returns the URL and the headers that the nearest shared file now gives a server, if the client itself would connect to it.
func SharedServer(dir, name string, clientArguments []string) (url string, headers map[string]string, err error) {
	p, err := loadServers(dir)
	for ; err == nil && p.shared.Find(serversMember, name) == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		p.shared, err = settings.Load(filepath.Join(filepath.Dir(dir), sharedServers), settings.Dialect{BOM: true})
	}
	if err != nil {
		return "", nil, err
	}
	remote := p.sharedRemote(name)
	switch {
	case remote.Obstacle != "" || remote.UsesOAuth:
		return "", nil, fmt.Errorf("the gateway does not connect to %q, since %s: run `remit install`", name, cmp.Or(remote.Obstacle, "it uses OAuth"))
	case !p.isApproved(name) && !takesAllServers(clientArguments):
		return "", nil, fmt.Errorf("you have not approved the server %q of %s in Claude Code", name, p.shared.Path)
	}
	headers = settings.Decoded[map[string]string](p.shared.Find(serversMember, name, "headers"))
	for header, value := range headers {
		headers[header] = expand(value)
	}
	return expand(remote.URL), headers, nil
}

var variable = text.LazyRegexp(`\$\{(\w+)(:-([^}]*))?\}`)

// expand fills in ${NAME} and ${NAME:-DEFAULT}.
func expand(written string) string {
	return variable().ReplaceAllStringFunc(written, func(use string) string {
		parts := variable().FindStringSubmatch(use)
		if value, isSet := os.LookupEnv(parts[1]); isSet {
			return value
		} else if parts[2] != "" {
			return parts[3]
		}
		return use
	})
}
