package codex

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"example.com/remit/internal/client/settings"
)

const serversTable = "mcp_servers"

func serverFiles(dir string) ([]settings.ServerFile, error) {
	path := filepath.Join(dir, configFile)
	content, err := settings.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file := &tomlServers{path: path}
	if err := file.parse(content); err != nil {
		return nil, err
	}
	return []settings.ServerFile{file}, nil
}

// tomlServers is the mcp_servers table of a config.toml, edited as text at the places that the parser reports.
type tomlServers struct {
	path, content string
	entries       []*tomlServer
	// statements are the assignments and the headers of tables, each before those within it.
	statements []*tomlKey
}

type tomlServer struct {
	name          string
	command, args *tomlKey
}

// tomlKey is an assignment of a string, or of a list of them.
type tomlKey struct {
	path []string
	// start is where the assignment starts, and lastPart is the last part of its dotted key.
	start    int
	lastPart span
	end      int
	isInline bool
	spans    []span
	values   []string
}

type span struct{ start, end int }

func (t *tomlServers) parse(content string) error {
	t.content, t.entries, t.statements = content, nil, nil
	var parser unstable.Parser
	// Blanks stand in for a byte order mark, so that every offset stays true.
	mark, body := settings.CutBOM(content)
	parser.Reset([]byte(strings.Repeat(" ", len(mark)) + body))
	var table []string
	for parser.NextExpression() {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			t.note(table, expression, false)
		} else {
			var lastPart span
			table, lastPart = keyOf(nil, expression)
			first := expression.Key()
			first.Next()
			t.statements = append(t.statements, &tomlKey{
				path:  table,
				start: strings.LastIndexByte(content[:spanOf(first.Node()).start], '['),
				end:   lastPart.end + strings.IndexByte(content[lastPart.end:], ']') + 1,
			})
		}
	}
	if err := parser.Error(); err != nil {
		return fmt.Errorf("%s: %w", t.path, err)
	}
	return nil
}

func spanOf(node *unstable.Node) span {
	return span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
}

func keyOf(table []string, node *unstable.Node) (path []string, lastPart span) {
	path = slices.Clone(table)
	for parts := node.Key(); parts.Next(); {
		path, lastPart = append(path, string(parts.Node().Data)), spanOf(parts.Node())
	}
	return path, lastPart
}

// note keeps an assignment, or those in its inline table, if it gives a server's command or arguments.
func (t *tomlServers) note(table []string, assignment *unstable.Node, isInline bool) {
	path, lastPart := keyOf(table, assignment)
	value := assignment.Value()
	key := &tomlKey{path: path, start: spanOf(assignment).start, lastPart: lastPart, end: spanOf(assignment).end, isInline: isInline}
	t.statements = append(t.statements, key)
	add := func(node *unstable.Node) {
		if node.Kind == unstable.String {
			key.spans, key.values = append(key.spans, spanOf(node)), append(key.values, string(node.Data))
		}
	}
	add(value)
	for children := value.Children(); children.Next(); {
		add(children.Node())
		if children.Node().Kind == unstable.KeyValue {
			t.note(path, children.Node(), true)
		}
	}
	if len(path) != 3 || path[0] != serversTable {
		return
	}
	server := t.find(path[1])
	if server == nil {
		server = &tomlServer{name: path[1]}
		t.entries = append(t.entries, server)
	}
	switch {
	case path[2] == "command" && value.Kind == unstable.String:
		server.command = key
	case path[2] == "args" && value.Kind == unstable.Array:
		server.args = key
	}
}

func (t *tomlServers) find(name string) *tomlServer {
	if i := slices.IndexFunc(t.entries, func(entry *tomlServer) bool { return entry.name == name }); i >= 0 {
		return t.entries[i]
	}
	return nil
}

func (t *tomlServers) Servers() (servers []settings.Server) {
	for _, entry := range t.entries {
		var program string
		var arguments []string
		if entry.command != nil {
			program = entry.command.values[0]
		}
		if entry.args != nil {
			arguments = entry.args.values
		}
		servers = append(servers, settings.Server{Name: entry.name, File: t.path, Program: program, Arguments: arguments, Remote: t.remoteOf(entry.name)})
	}
	return servers
}

// quoteTOML relies on every JSON string being a TOML one.
func quoteTOML(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

func (t *tomlServers) text(s span) string { return t.content[s.start:s.end] }

func (t *tomlServers) Wrap(name, program string, arguments []string) error {
	command, args := t.find(name).command, t.find(name).args
	var added string
	for _, argument := range arguments {
		added += quoteTOML(argument) + ", "
	}
	added += t.text(command.spans[0])
	var at int
	switch {
	case args == nil:
		at = command.start
		added = t.content[at:command.lastPart.start] + "args = [" + added + "]" + t.separatorAt(command)
	case len(args.spans) == 0:
		at = args.lastPart.end + strings.IndexByte(t.content[args.lastPart.end:], '[') + 1
	default:
		at, added = args.spans[0].start, added+", "
	}
	return t.replace(command.spans[0], quoteTOML(program), span{at, at}, added)
}

// separatorAt returns what parts an assignment from one that is put just before it.
func (t *tomlServers) separatorAt(key *tomlKey) string {
	if key.isInline {
		return ", "
	}
	before := t.content[:key.start]
	return settings.NewlineOf(t.content) + before[len(strings.TrimRight(before, " \t")):]
}

func (t *tomlServers) Unwrap(name string, count int) error {
	command, args := t.find(name).command, t.find(name).args
	added := span{args.spans[0].start, args.spans[count].end}
	if count+1 < len(args.spans) {
		added.end = args.spans[count+1].start
	} else if args.end <= command.start && t.content[args.end:command.start] == t.separatorAt(command) {
		added = span{args.start, command.start}
	} else if rest := t.content[added.end:]; strings.HasPrefix(rest, ",") {
		added.end++
	}
	return t.replace(command.spans[0], t.text(args.spans[count]), added, "")
}

// replace changes two spans that do not overlap, and parses the result.
func (t *tomlServers) replace(a span, newA string, b span, newB string) error {
	if a.start > b.start {
		a, newA, b, newB = b, newB, a, newA
	}
	return t.accept(t.content[:a.start] + newA + t.content[a.end:b.start] + newB + t.content[b.end:])
}

// accept takes an edited text, if Codex would load it.
func (t *tomlServers) accept(content string) error {
	if _, err := parseConfig(content); err != nil {
		return fmt.Errorf("%s cannot be edited: %w", t.path, err)
	}
	return t.parse(content)
}

func (t *tomlServers) Save() error {
	return settings.EditFile(t.path, func(string) (string, error) { return t.content, nil })
}
