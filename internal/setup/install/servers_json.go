package install

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const claudeServers = ".mcp.json"

// claudeServerFiles are the shared file, and the person's own list for the project, where `claude mcp add` writes.
func claudeServerFiles(dir string) ([]serverFile, error) {
	user, err := userFolder("CLAUDE_CONFIG_DIR", "")
	if err != nil {
		return nil, err
	}
	top, _ := mainCheckout(dir)
	shared, sharedErr := loadJSONServers(filepath.Join(dir, claudeServers), dialect{bom: true}, "mcpServers")
	own, ownErr := loadJSONServers(filepath.Join(user, ".claude.json"), dialect{bom: true}, "projects", top, "mcpServers")
	return append(shared, own...), errors.Join(sharedErr, ownErr)
}

func geminiServerFiles(dir string) ([]serverFile, error) {
	return loadJSONServers(filepath.Join(dir, geminiSettings), dialect{comments: true, bom: true}, "mcpServers")
}

// jsonServers is the object of servers at some path in a document.
type jsonServers struct {
	*document
	at []string
}

func loadJSONServers(path string, d dialect, at ...string) ([]serverFile, error) {
	doc, err := loadDocument(path, d)
	if err != nil {
		return nil, err
	}
	return []serverFile{jsonServers{doc, at}}, nil
}

func (j jsonServers) pathTo(steps ...string) []string { return slices.Concat(j.at, steps) }

func (j jsonServers) servers() (servers []Server) {
	list := j.find(j.at...)
	if list == nil {
		return nil
	}
	object, _ := list.Value.(*hujson.Object)
	for i := 0; object != nil && i < len(object.Members); i++ {
		if name := decoded[string](&object.Members[i].Name); indexOf(list, name) == i {
			entry := &object.Members[i].Value
			servers = append(servers, newServer(name, j.path, decoded[string](child(entry, "command")), decoded[[]string](child(entry, "args"))))
		}
	}
	return servers
}

func (j jsonServers) wrap(name, program string, arguments []string) error {
	hadList := j.find(j.pathTo(name, "args")...) != nil
	value, err := j.ensure(j.pathTo(name, "args"), &hujson.Array{})
	if err != nil {
		return err
	}
	list, isList := value.Value.(*hujson.Array)
	if !isList || decoded[[]string](value) == nil {
		return errors.New(j.path + ": the args of " + name + " are not a list of strings")
	}
	command, separator := j.find(j.pathTo(name, "command")...), hujson.Extra(" ")
	var first hujson.Extra
	if len(list.Elements) > 0 {
		first = list.Elements[0].BeforeExtra
		if _, margin := splitMargin(first); strings.Contains(margin, "\n") {
			separator = hujson.Extra(margin)
		}
		list.Elements[0].BeforeExtra = separator
	} else if hadList {
		// The space tells unwrap that the list was there before.
		list.AfterExtra = append(slices.Clone(list.AfterExtra), ' ')
	}
	var added []hujson.Value
	for _, argument := range arguments {
		added = append(added, hujson.Value{BeforeExtra: separator, Value: hujson.String(argument)})
	}
	added[0].BeforeExtra = first
	list.Elements = slices.Concat(added, []hujson.Value{{BeforeExtra: separator, Value: command.Value}}, list.Elements)
	command.Value, j.changed = hujson.String(program), true
	return nil
}

func (j jsonServers) unwrap(name string, count int) error {
	list := j.find(j.pathTo(name, "args")...).Value.(*hujson.Array)
	j.find(j.pathTo(name, "command")...).Value, j.changed = list.Elements[count].Value, true
	first := list.Elements[0].BeforeExtra
	list.Elements = list.Elements[count+1:]
	switch {
	case len(list.Elements) > 0:
		list.Elements[0].BeforeExtra = first
	case len(list.AfterExtra) > 0:
		list.AfterExtra = bytes.TrimSuffix(list.AfterExtra, []byte(" "))
	default:
		j.remove(j.pathTo(name, "args")...)
	}
	return nil
}
