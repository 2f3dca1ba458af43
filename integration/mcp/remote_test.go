//go:build integration

package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/integration/harness"
)

const remotePolicy = `
servers: {notes: {get_*: [read]}, latest: {get_*: [read]}}
agents:
  dev:
    tools: [mcp__notes__*, mcp__latest__*]
    grants: [{id: notes, endpoints: {allow: ["mcp:notes", "mcp:latest"]}, allowed: [read]}]
`

// serveNotes serves /notes to those with the key, /latest in the revision with no handshake alone, and /login to no one.
func serveNotes(t *testing.T) string {
	notes := func(refused string) func(*http.Request) *mcp.Server {
		server := mcp.NewServer(&mcp.Implementation{Name: "any"}, nil)
		for _, tool := range []string{"get_note", "delete_note"} {
			described := &mcp.Tool{Name: tool, InputSchema: args{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
			server.AddTool(described, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ran " + tool}}}, nil
			})
		}
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
				if method == refused {
					return nil, errors.New("that revision is not spoken")
				}
				return next(ctx, method, request)
			}
		})
		return func(*http.Request) *mcp.Server { return server }
	}
	routes, withKey := http.NewServeMux(), mcp.NewStreamableHTTPHandler(notes(""), nil)
	routes.Handle("/latest", mcp.NewStreamableHTTPHandler(notes("initialize"), &mcp.StreamableHTTPOptions{Stateless: true}))
	routes.HandleFunc("/notes", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret || r.Header.Get("X-Team") != "red" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		withKey.ServeHTTP(w, r)
	})
	routes.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/metadata"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAServerGivenByURLGoesThroughTheGateway(t *testing.T) {
	const (
		inJSON = `{"mcpServers": {
  "notes": {"type": "http", "url": "@/notes", "headers": {"Authorization": "Bearer ${NOTES_TOKEN}", "X-Team": "red"}},
  "latest": {"type": "http", "url": "@/latest"},
  "login": {"type": "http", "url": "@/login"}}}`
		inTOML = `[mcp_servers.notes]
url = "@/notes"
bearer_token_env_var = "NOTES_TOKEN"
http_headers = { "X-Team" = "red" }
required = true
[mcp_servers.latest]
url = "@/latest"
[mcp_servers.login]
url = "@/login"
`
	)
	for _, c := range []struct {
		client               harness.Client
		file, settings, tool string
		speaksLatest         bool
	}{
		{harness.ClaudeCode, ".mcp.json", inJSON, "mcp__%s__%s", true},
		{harness.Gemini, ".gemini/settings.json", inJSON, "mcp_%s_%s", false},
		{harness.Codex, ".codex/config.toml", inTOML, "mcp__%s__%s", false},
	} {
		t.Run(c.client.Name, func(t *testing.T) {
			w := newWorld(t, remotePolicy)
			w.Env = append(w.Env, "NOTES_TOKEN="+secret)
			settings := strings.ReplaceAll(c.settings, "@", serveNotes(t))
			w.Write(c.file, settings)
			if c.file == ".mcp.json" {
				w.Run(w.Command("git", "add", c.file))
			}
			step := func(server, tool string) harness.Step { return harness.Step{Tool: fmt.Sprintf(c.tool, server, tool)} }
			w.Remit("install", c.client.Name)
			report, _ := w.RemitCommand("doctor").CombinedOutput() // It fails where a hook has yet to be trusted.
			contains(t, string(report), `"notes" is behind the gateway`)
			contains(t, string(report), `"login" is not behind the gateway, since it uses OAuth`)

			steps := []harness.Step{step("notes", "explain"), step("notes", "get_note")}
			if c.speaksLatest {
				steps = append(steps, step("latest", "get_note"))
			}
			results := w.Drive(c.client, steps)
			contains(t, results[0].Text, "delete_note: action on the endpoint (not available to you)")
			for _, result := range results[1:] {
				contains(t, result.Text, "ran get_note")
			}
			log := w.Read(w.RemitHome + "/audit.jsonl")
			if calls := len(steps) - 1; strings.Count(log, `"point":"gateway","tool":"mcp__`) != calls || strings.Count(log, `"tool":"mcp__`) != calls {
				t.Errorf("each call should be judged once, by the gateway:\n%s", log)
			}

			w.Remit("uninstall", c.client.Name)
			if restored := w.Read(c.file); restored != settings {
				t.Errorf("restored as %s", restored)
			}
		})
	}
}
