//go:build integration

package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Codex runs in a trusted project with its hooks trusted and its own sandbox off,
// so whatever is stopped is stopped by a hook.
var Codex = Client{
	Name:    "codex",
	Shell:   func(command string) Step { return Step{Tool: "exec_command", Args: Args{"cmd": command}} },
	Create:  func(path, line string) Step { return Patch("*** Add File: "+path, "+"+line) },
	command: codexCommand,
	serve:   serveResponses,
}

// Patch returns the step that has Codex apply a patch of these lines.
func Patch(lines ...string) Step {
	return Step{Tool: "apply_patch", Text: "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"}
}

// No model is named, so that Codex offers the tools of its default one.
const codexConfig = `model_provider = "scripted"
sandbox_mode = "danger-full-access"
features.plugins = false

[model_providers.scripted]
name = "scripted"
wire_api = "responses"
supports_websockets = false

[projects.%q]
trust_level = "trusted"
`

// CodexProgram returns the path of the Codex binary.
func CodexProgram(w *World) string { return w.NodeModule("@openai/codex-*/vendor/*/bin/codex") }

func codexCommand(w *World, modelURL string, flags []string) *exec.Cmd {
	w.mergeSettings(filepath.Join(w.Home, ".codex", "config.toml"), fmt.Sprintf(codexConfig, w.Project), toml.Unmarshal, toml.Marshal)
	flags = append([]string{"-c", fmt.Sprintf("model_providers.scripted.base_url=%q", modelURL+"/v1")}, flags...)
	arguments := append([]string{"exec", "--dangerously-bypass-hook-trust"}, flags...)
	return w.Command(CodexProgram(w), append(arguments, "go")...)
}

// serveResponses speaks OpenAI's Responses API.
func serveResponses(s *script, response http.ResponseWriter, request *http.Request) error {
	if request.URL.Path != "/v1/responses" {
		http.NotFound(response, request)
		return nil
	}
	var body struct {
		Input []struct {
			ID     string `json:"call_id"`
			Output *resultText
		}
	}
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil {
		return err
	}
	for _, item := range body.Input {
		if item.Output != nil {
			s.record(item.ID, Result{Text: string(*item.Output)})
		}
	}

	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "done"}}}
	switch step, id, ok := s.next(); {
	case ok && step.Text != "":
		item = object{"type": "custom_tool_call", "call_id": id, "name": step.Tool, "input": step.Text}
	case ok:
		arguments, err := json.Marshal(step.Args)
		if err != nil {
			return err
		}
		item = object{"type": "function_call", "call_id": id, "name": step.Tool, "arguments": string(arguments)}
		// An MCP server's tools are offered in a namespace.
		if cut := strings.LastIndex(step.Tool, "__"); cut > 0 {
			item["namespace"], item["name"] = step.Tool[:cut], step.Tool[cut+2:]
		}
	}
	reply := object{"id": s.replyID()}
	return sendEvents(response,
		object{"type": "response.created", "response": reply},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": reply},
	)
}
