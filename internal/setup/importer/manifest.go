package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// manifest is Ghostlight's schema 3, with the additions of its release 1.0.
type manifest struct {
	Schema   *int   `json:"schema"`
	Name     string `json:"name"`
	Version  string `json:"version"`
	Mode     string `json:"mode"`
	Identity struct {
		ResolvedBy string   `json:"resolved_by"`
		Principal  string   `json:"principal"`
		ResolvedAt string   `json:"resolved_at"`
		Groups     []string `json:"groups"`
	} `json:"identity"`
	Organization struct {
		Name      string `json:"name"`
		Statement string `json:"statement"`
		URL       string `json:"url"`
		Contacts  []struct {
			Kind  string `json:"kind"`
			Value string `json:"value"`
			Label string `json:"label"`
		} `json:"contacts"`
	} `json:"organization"`
	Grants []manifestGrant `json:"grants"`
	Config []setting       `json:"config"`
}

type manifestGrant struct {
	ID    string `json:"id"`
	Hosts *struct {
		Allow []string `json:"allow"`
		Deny  []string `json:"deny"`
	} `json:"hosts"`
	Allowed     []string `json:"allowed"`
	Description string   `json:"description"`
	Mode        string   `json:"mode"`
}

type setting struct {
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value"`
	Level string         `json:"level"`
}

func decodeManifest(content []byte) (m manifest, err error) {
	atLine := func(offset int64, err error) error {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(content[:offset], []byte("\n")), err)
	}
	err = json.Unmarshal(content, &m, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return m, atLine(syntax.ByteOffset, fmt.Errorf("the field %q is repeated", syntax.JSONPointer.LastToken()))
		}
		return m, atLine(syntax.ByteOffset, fmt.Errorf("%w (a manifest is strict JSON, with no comments or trailing commas)", syntax.Err))
	}
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(err, json.ErrUnknownName) {
			return m, atLine(mismatch.ByteOffset, fmt.Errorf("unknown field %q: use %s", mismatch.JSONPointer.LastToken(), fieldNames(mismatch.GoType)))
		}
		field := strings.Join(slices.Collect(mismatch.JSONPointer.Tokens()), ".")
		// The value is set where its kind is right and it still does not fit, as 3.5 for an integer.
		found := strings.TrimSpace(kindName(mismatch.JSONKind) + " " + string(mismatch.JSONValue))
		return m, atLine(mismatch.ByteOffset, fmt.Errorf("%s cannot be a JSON %s", cmp.Or(field, "a manifest"), found))
	}
	return m, err
}

// fieldNames lists the JSON names of a struct's fields.
func fieldNames(object reflect.Type) string {
	var names []string
	for field := range object.Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return strings.Join(names, ", ")
}

func kindName(kind jsontext.Kind) string {
	switch kind {
	case jsontext.KindBeginObject:
		return "object"
	case jsontext.KindBeginArray:
		return "array"
	default:
		return kind.String()
	}
}

// itemLines returns the line on which each item starts, in a list at the top of a manifest that has been decoded.
func itemLines(content []byte, key string) (lines []int) {
	var fields map[string]jsontext.Value
	var items []jsontext.Value
	if json.Unmarshal(content, &fields) != nil || json.Unmarshal(fields[key], &items) != nil {
		return nil
	}
	at := bytes.Index(content, fields[key])
	line := 1 + bytes.Count(content[:at], []byte("\n"))
	for _, item := range items {
		start := at + bytes.Index(content[at:], item)
		line += bytes.Count(content[at:start], []byte("\n"))
		lines = append(lines, line)
		at, line = start+len(item), line+bytes.Count(item, []byte("\n"))
	}
	return lines
}
