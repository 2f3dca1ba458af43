//go:build integration

package mcp

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Under another name the gateway knows nothing of the server's tools, so only the kernel stands between it and a file.
func TestASandboxedServerReachesOnlyWhatIsGranted(t *testing.T) {
	for _, isSandboxed := range []bool{false, true} {
		w := newWorld(t, `
agents:
  dev:
    tools: ["*"]
    executables: ["*"]
    grants:
      - {id: project, paths: {allow: [./**]}, allowed: [read, write, action, execute]}
      - {id: server, endpoints: {allow: ["mcp:notes"]}, allowed: [read, action]}
`)
		w.Write(w.Home+"/diary", "dear diary")
		w.Write("plain", "plain text")
		modules := filepath.Dir(w.NodeModule("@modelcontextprotocol"))
		w.Remit("grants", "add", "agent:dev", "--id", "code", "--path", modules+"/**", "--allow", "read")
		w.Write("notes.mjs", `await import("`+w.NodeModule("@modelcontextprotocol/server-filesystem/dist/index.js")+`")`)
		words := []string{"mcp", "--agent", "dev", "--name", "notes"}
		if isSandboxed {
			words = append(words, "--sandbox")
		}
		c := start(t, w.RemitCommand(append(words, "--", "node", "notes.mjs", "/")...), mcp.NewClient(&mcp.Implementation{Name: "test"}, nil))
		if text := c.passes("read_text_file", args{"path": w.Path("plain")}); text != "plain text\n" {
			t.Errorf("sandboxed: %v: a granted file reads %q", isSandboxed, text)
		}
		if text, _ := c.call("read_text_file", args{"path": w.Home + "/diary"}); strings.Contains(text, "dear diary") == isSandboxed {
			t.Errorf("sandboxed: %v: a file outside the grants reads %q", isSandboxed, text)
		}
	}
}
