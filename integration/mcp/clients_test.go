//go:build integration

package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestAnInstalledServerIsJudgedOnce(t *testing.T) {
	const inJSON = `{"mcpServers": {"my-files": {"command": %q, "args": [%q]}}}`
	for _, c := range []struct {
		client                 harness.Client
		file, settings, prefix string
	}{
		{harness.ClaudeCode, ".mcp.json", inJSON, "mcp__my-files__"},
		{harness.Gemini, ".gemini/settings.json", inJSON, "mcp_my-files_"},
		{harness.Codex, ".codex/config.toml", "[mcp_servers.my-files]\ncommand = %q\nargs = [%q]\nrequired = true\n", "mcp__my_files__"},
	} {
		t.Run(c.client.Name, func(t *testing.T) {
			w := newWorld(t, filesPolicy)
			settings := fmt.Sprintf(c.settings, w.NodeModule(".bin/mcp-server-filesystem"), w.Project)
			w.Write(c.file, settings)
			// Only Claude Code's servers can be put behind the gateway with no change to their file.
			isTracked := c.file == ".mcp.json"
			if isTracked {
				w.Run(w.Command("git", "add", c.file))
			}
			w.Remit("install", c.client.Name)
			if isTracked && w.Read(c.file) != settings {
				t.Errorf("a tracked file became %s", w.Read(c.file))
			}

			results := w.Drive(c.client, []harness.Step{
				{Tool: c.prefix + "read_text_file", Args: args{"path": "README.md"}},
				{Tool: c.prefix + "read_text_file", Args: args{"path": ".env"}},
				{Tool: c.prefix + "explain"},
			})
			contains(t, results[0].Text, "Welcome")
			contains(t, results[1].Text, "Permission denied: agent:dev requires read on path:"+w.Path(".env"))
			contains(t, results[2].Text, "Your grants")

			var logged string
			for line := range strings.Lines(w.Read(w.RemitHome + "/audit.jsonl")) {
				var entry struct{ Point, Tool, Verdict string }
				must(t, json.Unmarshal([]byte(line), &entry))
				if strings.HasPrefix(entry.Tool, "mcp__") {
					logged += fmt.Sprint(entry)
				}
			}
			if logged != "{gateway mcp__filesystem__read_text_file allow}{gateway mcp__filesystem__read_text_file deny}" {
				t.Errorf("logged %s", logged)
			}

			w.Remit("uninstall", c.client.Name)
			if restored := w.Read(c.file); restored != settings {
				t.Errorf("restored as %s", restored)
			}
		})
	}
}
