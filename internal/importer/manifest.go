package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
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
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
	Level string          `json:"level"`
}

func decodeManifest(content []byte) (m manifest, err error) {
	atLine := func(offset int64, err error) error {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(content[:offset], []byte("\n")), err)
	}
	err = json.Unmarshal(content, &m)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return m, atLine(syntax.Offset, fmt.Errorf("%w (a manifest is strict JSON, with no comments or trailing commas)", err))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return m, atLine(mismatch.Offset, fmt.Errorf("%s cannot be a JSON %s", fieldName(mismatch.Field), mismatch.Value))
	}
	if err != nil {
		return m, err
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	if err := checkFields(decoder, reflect.TypeFor[manifest]()); err != nil {
		return m, atLine(decoder.InputOffset(), err)
	}
	return m, nil
}

func fieldName(path string) string {
	if path == "" {
		return "a manifest"
	}
	return path
}

// checkFields refuses an unknown or repeated field in the next value, which is
// known to fit shape. The standard decoder ignores case and lets the last of
// two fields win, and either could drop a deny list.
func checkFields(decoder *json.Decoder, shape reflect.Type) error {
	if shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	isList := shape.Kind() == reflect.Slice && shape.Elem().Kind() == reflect.Struct
	if shape.Kind() != reflect.Struct && !isList {
		return decoder.Decode(new(json.RawMessage))
	}
	if opening, err := decoder.Token(); err != nil || opening == nil {
		return err
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		member, err := memberShape(decoder, shape, seen)
		if err == nil {
			err = checkFields(decoder, member)
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

// memberShape returns the shape of the next item of a list, or reads the next key of an object and returns that of its value.
func memberShape(decoder *json.Decoder, shape reflect.Type, seen map[json.Token]bool) (reflect.Type, error) {
	if shape.Kind() == reflect.Slice {
		return shape.Elem(), nil
	}
	key, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	if seen[key] {
		return nil, fmt.Errorf("the field %q is repeated", key)
	}
	seen[key] = true
	var known []string
	for field := range shape.Fields() {
		if known = append(known, field.Tag.Get("json")); key == field.Tag.Get("json") {
			return field.Type, nil
		}
	}
	return nil, fmt.Errorf("unknown field %q: use %s", key, strings.Join(known, ", "))
}
