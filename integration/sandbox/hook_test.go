//go:build integration && linux

package sandbox

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

type hookAnswer struct {
	PermissionDecision, PermissionDecisionReason string
	UpdatedInput                                 struct{ Command string }
}

// askHook puts a shell call of the session "s" to the hook, as Claude Code does.
func askHook(t *testing.T, w *harness.World, line string) hookAnswer {
	t.Helper()
	return askHookAs(t, w, "", line)
}

func askHookAs(t *testing.T, w *harness.World, subagent, line string) hookAnswer {
	t.Helper()
	event, _ := json.Marshal(map[string]any{
		"session_id": "s", "agent_type": subagent, "cwd": w.Project, "tool_name": "Bash", "tool_input": map[string]string{"command": line},
	})
	hook := w.RemitCommand("hook", "claude-code", "--agent", "dev")
	hook.Stdin = strings.NewReader(string(event))
	var answer struct{ HookSpecificOutput hookAnswer }
	if output := w.Run(hook); json.Unmarshal([]byte(output), &answer) != nil {
		t.Fatalf("the hook printed %q", output)
	}
	return answer.HookSpecificOutput
}
