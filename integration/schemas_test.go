//go:build integration

package integration

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client"
	"example.com/remit/internal/client/protocol"
)

// defaultModels are what the pinned clients choose by themselves. The model selects the tools that a client offers.
var defaultModels = map[string]string{
	"claude-code": "claude-opus-5-6",
	"codex":       "gpt-6.3-astra",
	"gemini":      "gemini-3.1-pro-preview-customtools",
}

// notShownToTheHook are the tools and arguments that a client offers and its hook never sees. docs/clients.md has what that costs.
var notShownToTheHook = map[string][]string{
	"claude-code": {"DeferredToolPlaceholder"},
	"codex":       {"exec", "wait", "write_stdin", "web_search", "Bash.cmd", "Bash.shell", "Bash.workdir"},
}

// offer maps each tool, by the name that the hook gets, to its arguments.
type offer map[string][]string

func TestRemitKnowsEachClientsTools(t *testing.T) {
	for _, driven := range harness.Clients() {
		t.Run(driven.Name, func(t *testing.T) {
			w, tools := harness.NewWorld(t, nil), offer{}
			var flags []string
			if driven.Name == harness.ClaudeCode.Name {
				w.Env = append(w.Env, "ENABLE_TOOL_SEARCH=false") // or it holds most schemas back
				flags = []string{"--allowedTools", "Grep,Glob"}
			}
			sent := w.Record(driven, nil, flags...).Sent
			if model := defaultModels[driven.Name]; !strings.Contains(strings.Join(sent, ""), model) {
				t.Errorf("the default model is no longer %s", model)
			}
			for _, request := range sent {
				_, body, _ := strings.Cut(request, "\n")
				tools.addRequest(t, body)
			}
			if len(tools) < 10 {
				t.Fatalf("found only these tools in the client's requests: %v", tools)
			}
			if driven.Name == harness.ClaudeCode.Name {
				tools.addTypes(t, w.Read(w.NodeModule("@anthropic-ai/claude-code/sdk-tools.d.ts")))
			}
			tools.check(t, driven.Name)
		})
	}
}

func (o offer) check(t *testing.T, name string) {
	known, err := client.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range slices.Sorted(maps.Keys(o)) {
		if slices.Contains(notShownToTheHook[name], tool) {
			continue
		}
		arguments, isKnown := known.Protocol.Arguments(tool)
		if !isKnown {
			t.Errorf("Remit does not know the tool %s%v", tool, o[tool])
			continue
		}
		for _, argument := range o[tool] {
			switch {
			case protocol.IsKnownArgument(arguments, argument) || slices.Contains(notShownToTheHook[name], tool+"."+argument):
			case analysis.NamesAPlace(argument):
				t.Errorf("Remit does not know %s.%s, which looks like a path", tool, argument)
			default:
				t.Logf("Remit does not know %s.%s", tool, argument)
			}
		}
	}
}

// declaration is a tool, or a group of them, in any of the models' APIs.
type declaration struct {
	Type, Name, Description          string
	Tools, FunctionDeclarations      []declaration
	InputSchema                      schema `json:"input_schema"`
	Parameters, ParametersJSONSchema schema
}

type schema struct{ Properties map[string]json.RawMessage }

func (o offer) addRequest(t *testing.T, body string) {
	var request struct{ Tools, Input []declaration }
	if err := json.Unmarshal([]byte(cmp.Or(body, "{}")), &request); err != nil {
		t.Fatal(err)
	}
	for _, item := range request.Input {
		request.Tools = append(request.Tools, item.Tools...)
	}
	o.add("", request.Tools)
}

func (o offer) add(namespace string, declared []declaration) {
	// Codex describes in TypeScript the tools that its model calls from JavaScript.
	nested := regexp.MustCompile(`(?s)declare const tools: \{ (\w+)\((.*?)\): Promise`)
	for _, d := range declared {
		if inner := slices.Concat(d.Tools, d.FunctionDeclarations); len(inner) > 0 {
			o.add(strings.TrimPrefix(d.Name, "functions"), inner)
			continue
		}
		name := namespace + cmp.Or(d.Name, d.Type)
		o[name] = nil
		for _, s := range []schema{d.InputSchema, d.Parameters, d.ParametersJSONSchema} {
			o[name] = slices.AppendSeq(o[name], maps.Keys(s.Properties))
		}
		for _, match := range nested.FindAllStringSubmatch(d.Description, -1) {
			o[strings.NewReplacer("__", "", "exec_command", "Bash").Replace(match[1])] = members(match[2])
		}
	}
}

// addTypes adds the tools that Claude Code's package declares, many of which it offers only to some accounts.
func (o offer) addTypes(t *testing.T, types string) {
	found := regexp.MustCompile(`(?ms)^export interface (\w+)Input \{(\}|.*?^\})`).FindAllStringSubmatch(types, -1)
	if len(found) == 0 {
		t.Error("found no tool among the package's types")
	}
	for _, match := range found {
		name := strings.TrimPrefix(match[1], "File")
		if strings.Contains(name, "McpResource") {
			name += "Tool"
		}
		if name != "Mcp" { // any tool of a server
			o[name] = append(o[name], members(match[2])...)
		}
	}
}

func members(typeScript string) (names []string) {
	for _, match := range regexp.MustCompile(`(?m)^  "?([\w-]+)"?\??:`).FindAllStringSubmatch(typeScript, -1) {
		names = append(names, match[1])
	}
	return names
}
