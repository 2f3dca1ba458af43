package settings

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/tailscale/hujson"
)

// urlVariables has, for each member that can hold a URL, the variable that holds it in a wrapped entry.
var urlVariables = map[string]string{"url": URLVariable, "httpUrl": "REMIT_MCP_HTTP_URL"}

// typeVariable keeps the entry's own type for UnwrapRemote. The gateway finds the transport by itself.
const typeVariable = "REMIT_MCP_TYPE"

var (
	knownMembers = []string{"type", "url", "httpUrl", "headers", "timeout", "trust", "description", "includeTools", "excludeTools", "alwaysLoad"}
	oauthMembers = []string{"oauth", "authProviderType"}
)

// RemoteOf reads an entry in JSON, wrapped or not. It returns nil for a server that was not given by URL.
func RemoteOf(entry *hujson.Value) *Remote {
	for _, variable := range urlVariables {
		arguments := Decoded[[]string](Child(entry, "args"))
		if url := Decoded[string](Child(Child(entry, "env"), variable)); url != "" && slices.Contains(OptionValues(arguments, URLOption), variable) {
			return &Remote{URL: url, Headers: slices.Collect(maps.Keys(HeadersIn(arguments)))}
		}
	}
	member := urlMember(entry)
	if member == "" {
		return nil
	}
	headers := Decoded[map[string]string](Child(entry, "headers"))
	remote := &Remote{URL: Decoded[string](Child(entry, member)), Headers: slices.Collect(maps.Keys(headers))}
	remote.Examine(slices.Sorted(maps.Keys(Decoded[map[string]json.RawMessage](entry))), knownMembers, oauthMembers)
	switch kind := Decoded[string](Child(entry, "type")); {
	case !slices.Contains([]string{"", "http", "streamable-http", "sse"}, kind):
		remote.Obstacle = "the gateway does not speak its transport, " + kind
	case member != "url" && Child(entry, "url") != nil:
		remote.Obstacle = "it has two URLs"
	case headers == nil && Child(entry, "headers") != nil:
		remote.Obstacle = "its headers are not an object of strings"
	}
	return remote
}

func urlMember(entry *hujson.Value) string {
	for _, member := range slices.Sorted(maps.Keys(urlVariables)) {
		if Decoded[string](Child(entry, member)) != "" {
			return member
		}
	}
	return ""
}

// WrapRemote leaves each value as it is written, so that the client fills in its variables as before.
func (j jsonServers) WrapRemote(name, program string, arguments []string) error {
	entry := j.Find(j.pathTo(name)...)
	member, variables := urlMember(entry), HeaderVariables(RemoteOf(entry).Headers)
	for header, variable := range variables {
		rename(Child(entry, "headers"), header, variable)
	}
	rename(entry, "headers", "env")
	rename(entry, member, "command")
	err := j.moveToVariable(name, "command", urlVariables[member], program)
	if Child(entry, "type") != nil {
		err = errors.Join(err, j.moveToVariable(name, "type", typeVariable, "stdio"))
	}
	return errors.Join(err, j.SetStrings(slices.Concat(arguments, []string{URLOption, urlVariables[member]}, HeaderOptions(variables)), j.pathTo(name, "args")...))
}

// moveToVariable keeps a member's value among the entry's variables, and gives the member another.
func (j jsonServers) moveToVariable(name, member, variable, other string) error {
	if _, err := j.ensure(j.pathTo(name, "env", variable), j.Find(j.pathTo(name, member)...).Value); err != nil {
		return err
	}
	return j.Set(other, j.pathTo(name, member)...)
}

func (j jsonServers) UnwrapRemote(name string) error {
	entry := j.Find(j.pathTo(name)...)
	moveBack := func(variable, member string) bool {
		kept := Child(Child(entry, "env"), variable)
		if kept == nil || Child(entry, member) == nil {
			return false
		}
		Child(entry, member).Value = kept.Value
		j.Remove(j.pathTo(name, "env", variable)...)
		return true
	}
	moveBack(typeVariable, "type")
	for member, variable := range urlVariables {
		if moveBack(variable, "command") {
			rename(entry, "command", member)
		}
	}
	headers := HeadersIn(Decoded[[]string](Child(entry, "args")))
	// A variable that the person has added is no header, and must not be sent as one.
	for variable := range Decoded[map[string]json.RawMessage](Child(entry, "env")) {
		if !slices.Contains(slices.Collect(maps.Values(headers)), variable) {
			j.Remove(j.pathTo(name, "env", variable)...)
		}
	}
	for header, variable := range headers {
		rename(Child(entry, "env"), variable, header)
	}
	rename(entry, "env", "headers")
	j.Remove(j.pathTo(name, "args")...)
	return nil
}

// rename gives a member of an object another name, if there is such a member.
func rename(object *hujson.Value, from, to string) {
	if index := indexOf(object, from); index >= 0 {
		object.Value.(*hujson.Object).Members[index].Name.Value = hujson.String(to)
	}
}
