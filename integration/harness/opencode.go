//go:build integration

package harness

import (
	"fmt"
	"os/exec"
)

// OpenCode is opencode, which must be on PATH. Remit has no adapter for it. It approves every call itself.
var OpenCode = Client{
	Name: "opencode",
	Shell: func(command string) Step {
		return Step{Tool: "bash", Args: Args{"command": command, "description": "a step"}}
	},
	Create: func(path, line string) Step {
		return Step{Tool: "write", Args: Args{"filePath": path, "content": line + "\n"}}
	},
	command: openCodeCommand,
	serve:   serveChatCompletions,
}

const openCodeConfig = `{
  "model": "scripted/m", "permission": "allow", "autoupdate": false, "snapshot": false,
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible", "models": {"m": {}},
    "options": {"baseURL": "%s/v1", "apiKey": "{env:MODEL_API_KEY}"}
  }}
}`

func openCodeCommand(w *World, modelURL string, flags []string) *exec.Cmd {
	w.Write("opencode.json", fmt.Sprintf(openCodeConfig, modelURL))
	command := w.Command("opencode", append([]string{"run", "--pure", "go"}, flags...)...)
	command.Env = append(command.Env, "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true")
	return command
}
