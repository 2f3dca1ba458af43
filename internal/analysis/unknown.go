package analysis

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

// NamesAPlace reports whether an argument's name says that it holds a path, a URL or a command.
func NamesAPlace(argument string) bool {
	var spaced strings.Builder
	previous := ' '
	for _, r := range argument {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return slices.ContainsFunc(strings.Fields(spaced.String()), func(word string) bool {
		switch strings.TrimSuffix(word, "s") {
		case "path", "filepath", "file", "filename", "dir", "directory", "directorie", "folder", "cwd", "workdir", "root", "glob", "include",
			"source", "dest", "destination", "attachment", "url", "uri", "command", "cmd", "script", "shell":
			return true
		}
		return false
	})
}

// unknownArguments judges the arguments that Remit has no description of. One that looks like a place is held against
// `never` and self-protection and, if the tool is one that Remit would otherwise vouch for, needs execute.
func (t toolCall) unknownArguments(isToolKnown bool) {
	for _, name := range slices.Sorted(maps.Keys(t.Unknown)) {
		var value any
		if err := json.Unmarshal(t.Unknown[name], &value); err != nil {
			t.record.Refuse(err, name)
		}
		places := placesIn(value, NamesAPlace(name))
		if len(places) > 0 && isToolKnown {
			t.record.Execute(t.Dir, policy.UnknownOption, name, "Remit does not know what the client does with this argument")
		}
		for _, place := range places {
			if strings.HasPrefix(place, "~/") {
				place = t.env.Getenv("HOME") + place[1:]
			}
			t.record.Suspect(t.Dir, effects.Literal(place))
		}
	}
}

// placesIn returns the strings of a JSON value that look like a place, by their name or their form.
func placesIn(value any, isNamedSo bool) (places []string) {
	switch value := value.(type) {
	case string:
		start, _, hasSlash := strings.Cut(value, "/")
		hasForm := hasSlash && slices.Contains([]string{"", ".", "..", "~", "file:", "http:", "https:"}, start)
		if value != "" && (isNamedSo || hasForm) {
			places = []string{value}
		}
	case []any:
		for _, item := range value {
			places = append(places, placesIn(item, isNamedSo)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			places = append(places, placesIn(value[name], isNamedSo || NamesAPlace(name))...)
		}
	}
	return places
}
