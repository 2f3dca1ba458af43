//go:build integration

package harness

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
)

// Gemini runs in a trusted folder and approves every call itself, so whatever is stopped is stopped by a hook.
var Gemini = Client{
	Name:  "gemini",
	Shell: func(command string) Step { return Step{Tool: "run_shell_command", Args: Args{"command": command}} },
	Create: func(path, line string) Step {
		return Step{Tool: "write_file", Args: Args{"file_path": path, "content": line + "\n"}}
	},
	command: geminiCommand,
	serve:   serveGenerateContent,
}

const geminiSettings = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false}
}`

func geminiCommand(w *World, modelURL string, flags []string) *exec.Cmd {
	w.mergeSettings(filepath.Join(w.Home, ".gemini", "settings.json"), geminiSettings, json.Unmarshal, json.Marshal)
	program := w.NodeModule("@google/gemini-cli/bundle/gemini.js")
	command := w.Command("node", append([]string{program, "--yolo", "-p", "go"}, flags...)...)
	command.Env = append(command.Env,
		"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+modelURL, "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
	return command
}

// serveGenerateContent speaks the Gemini API.
func serveGenerateContent(s *script, response http.ResponseWriter, request *http.Request) error {
	reply := func(part object) object {
		return object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}
	}
	if !strings.HasSuffix(request.URL.Path, ":streamGenerateContent") { // a side question, such as which model to use
		response.Header().Set("Content-Type", "application/json")
		return json.NewEncoder(response).Encode(reply(object{"text": "{}"}))
	}
	var body struct {
		Contents []struct {
			Parts []struct {
				FunctionResponse struct {
					ID       string
					Response struct{ Output, Error string }
				}
			}
		}
	}
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil {
		return err
	}
	for _, content := range body.Contents {
		for _, part := range content.Parts {
			result := part.FunctionResponse.Response
			s.record(part.FunctionResponse.ID, Result{Text: result.Output + result.Error, Failed: result.Error != ""})
		}
	}
	step, id, ok := s.next()
	if !ok {
		return sendEvents(response, reply(object{"text": "done"}))
	}
	return sendEvents(response, reply(object{"functionCall": object{"id": id, "name": step.Tool, "args": step.Args}}))
}
