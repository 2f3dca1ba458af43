package config_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/setup/starter"
	"example.com/remit/internal/state/config"
)

func readSchema(t *testing.T) *jsonschema.Schema {
	schema := new(jsonschema.Schema)
	if err := json.Unmarshal(config.Schema, schema); err != nil {
		t.Fatal(err)
	}
	return schema
}

// TestSchemaKeepsInStep puts a nonsense word in each place that the schema
// has keys or choices for. The parser's complaint lists those that it takes.
func TestSchemaKeepsInStep(t *testing.T) {
	const nonsense = "qqqqqqqqqqqqqqqqqqqqqqqqqqqq"
	root, compared := readSchema(t), 0
	compare := func(document string, want []string) {
		_, err := config.Parse("/p/remit.yaml", []byte(document))
		_, complaint, _ := strings.Cut(fmt.Sprint(err), nonsense+`": use `)
		complaint, _, _ = strings.Cut(complaint, "\n")
		got := strings.Split(complaint, ", ")
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("at %s\nthe parser takes %q, but remit.schema.json has %q", document, got, want)
		}
		compared++
	}
	var walk func(s *jsonschema.Schema, frame string, within []string)
	walk = func(s *jsonschema.Schema, frame string, within []string) {
		nest := func(inner string) string { return strings.Replace(frame, "@", inner, 1) }
		if name, isRef := strings.CutPrefix(s.Ref, "#/definitions/"); isRef && !slices.Contains(within, name) {
			walk(root.Definitions[name], frame, append(within, name))
		}
		for _, alternative := range slices.Concat(s.AllOf, s.AnyOf) {
			walk(alternative, frame, within)
		}
		if s.Enum != nil {
			compare(nest(nonsense), strings.Fields(fmt.Sprintln(s.Enum...)))
		}
		if s.Items != nil {
			walk(s.Items, nest("[@]"), within)
		}
		if s.Properties != nil {
			compare(nest("{"+nonsense+": 1}"), slices.Collect(maps.Keys(s.Properties)))
		} else if s.AdditionalProperties != nil {
			walk(s.AdditionalProperties, nest("{name: @}"), within)
		}
		for key, property := range s.Properties {
			walk(property, nest("{"+key+": @}"), within)
		}
	}
	if walk(root, "@", nil); compared < 15 {
		t.Errorf("only %d places were compared", compared)
	}
}

func TestSchemaJudgesFiles(t *testing.T) {
	schema, err := readSchema(t).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	example, exampleErr := os.ReadFile("../../../examples/remit.yaml")
	first := starter.Policy("dev", starter.Options{Browser: true})
	if exampleErr != nil {
		t.Fatal(exampleErr)
	}
	for content, isSound := range map[string]bool{
		string(example): true, string(first): true,
		"agents: {main: , dev: {executables: [true]}}\ntests: [{agent: dev, command: ls, verdict: deny}]": true,
		"agents: {dev: {sandbox: true}}": true, "agents: {dev: {sandbox: always}}": false,
		"agents: {dev: {tool: [Bash]}}": false, "agents: {dev: {grants: [{allowed: [read]}]}}": false, "tests: [{command: ls}]": false,
	} {
		var document any
		if err := yaml.Unmarshal([]byte(content), &document); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(document); (err == nil) != isSound {
			t.Errorf("%s\ngot %v", content, err)
		}
	}
}
