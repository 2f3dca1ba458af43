//go:build integration && linux

package unattended

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/integration/harness"
)

const serversPolicy = `
servers: {notes: {get_*: [read]}}
agents:
  dev:
    preset: coding
    grants: [{id: notes, hosts: {allow: [127.0.0.1]}, ports: [%d], allowed: [read, action]}]
`

// echoServer is the least that a client takes for a server.
const echoServer = `require("readline").createInterface({input: process.stdin}).on("line", line => {
	const {id, method} = JSON.parse(line), result = {
		"initialize": {protocolVersion: "2025-11-25", capabilities: {tools: {}}, serverInfo: {name: "echo", version: "1"}},
		"tools/list": {tools: [{name: "get_note", inputSchema: {type: "object"}}]},
		"tools/call": {content: [{type: "text", text: "a note"}]},
	}[method] ?? {}
	if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}))
})`

func TestServersThatInstallHasWrappedStillWork(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	server.AddTool(&mcp.Tool{Name: "get_note", InputSchema: harness.Args{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "a note"}}}, nil
	})
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer remote.Close()
	for _, c := range []struct {
		client                  harness.Client
		line, file, entry, tool string
	}{
		{harness.ClaudeCode, `remit run -- claude "$@" --dangerously-skip-permissions`, ".mcp.json", `"type": "http", "url": "` + remote.URL + `"`, "mcp__notes__get_note"},
		{harness.Gemini, `remit run -- gemini "$@"`, ".gemini/settings.json", `"command": "node", "args": ["echo.js"]`, "mcp_notes_get_note"},
	} {
		w := newWorld(t)
		w.Write("remit.yaml", fmt.Sprintf(serversPolicy, remote.Listener.Addr().(*net.TCPAddr).Port))
		w.Write("echo.js", echoServer)
		w.Write(c.file, `{"mcpServers": {"notes": {`+c.entry+`}}}`)
		w.Remit("permissions", "sync", "remit.yaml")
		if said := w.Remit("install", c.client.Name, "--agent", "dev"); !strings.Contains(said, "Put the gateway in front") {
			t.Fatal(said)
		}
		if session := w.Record(start(c.client, c.line), []harness.Step{{Tool: c.tool}}); !strings.Contains(session.Results[0].Text, "a note") {
			t.Errorf("%s got %v:\n%s", c.client.Name, session.Results, session.Output)
		}
	}
}
