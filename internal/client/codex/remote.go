package codex

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/remit/internal/client/settings"
)

var (
	remoteKeys = []string{"url", "bearer_token_env_var", "http_headers", "env_http_headers"}
	localKeys  = []string{"command", "args", "env", "env_vars"}
	commonKeys = []string{
		"enabled", "required", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec",
		"enabled_tools", "disabled_tools", "tools", "default_tools_approval_mode", "supports_parallel_tool_calls",
	}
	oauthKeys = []string{"oauth", "oauth_resource", "scopes"}
	ownConfig = settings.UserFile{Variable: folderVariable, Folder: ".codex", Name: "config.toml"}
	// networkVariables bear on any connection, and Codex gives a program only the variables that its entry names.
	networkVariables = []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", "SSL_CERT_FILE"}
)

// serverEntry is a server's table, by URL or wrapped.
type serverEntry struct {
	URL             string
	Bearer          string            `toml:"bearer_token_env_var"`
	Headers         map[string]string `toml:"http_headers"`
	HeaderVariables map[string]string `toml:"env_http_headers"`
	Args            []string
	Env             map[string]string
}

// entriesIn returns none from a text that Codex would not load.
func entriesIn(content string) map[string]serverEntry {
	var file struct {
		Servers map[string]serverEntry `toml:"mcp_servers"`
	}
	if _, body := settings.CutBOM(content); toml.Unmarshal([]byte(body), &file) != nil {
		return nil
	}
	return file.Servers
}

// unwrapped returns the entry as it was before WrapRemote.
func (e serverEntry) unwrapped() serverEntry {
	if !slices.Contains(settings.OptionValues(e.Args, settings.URLOption), settings.URLVariable) {
		return e
	}
	was := serverEntry{
		URL: e.Env[settings.URLVariable], Bearer: cmp.Or(settings.OptionValues(e.Args, settings.BearerOption)...),
		Headers: map[string]string{}, HeaderVariables: map[string]string{},
	}
	for header, variable := range settings.HeadersIn(e.Args) {
		if value, isSet := e.Env[variable]; isSet {
			was.Headers[header] = value
		} else {
			was.HeaderVariables[header] = variable
		}
	}
	return was
}

func (t *tomlServers) remoteOf(name string) *settings.Remote {
	written := entriesIn(t.content)[name]
	entry := written.unwrapped()
	if entry.URL == "" {
		return nil
	}
	remote := &settings.Remote{URL: entry.URL, Headers: slices.AppendSeq(slices.Collect(maps.Keys(entry.Headers)), maps.Keys(entry.HeaderVariables))}
	if len(slices.Compact(slices.Sorted(slices.Values(remote.Headers)))) < len(remote.Headers) {
		remote.Obstacle = "it sets a header in two ways"
	}
	if entry.Bearer != "" {
		remote.Headers = append(remote.Headers, "Authorization")
	}
	for _, statement := range t.statements {
		if path := statement.path; written.URL != "" && len(path) > 2 && path[0] == serversTable && path[1] == name {
			remote.Examine(path[2:3], slices.Concat(remoteKeys, commonKeys), oauthKeys)
		}
	}
	// Codex merges the two tables, and loads no settings at all that give a server both a URL and a command.
	own, _ := ownConfig.Path()
	content, _ := settings.ReadFile(own) // What cannot be read names no server.
	if own != t.path && entriesIn(content)[name].URL != "" {
		remote.Obstacle = own + " gives it a URL too"
	}
	return remote
}

func (t *tomlServers) WrapRemote(name, program string, arguments []string) error {
	entry := entriesIn(t.content)[name]
	variables, values := settings.HeaderVariables(slices.Sorted(maps.Keys(entry.Headers))), map[string]string{settings.URLVariable: entry.URL}
	for header, variable := range variables {
		values[variable] = entry.Headers[header]
	}
	maps.Copy(variables, entry.HeaderVariables)
	arguments = slices.Concat(arguments, []string{settings.URLOption, settings.URLVariable}, settings.HeaderOptions(variables))
	passed := slices.Sorted(maps.Values(entry.HeaderVariables))
	if entry.Bearer != "" {
		arguments, passed = append(arguments, settings.BearerOption, entry.Bearer), append(passed, entry.Bearer)
	}
	// The command comes last, so that it keeps any comment on the URL's line.
	return t.rewrite(name, remoteKeys, "args = "+listTOML(arguments), "env = "+tableTOML(values),
		"env_vars = "+listTOML(append(passed, networkVariables...)), "command = "+quoteTOML(program))
}

func (t *tomlServers) UnwrapRemote(name string) error {
	entry := entriesIn(t.content)[name].unwrapped()
	assignments := []string{"url = " + quoteTOML(entry.URL)}
	if entry.Bearer != "" {
		assignments = append(assignments, "bearer_token_env_var = "+quoteTOML(entry.Bearer))
	}
	if len(entry.Headers) > 0 {
		assignments = append(assignments, "http_headers = "+tableTOML(entry.Headers))
	}
	if len(entry.HeaderVariables) > 0 {
		assignments = append(assignments, "env_http_headers = "+tableTOML(entry.HeaderVariables))
	}
	return t.rewrite(name, localKeys, assignments...)
}

// rewrite puts some assignments in the place of the first of a server's keys, and deletes the other keys. Comments stay.
func (t *tomlServers) rewrite(name string, keys []string, assignments ...string) error {
	draft := *t
	for other := draft.last(name, keys[1:]); other != nil; other = draft.last(name, keys[1:]) {
		if err := draft.parse(draft.without(other)); err != nil {
			return err
		}
	}
	key := draft.last(name, keys[:1])
	separator := draft.separatorAt(key) + draft.content[key.start:key.lastPart.start]
	return t.accept(draft.content[:key.lastPart.start] + strings.Join(assignments, separator) + draft.content[key.end:])
}

// last returns the last statement that is about one of a server's keys, or nil. A table's header must outlast its assignments.
func (t *tomlServers) last(name string, keys []string) *tomlKey {
	for _, statement := range slices.Backward(t.statements) {
		if path := statement.path; len(path) > 2 && path[0] == serversTable && path[1] == name && slices.Contains(keys, path[2]) {
			return statement
		}
	}
	return nil
}

// without returns the text less a statement, with its comma or, if nothing else is on it, its line.
func (t *tomlServers) without(statement *tomlKey) string {
	before, after := t.content[:statement.start], t.content[statement.end:]
	left, right := strings.TrimRight(before, " \t"), strings.TrimLeft(after, " \t")
	switch {
	case statement.isInline && strings.HasPrefix(right, ","):
		return before + strings.TrimLeft(right[1:], " \t")
	case statement.isInline:
		return strings.TrimSuffix(left, ",") + after
	case strings.HasPrefix(right, "#"):
		return before + right
	}
	return strings.TrimSuffix(strings.TrimSuffix(left, "\n"), "\r") + right
}

func listTOML(items []string) string {
	var quoted []string
	for _, item := range items {
		quoted = append(quoted, quoteTOML(item))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func tableTOML(table map[string]string) string {
	var assignments []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		assignments = append(assignments, quoteTOML(key)+" = "+quoteTOML(table[key]))
	}
	return "{ " + strings.Join(assignments, ", ") + " }"
}
