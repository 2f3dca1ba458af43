package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"example.com/remit/internal/strictjson"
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
		return m, atLine(mismatch.Offset, fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "a manifest"), mismatch.Value))
	}
	if err != nil {
		return m, err
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	if err := strictjson.CheckFields[manifest](decoder); err != nil {
		return m, atLine(decoder.InputOffset(), err)
	}
	return m, nil
}

// itemLines returns the line on which each item starts, in a list at the top of a manifest that has been decoded.
func itemLines(content []byte, key string) (lines []int) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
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
