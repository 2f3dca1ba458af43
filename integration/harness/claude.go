//go:build integration

package harness

import (
	"encoding/json"
	"net/http"
	"os/exec"
)

// ClaudeCode runs with its default permissions, so a call that would prompt is refused.
var ClaudeCode = Client{
	Name:  "claude-code",
	Shell: func(command string) Step { return Step{Tool: "Bash", Args: Args{"command": command}} },
	Create: func(path, line string) Step {
		return Step{Tool: "Write", Args: Args{"file_path": path, "content": line + "\n"}}
	},
	command: claudeCommand,
	serve:   serveMessages,
}

// claudeProgram is the whole client, among the npm packages.
const claudeProgram = "@anthropic-ai/claude-code-*/claude"

func claudeCommand(w *World, modelURL string, flags []string) *exec.Cmd {
	command := w.Command(w.NodeModule(claudeProgram),
		append([]string{"-p", "go", "--permission-mode", "default"}, flags...)...)
	command.Env = append(command.Env,
		"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+modelURL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	return command
}

// serveMessages speaks Anthropic's Messages API.
func serveMessages(s *script, response http.ResponseWriter, request *http.Request) error {
	if request.URL.Path != "/v1/messages" {
		http.NotFound(response, request)
		return nil
	}
	var body struct {
		Model    string
		Tools    []struct{}
		Messages []struct{ Content json.RawMessage }
	}
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil {
		return err
	}
	for _, message := range body.Messages {
		var blocks []struct {
			ID      string `json:"tool_use_id"`
			IsError bool   `json:"is_error"`
			Content resultText
		}
		if json.Unmarshal(message.Content, &blocks) != nil {
			continue // plain text
		}
		for _, block := range blocks {
			s.record(block.ID, Result{Text: string(block.Content), Failed: block.IsError})
		}
	}

	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
	if len(body.Tools) > 0 { // else the client is asking for a title or the like
		if step, id, ok := s.next(); ok {
			arguments, err := json.Marshal(step.Args)
			if err != nil {
				return err
			}
			block = object{"type": "tool_use", "id": id, "name": step.Tool, "input": object{}}
			delta, stop = object{"type": "input_json_delta", "partial_json": string(arguments)}, "tool_use"
		}
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return sendEvents(response,
		object{"type": "message_start", "message": object{
			"id": s.replyID(), "type": "message", "role": "assistant", "model": body.Model, "content": []object{}, "usage": usage,
		}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"},
	)
}
