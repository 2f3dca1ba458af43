package git

import (
	"slices"
	"strings"
)

// Setting is one key of git's config, with its value. In Key, all but the subsection is in lower case.
type Setting struct {
	Key, Value string
	// NoValue is set for a key with no "=", which stands for true.
	NoValue bool
}

// Config holds settings in the order in which git reads them.
type Config []Setting

// All returns every value of a key.
func (c Config) All(key string) []string {
	var values []string
	for _, setting := range c {
		if setting.Key == key {
			values = append(values, setting.Value)
		}
	}
	return values
}

// Get returns the last value of a key, or "".
func (c Config) Get(key string) string { return c.last(key).Value }

func (c Config) last(key string) Setting {
	for _, setting := range slices.Backward(c) {
		if setting.Key == key {
			return setting
		}
	}
	return Setting{}
}

func (c Config) isOn(key string) bool {
	setting := c.last(key)
	return setting.NoValue || isTrue(setting.Value)
}

// isTrue reads a boolean or a number. Git stops at any other value, so the answer for one does not matter.
func isTrue(value string) bool {
	value = strings.ToLower(value)
	return among("true yes on", value) || !among("false no off", value) && strings.Trim(value, " \t\n\v\f\r+-0xkmg") != ""
}

// subsections returns the names of a section's subsections, in the order in which they first appear.
func (c Config) subsections(section string) (names []string) {
	seen := map[string]bool{"": true}
	for _, setting := range c {
		if first, name, _ := splitKey(setting.Key); first == section && !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// Aliases returns what a subcommand may stand for. An older git ignores the second way to define one, so there may be two.
func (c Config) Aliases(name string) []string {
	old, newest := "", ""
	for _, setting := range c {
		switch {
		case strings.EqualFold(setting.Key, "alias."+name):
			old, newest = setting.Value, setting.Value
		case setting.Key == "alias."+name+".command" || strings.EqualFold(setting.Key, "alias.."+name):
			newest = setting.Value
		}
	}
	return slices.DeleteFunc(slices.Compact([]string{old, newest}), func(alias string) bool { return alias == "" })
}
