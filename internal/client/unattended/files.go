package unattended

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/text"
)

// Object is a table of a settings file.
type Object map[string]any

// At returns the table under some keys, and makes it if there is none.
func (o Object) At(keys ...string) Object {
	for _, key := range keys {
		inner, isTable := o[key].(map[string]any)
		if !isTable {
			inner = map[string]any{}
			o[key] = inner
		}
		o = inner
	}
	return o
}

// Text returns the string under some keys, or "".
func (o Object) Text(keys ...string) string {
	for _, key := range keys[:len(keys)-1] {
		o, _ = o[key].(map[string]any)
	}
	value, _ := o[keys[len(keys)-1]].(string)
	return value
}

// JSON spells the table.
func (o Object) JSON() string {
	content, _ := json.Marshal(o) // It was read from JSON.
	return string(content)
}

// File returns the place of a file in the person's own folder for the client.
func (s *Start) File(name string) string { return filepath.Join(s.Path, name) }

// LoadJSON returns a file of the person's, or an empty table if there is none, after [Start.HideKeys].
func (s *Start) LoadJSON(file string, dialect settings.Dialect, keys ...string) (Object, error) {
	document, err := settings.Load(file, dialect)
	if err != nil {
		return nil, err
	}
	document.Root.Standardize()
	decoder, content := json.NewDecoder(strings.NewReader(document.Root.String())), Object{}
	decoder.UseNumber()
	if err := decoder.Decode(&content); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	s.HideKeys(file, content, keys...)
	return content, nil
}

// CopyLogin gives the client a file of its folder that holds a login, if there is one, after [Start.HideKeys].
func (s *Start) CopyLogin(name string, keys ...string) (Object, error) {
	login, err := s.LoadJSON(s.File(name), settings.Dialect{BOM: true}, keys...)
	if len(login) > 0 {
		s.State[name], s.KeyFiles = login.JSON(), append(s.KeyFiles, s.File(name))
	}
	return login, err
}

// HideKeys replaces the credentials in a file's content, at any depth. Those under the given keys are the model's, and are sent to it.
func (s *Start) HideKeys(file string, content Object, keys ...string) {
	var hide func(key string, value any) any
	hide = func(key string, value any) any {
		switch value := value.(type) {
		case map[string]any:
			for inner := range value {
				value[inner] = hide(inner, value[inner])
			}
		case []any:
			for i := range value {
				value[i] = hide(key, value[i])
			}
		case string:
			return s.Hide(file, key, value, keys...)
		}
		return value
	}
	hide("", map[string]any(content))
}

var (
	// aboutKey matches a setting that tells of a credential and holds none, and reference a value that names a variable.
	aboutKey  = text.LazyRegexp(`(?i)(type|mode|store|helper|env_key|env_var)$`)
	reference = text.LazyRegexp(`^\$\{?\w+\}?$`)
)

// Hide is [Start.HideKeys] for one value.
func (s *Start) Hide(file, key, value string, keys ...string) string {
	switch {
	case value == "":
		return value
	case slices.Contains(keys, key):
		s.KeyFiles = append(s.KeyFiles, file)
		return s.standIn(value)
	case secret.IsVariable(key, "") && !aboutKey().MatchString(key) && !reference().MatchString(value):
		return secret.StandInOfLength(len("remit-stand-in"))
	default:
		return secret.Mask(value)
	}
}

// hookCommand matches the command of a hook that `remit install` has written, or that the manual shows.
var hookCommand = text.LazyRegexp(`^(REMIT_HOME=('[^']*'|\\.|[^\s'])+ )?('[^']*'|\\.|[^\s'])*?('[^']*)?remit(-hook'?|'? hook) (claude-code|codex|gemini)\b`)

// IsInstalledHook reports whether a command runs Remit's hook as it is installed, which finds no home in the sandbox.
func IsInstalledHook(command string) bool { return hookCommand().MatchString(command) }

// AddHook puts the run's hook among a client's settings.
func (s *Start) AddHook(content Object, event, matcher string, handler settings.Handler) {
	handler.Type, handler.Command = "command", s.Hook
	groups, _ := content.At("hooks")[event].([]any)
	content.At("hooks")[event] = append(groups, settings.Group{Matcher: matcher, Hooks: []settings.Handler{handler}})
}
