package protocol

import (
	"encoding/json"
	"fmt"
)

// Object is a JSON object in an event. It is not decoded into a struct, because
// encoding/json would take "Command" for "command" and the clients do not.
type Object struct {
	event  *Event
	prefix string
	// Members is nil if the object is absent.
	Members map[string]json.RawMessage
}

// member returns the zero value if the member is absent or null.
func member[T any](o Object, name, kind string) (value T) {
	if raw, ok := o.Members[name]; ok && json.Unmarshal(raw, &value) != nil {
		o.event.Fail(fmt.Errorf("%s%s is not %s", o.prefix, name, kind))
	}
	return value
}

// Optional returns a string, or "" if it is absent.
func (o Object) Optional(name string) string { return member[string](o, name, "a string") }

// Required returns a string, and fails the event if it is absent or empty.
func (o Object) Required(name string) string {
	value := o.Optional(name)
	if value == "" {
		o.event.Fail(fmt.Errorf("%s%s is missing or empty", o.prefix, name))
	}
	return value
}

// Flag returns a boolean, or false if it is absent.
func (o Object) Flag(name string) bool { return member[bool](o, name, "true or false") }

// List returns a list of strings.
func (o Object) List(name string) []string { return member[[]string](o, name, "a list of strings") }

// Object returns a nested object.
func (o Object) Object(name string) Object {
	return Object{o.event, o.prefix + name + ".", member[map[string]json.RawMessage](o, name, "an object")}
}
