package starter

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/sync"
)

func TestMCPServersKeepWorking(t *testing.T) {
	dir := t.TempDir()
	content := Policy("shop", Options{Browser: true})
	write(t, filepath.Join(dir, "remit.yaml"), content)
	g := governor.Open(t.TempDir())
	t.Cleanup(func() { _ = g.Close() })
	sync.UseFile(g, filepath.Join(dir, "remit.yaml"), "")

	for _, c := range []struct{ tool, arguments, want string }{
		{"github__create_issue", `{"title":".env"}`, "deferred"},
		{"editor__open", `{"path":"src/a.go"}`, "deferred"},
		{"editor__open", `{"path":".env"}`, "deny"},
		{"editor__open", `{"name":"~/.ssh/id_ed25519"}`, "deny"},
		{"filesystem__read_text_file", `{"path":"src/a.go"}`, "allow"},
		{"filesystem__read_text_file", `{"path":".env"}`, "deny"},
		{"playwright__browser_navigate", `{"url":"http://localhost:3000"}`, "allow"},
		{"playwright__browser_navigate", `{"url":"https://example.com"}`, "ask"},
		{"playwright__browser_click", `{}`, "deferred"},
		{"playwright__browser_evaluate", `{}`, "ask"},
		{"playwright__browser_cookie_list", `{}`, "ask"},
	} {
		call, _ := mcptools.Parse("mcp__" + c.tool)
		call.Dir, call.Base, call.Page = dir, dir, []string{"http://localhost:3000/"}
		if err := json.Unmarshal([]byte(c.arguments), &call.Arguments); err != nil {
			t.Fatal(err)
		}
		ruling, err := g.Preview(governor.Request{Getenv: os.Getenv, Point: audit.Gateway, Agent: "shop", CanPrompt: true, Needs: call.Needs()})
		got := string(ruling.Verdict)
		if ruling.Deferred {
			got = "deferred"
		}
		if err != nil || got != c.want {
			t.Errorf("%s %s: got %s (%v), want %s", c.tool, c.arguments, got, err, c.want)
		}
	}
}
