//go:build integration && linux

package sandbox

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

func TestOneTimeApprovalReachesTheSandbox(t *testing.T) {
	w := newWorld(t)
	w.Write("../outside/open", "shown\n")
	type reply struct {
		PermissionDecision, PermissionDecisionReason string
		UpdatedInput                                 struct{ Command string }
	}
	ask := func(want string) reply {
		t.Helper()
		event, _ := json.Marshal(map[string]any{
			"session_id": "s", "cwd": w.Project, "tool_name": "Bash", "tool_input": map[string]string{"command": "cat ../outside/open"},
		})
		hook := w.RemitCommand("hook", "claude-code", "--agent", "dev")
		hook.Stdin = strings.NewReader(string(event))
		var answer struct{ HookSpecificOutput reply }
		if output := w.Run(hook); json.Unmarshal([]byte(output), &answer) != nil || answer.HookSpecificOutput.PermissionDecision != want {
			t.Fatalf("got %s, want %s", output, want)
		}
		return answer.HookSpecificOutput
	}
	w.Remit(strings.Fields(regexp.MustCompile(`approve \S+ --once`).FindString(ask("deny").PermissionDecisionReason))...)
	expect(t, w.Command("bash", "-c", ask("allow").UpdatedInput.Command), 0, "shown")
	ask("deny")
	expect(t, confined(w, "cat ../outside/open", "--session", "client:s"), 1)
}
