//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestClaudeCodesBookkeepingNeedsNoPrompt(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Env = append(w.Env, "ENABLE_TOOL_SEARCH=false")
	w.Remit("init")
	play(t, w, harness.ClaudeCode, []expectation{
		{harness.Step{Tool: "ListAgents"}, ""},
		{harness.Step{Tool: "CronList"}, ""},
		{harness.Step{Tool: "ScheduleWakeup", Args: harness.Args{"stop": true}}, ""},
		{harness.Step{Tool: "Agent", Args: harness.Args{"description": "x", "prompt": "x", "isolation": "remote"}}, "RemoteAgent"},
	})
	// This tool ends the session, so the model is not told its result.
	session := w.Attempt(harness.ClaudeCode, []harness.Step{{Tool: "StructuredOutput", Args: harness.Args{"path": "/a"}}}, "--json-schema", `{"type":"object"}`)
	if !strings.Contains(session.Output, `{"path":"/a"}`) {
		t.Errorf("with --json-schema, the client printed %s", session.Output)
	}
	want := []string{"TaskOutput allow", "TodoWrite allow", "TodoWrite allow", "RemoteAgent ask", "RemoteAgent deny", "TodoWrite allow"}
	if logged := verdicts(t, w); !slices.Equal(logged, want) {
		t.Errorf("logged %q, want %q", logged, want)
	}
}

func TestCodexOnItsDefaultModel(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Remit("init", "--client", "codex")
	play(t, w, harness.Codex, []expectation{
		{harness.Step{Tool: "exec", Text: `text(await tools.exec_command({cmd: "cat README.md"}))`}, "Welcome"},
		{harness.Step{Tool: "exec", Text: `text(await tools.exec_command({cmd: "cat .env"}))`}, "Permission denied"},
		{harness.Step{Tool: "clock__sleep", Args: harness.Args{"duration_ms": 1}}, ""},
		{harness.Step{Tool: "request_user_input_async", Args: harness.Args{"questions": []harness.Args{{"title": "Which?"}}}}, ""},
		// An empty name starts no agent, which would take the script's steps.
		{harness.Step{Tool: "collaboration__spawn_agent", Args: harness.Args{"message": "x", "task_name": ""}}, ""},
	})
	want := []string{"Bash allow", "Bash deny", "TaskOutput allow", "AskUserQuestion allow", "Task allow"}
	if logged := verdicts(t, w); !slices.Equal(logged, want) {
		t.Errorf("logged %q, want %q", logged, want)
	}
}

func TestCopilotIsRefusedByClaudeCodesEntry(t *testing.T) {
	w := harness.NewWorld(t, shop())
	grep := harness.Step{Tool: "grep", Args: harness.Args{"pattern": "KEY", "paths": []string{".env"}, "output_mode": "content"}}
	if result := w.Drive(harness.Copilot, []harness.Step{grep})[0]; !strings.Contains(result.Text, secret) {
		t.Fatalf("without Remit: %s", result.Text)
	}
	w.Remit("init")
	command := fmt.Sprintf("REMIT_HOME=%q remit-hook claude-code --agent shop", w.RemitHome)
	w.Write(".claude/settings.local.json", fmt.Sprintf(`{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": %q}]}]}}`, command))
	play(t, w, harness.Copilot, []expectation{{grep, "the call comes from Copilot"}})
}

// Claude Code offers some of these tools only with an account, so the test sends the events itself.
func TestToolsThatNeedMoreThanTheClient(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Remit("init")
	const never = "under secrets.files"
	for _, c := range []struct{ tool, input, verdict, reason string }{
		{"ListMcpResourcesTool", `{}`, "allow", ""},
		{"Artifact", `{"file_path": ".env"}`, "deny", never},
		{"Artifact", `{"file_path": "README.md"}`, "ask", "tool:Artifact"},
		{"Projects", `{"local_path": ".env"}`, "deny", never},
		{"Workflow", `{"scriptPath": ".env"}`, "deny", never},
		{"ScheduleWakeup", `{"prompt": "Read @.env."}`, "deny", never},
		{"PowerShell", `{"command": "Get-Content '.env'"}`, "deny", never},
		{"PowerShell", `{"command": "Get-Date"}`, "ask", "run code of its own"},
		{"mcp__plugin_playwright_playwright__browser_run_code_unsafe", `{"code": "x"}`, "ask", "run code of its own"},
		{"mcp__ide__executeCode", `{"code": "x"}`, "ask", "run code of its own"},
		{"Read", `{"file_path": "README.md", "colour": "red"}`, "allow", ""},
		{"Read", `{"file_path": "README.md", "otherFiles": ["go.mod"]}`, "ask", "otherFiles"},
		{"Read", `{"file_path": "README.md", "also": "./.env"}`, "deny", never},
		{"NewTool", `{"options": {"path": ".env"}}`, "deny", never},
	} {
		hook := w.RemitCommand("hook", "claude-code", "--agent", "shop")
		hook.Stdin = strings.NewReader(fmt.Sprintf(`{"cwd": %q, "tool_name": %q, "tool_input": %s}`, w.Project, c.tool, c.input))
		var reply struct {
			HookSpecificOutput struct{ PermissionDecision, PermissionDecisionReason string }
		}
		output := w.Run(hook)
		err := json.Unmarshal([]byte(output), &reply)
		if got := reply.HookSpecificOutput; err != nil || got.PermissionDecision != c.verdict || !strings.Contains(got.PermissionDecisionReason, c.reason) {
			t.Errorf("%s %s: got %s, want %s for %q", c.tool, c.input, output, c.verdict, c.reason)
		}
	}
	if !strings.Contains(w.Read(w.RemitHome+"/audit.jsonl"), `"unknown":"colour"`) {
		t.Error("the log does not name the unknown argument")
	}
}
