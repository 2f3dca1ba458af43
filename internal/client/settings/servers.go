package settings

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Server is an MCP server as a file lists it.
type Server struct {
	Name, File string
	// Program is empty for a server that the client reaches by URL.
	Program   string
	Arguments []string
	// Remote is set for a server that was given by URL, also once it is wrapped.
	Remote *Remote
	// IsOverridable is set if wrapping it leaves File as it is.
	IsOverridable bool
}

// ServerFile is a settings file that lists servers. Its edits leave all else byte for byte.
type ServerFile interface {
	Servers() []Server
	// Wrap makes a server's program an argument of another, after the given ones.
	Wrap(name, program string, arguments []string) error
	// Unwrap undoes a Wrap with so many arguments.
	Unwrap(name string, count int) error
	// WrapRemote turns a server that is given by URL into a program. After the given arguments come the options that name the server.
	WrapRemote(name, program string, arguments []string) error
	// UnwrapRemote undoes that.
	UnwrapRemote(name string) error
	Save() error
}

// jsonServers is the object of servers at some path in a document.
type jsonServers struct {
	*Document
	at []string
}

// ServersAt returns the object of servers that a document keeps at a path of member names.
func ServersAt(doc *Document, at ...string) ServerFile { return jsonServers{doc, at} }

func (j jsonServers) pathTo(steps ...string) []string { return slices.Concat(j.at, steps) }

func (j jsonServers) Servers() (servers []Server) {
	list := j.Find(j.at...)
	if list == nil {
		return nil
	}
	object, _ := list.Value.(*hujson.Object)
	for i := 0; object != nil && i < len(object.Members); i++ {
		if name := Decoded[string](&object.Members[i].Name); indexOf(list, name) == i {
			entry := &object.Members[i].Value
			servers = append(servers, Server{
				Name: name, File: j.Path, Remote: RemoteOf(entry),
				Program: Decoded[string](Child(entry, "command")), Arguments: Decoded[[]string](Child(entry, "args")),
			})
		}
	}
	return servers
}

func (j jsonServers) Wrap(name, program string, arguments []string) error {
	hadList := j.Find(j.pathTo(name, "args")...) != nil
	value, err := j.ensure(j.pathTo(name, "args"), &hujson.Array{})
	if err != nil {
		return err
	}
	list, isList := value.Value.(*hujson.Array)
	if !isList || Decoded[[]string](value) == nil {
		return errors.New(j.Path + ": the args of " + name + " are not a list of strings")
	}
	command, separator := j.Find(j.pathTo(name, "command")...), hujson.Extra(" ")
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

func (j jsonServers) Unwrap(name string, count int) error {
	list := j.Find(j.pathTo(name, "args")...).Value.(*hujson.Array)
	j.Find(j.pathTo(name, "command")...).Value, j.changed = list.Elements[count].Value, true
	first := list.Elements[0].BeforeExtra
	list.Elements = list.Elements[count+1:]
	switch {
	case len(list.Elements) > 0:
		list.Elements[0].BeforeExtra = first
	case len(list.AfterExtra) > 0:
		list.AfterExtra = bytes.TrimSuffix(list.AfterExtra, []byte(" "))
	default:
		j.Remove(j.pathTo(name, "args")...)
	}
	return nil
}
