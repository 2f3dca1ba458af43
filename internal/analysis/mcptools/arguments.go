package mcptools

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Arguments are a call's arguments, undecoded.
type Arguments map[string]json.RawMessage

// reader reads the arguments that bear on a decision. It keeps the first thing found wrong.
type reader struct {
	arguments Arguments
	err       error
}

func (r *reader) fail(name, wanted string) {
	if r.err == nil {
		r.err = fmt.Errorf("the argument %q must be %s", name, wanted)
	}
}

// raw refuses another spelling of the name, which some servers would take for it.
func (r *reader) raw(name string) json.RawMessage {
	for key := range r.arguments {
		if key != name && strings.EqualFold(key, name) {
			r.fail(key, "spelt "+name)
		}
	}
	return r.arguments[name]
}

// decode returns the zero value for an argument that is absent or null.
func decode[T any](r *reader, name, wanted string) (value T) {
	if raw := r.raw(name); raw != nil && json.Unmarshal(raw, &value) != nil {
		r.fail(name, wanted)
	}
	return value
}

func (r *reader) text(name string) string { return decode[string](r, name, "a string") }

func (r *reader) flag(name string) bool { return decode[bool](r, name, "true or false") }

func (r *reader) isList(name string) bool { return strings.HasPrefix(string(r.arguments[name]), "[") }

// texts reads one string or a list of them.
func (r *reader) texts(name string) []string {
	if r.isList(name) {
		return decode[[]string](r, name, "a list of strings")
	}
	if r.raw(name) == nil || string(r.arguments[name]) == "null" {
		return nil
	}
	return []string{r.text(name)}
}
