package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/enforce/gateway/discovery"
)

func TestACallIsLeftToItsGateway(t *testing.T) {
	project, home := newHome(t)
	// outcome is Claude Code's answer, and whether the hook logged the call.
	outcome := func(agent, tool, arguments string) string {
		t.Helper()
		before, _ := os.ReadFile(filepath.Join(home, "audit.jsonl"))
		_, stdout, _ := run("claude-code", agent, strings.NewReader(eventJSON(project, tool, arguments)))
		var answer reply
		_ = json.Unmarshal([]byte(stdout), &answer) // silence leaves it empty
		if after, _ := os.ReadFile(filepath.Join(home, "audit.jsonl")); !bytes.Equal(before, after) {
			return answer.Specific.Decision + ", logged"
		}
		return answer.Specific.Decision
	}
	const click, snapshot = "mcp__my_web__browser_click", "mcp__my_web__browser_snapshot"
	var withdrawals []func()
	for _, agent := range []string{"enforce", "ask"} {
		withdraw, err := discovery.Announce(home, discovery.Gateway{Agent: agent, Name: "my.web", Server: "playwright"})
		must(t, err)
		withdrawals = append(withdrawals, withdraw)
	}
	withdraw, err := discovery.Announce(home, discovery.Gateway{Agent: "ask", Name: "db", Server: "db"})
	must(t, err)
	defer withdraw()
	for _, c := range []struct{ agent, tool, arguments, want string }{
		{"enforce", click, `{}`, "allow"},
		{"enforce", click, `{},"permission_mode":"plan"`, ""},
		{"ask", snapshot, `{}`, "allow"},
		{"ask", "mcp__my_web__explain", `{}`, "allow"},
		{"ask", "mcp__db__explain", `{}`, ""}, // it may be the server's own
		{"ask", click, `{}`, ""},
		{"observe", click, `{}`, ", logged"},
		{"enforce", click, `{},"agent_type":"reviewer"`, "deny, logged"},
		{"enforce", "mcp__my_web__other__tool", `{}`, "deny, logged"},
		{"enforce", "mcp__playwright__browser_click", `{}`, "deny, logged"},
		// With no gateway, the hook reads a known server's arguments itself.
		{"enforce", "mcp__filesystem__read_file", `{"path":"` + project + `/a"}`, "allow, logged"},
		{"enforce", "mcp__filesystem__read_file", `{"path":"` + project + `/.env"}`, "deny, logged"},
	} {
		if got := outcome(c.agent, c.tool, c.arguments); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}

	// A record that a crash left behind is not locked.
	records, _ := filepath.Glob(filepath.Join(home, "gateways", "*"))
	for _, record := range records {
		must(t, os.Link(record, record+"left"))
	}
	for _, withdraw := range withdrawals {
		withdraw()
	}
	if got := outcome("enforce", click, `{}`); got != "deny, logged" {
		t.Errorf("with the gateway gone, got %q", got)
	}
}
