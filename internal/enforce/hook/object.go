package hook

import (
	"encoding/json"
	"fmt"
)

// object is a JSON object in an event. It is not decoded into a struct, because
// encoding/json would take "Command" for "command" and the clients do not.
type object struct {
	event   *event
	prefix  string
	members map[string]json.RawMessage
}

// member returns the zero value if the member is absent or null.
func member[T any](o object, name, kind string) (value T) {
	if raw, ok := o.members[name]; ok && json.Unmarshal(raw, &value) != nil {
		o.event.fail(fmt.Errorf("%s%s is not %s", o.prefix, name, kind))
	}
	return value
}

func (o object) optional(name string) string { return member[string](o, name, "a string") }

func (o object) required(name string) string {
	value := o.optional(name)
	if value == "" {
		o.event.fail(fmt.Errorf("%s%s is missing or empty", o.prefix, name))
	}
	return value
}

func (o object) flag(name string) bool { return member[bool](o, name, "true or false") }

func (o object) list(name string) []string { return member[[]string](o, name, "a list of strings") }

func (o object) object(name string) object {
	return object{o.event, o.prefix + name + ".", member[map[string]json.RawMessage](o, name, "an object")}
}
