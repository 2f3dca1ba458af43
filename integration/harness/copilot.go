//go:build integration

package harness

import (
	"encoding/json"
	"net/http"
	"os/exec"
)

// Copilot is GitHub Copilot CLI. Remit has no adapter for it, but it runs the hooks in a project's settings for Claude Code.
var Copilot = Client{
	Name: "copilot",
	Shell: func(command string) Step {
		return Step{Tool: "bash", Args: Args{"command": command, "description": "a step"}}
	},
	Create: func(path, line string) Step {
		return Step{Tool: "create", Args: Args{"path": path, "file_text": line + "\n"}}
	},
	command: copilotCommand,
	serve:   serveChatCompletions,
}

func copilotCommand(w *World, modelURL string, flags []string) *exec.Cmd {
	command := w.Command(w.NodeModule("@github/copilot-*/copilot"), append([]string{"-p", "go", "--allow-all-tools"}, flags...)...)
	command.Env = append(command.Env,
		"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+modelURL+"/v1", "COPILOT_MODEL=scripted", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true")
	return command
}

// serveChatCompletions speaks OpenAI's Chat Completions API.
func serveChatCompletions(s *script, response http.ResponseWriter, request *http.Request) error {
	if request.URL.Path != "/v1/chat/completions" {
		http.NotFound(response, request)
		return nil
	}
	var body struct {
		Tools    []struct{}
		Messages []struct {
			ID      string `json:"tool_call_id"`
			Content resultText
		}
	}
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil {
		return err
	}
	for _, message := range body.Messages {
		s.record(message.ID, Result{Text: string(message.Content)})
	}
	choice := object{"index": 0, "delta": object{"role": "assistant", "content": "done"}, "finish_reason": "stop"}
	if step, id, ok := s.next(); ok && len(body.Tools) > 0 { // else the client is asking for a title
		arguments, err := json.Marshal(step.Args)
		if err != nil {
			return err
		}
		call := object{"index": 0, "id": id, "type": "function", "function": object{"name": step.Tool, "arguments": string(arguments)}}
		choice["delta"], choice["finish_reason"] = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	return sendEvents(response, object{"id": s.replyID(), "object": "chat.completion.chunk", "choices": []object{choice}})
}
