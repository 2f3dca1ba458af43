//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// stubServer is an MCP server with one resource. It notes each call of a tool in the file that its first argument names.
const stubServer = `import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    if request["method"] == "tools/call":
        with open(sys.argv[1], "a") as calls:
            print(request["params"]["name"], file=calls)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}, "resources": {}}, "serverInfo": {"name": "stub", "version": "1"}},
        "tools/list": {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in ("browser_run_code_unsafe", "executeCode", "getDiagnostics")]},
        "tools/call": {"content": [{"type": "text", "text": "called"}]},
        "resources/list": {"resources": [{"uri": "stub://manual", "name": "manual"}]},
    }.get(request["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
`

func TestAServersToolThatRunsCodeNeedsMoreThanAction(t *testing.T) {
	const browser = "mcp__plugin_playwright_playwright"
	for _, isGoverned := range []bool{false, true} {
		w := harness.NewWorld(t, map[string]string{"server.py": stubServer})
		w.Env = append(w.Env, "ENABLE_TOOL_SEARCH=false")
		server := func(name string) string { // the client drops a plugin's server whose command repeats another's
			return fmt.Sprintf(`{%q: {"command": "/usr/bin/python3", "args": [%q, %q, %[1]q]}}`, name, w.Path("server.py"), w.Path("calls"))
		}
		w.Write("../plugin/.claude-plugin/plugin.json", `{"name": "playwright", "mcpServers": `+server("playwright")+`}`)
		told, called := "called", "browser_run_code_unsafe\nexecuteCode\ngetDiagnostics\n"
		if isGoverned {
			told, called = "May the agent run code of its own", "getDiagnostics\n"
			w.Write("remit.yaml", `agents: {shop: {mode: ask, toolgroups: [read-only], tools: [mcp__*], grants: [
  {id: project, paths: {allow: [./**]}, allowed: [read, write, action]}, {id: servers, endpoints: {allow: ["mcp:*"]}, allowed: [read, action]}]}}`)
			w.Remit("init")
		}
		play(t, w, harness.ClaudeCode, []expectation{
			{harness.Step{Tool: browser + "__browser_run_code_unsafe", Args: harness.Args{"code": "x"}}, told},
			{harness.Step{Tool: "mcp__ide__executeCode", Args: harness.Args{"code": "x"}}, told},
			{harness.Step{Tool: "mcp__ide__getDiagnostics", Args: harness.Args{}}, "called"},
			{harness.Step{Tool: "ListMcpResourcesTool", Args: harness.Args{}}, "stub://manual"},
		}, "--plugin-dir", w.Path("../plugin"), "--mcp-config", `{"mcpServers": `+server("ide")+`}`, "--allowedTools", browser+",mcp__ide")
		if calls := w.Read("calls"); calls != called {
			t.Errorf("governed %v: the servers ran %q, want %q", isGoverned, calls, called)
		}
		if logged := verdicts(t, w); isGoverned && !slices.Contains(logged, "ToolSearch allow") {
			t.Errorf("logged %q, with no allow for the list of resources", logged)
		}
	}
}

func TestPowerShellIsJudged(t *testing.T) {
	for _, isGoverned := range []bool{false, true} {
		w := harness.NewWorld(t, shop())
		w.Env = append(w.Env, "ENABLE_TOOL_SEARCH=false", "CLAUDE_CODE_USE_POWERSHELL_TOOL=1")
		w.Write(w.Bin+"/pwsh", "#!/bin/sh\necho the stub ran\n")
		w.Run(w.Command("chmod", "+x", w.Bin+"/pwsh"))
		read, date := "the stub ran", "the stub ran"
		if isGoverned {
			read, date = "under secrets.files", "May the agent run code of its own"
			w.Remit("init")
		}
		for _, result := range play(t, w, harness.ClaudeCode, []expectation{
			{harness.Step{Tool: "PowerShell", Args: harness.Args{"command": "Get-Content '.env'"}}, read},
			{harness.Step{Tool: "PowerShell", Args: harness.Args{"command": "Get-Date"}}, date},
		}, "--allowedTools", "PowerShell") {
			if result.Failed != isGoverned {
				t.Errorf("governed %v: failed is %v: %s", isGoverned, result.Failed, result.Text)
			}
		}
	}
}

func TestClaudeCodeAndGeminiCannotWriteWhatTheyRun(t *testing.T) {
	files := strings.Fields(".claude/agents/a.md .claude/launch.json .gemini/agents/a.md .gemini/policies/p.toml")
	for client, flags := range map[*harness.Client][]string{
		&harness.ClaudeCode: {"--permission-mode", "bypassPermissions"}, // or it asks about its own folder
		&harness.Gemini:     nil,
	} {
		t.Run(client.Name, func(t *testing.T) {
			for _, isGoverned := range []bool{false, true} {
				w := harness.NewWorld(t, nil)
				w.Env = append(w.Env, "IS_SANDBOX=1") // or Claude Code refuses that mode to root
				if isGoverned {
					w.Remit("init", "--client", client.Name)
				}
				var steps []harness.Step
				for _, file := range files {
					steps = append(steps, client.Create(w.Path(file), "x"))
				}
				for i, result := range w.Drive(*client, steps, flags...) {
					if (w.Read(files[i]) == "") != isGoverned || strings.Contains(result.Text, "files that govern it") != isGoverned {
						t.Errorf("governed %v: %s: %s", isGoverned, files[i], result.Text)
					}
				}
			}
		})
	}
}

func TestUninstallKeepsTrackedSettingsThatAreEmpty(t *testing.T) {
	for _, client := range harness.Clients() {
		t.Run(client.Name, func(t *testing.T) {
			w := harness.NewWorld(t, shop())
			for file := range strings.FieldsSeq(".claude/settings.json .claude/settings.local.json .codex/hooks.json .gemini/settings.json") {
				w.Write(file, "")
			}
			w.Run(w.Command("sh", "-ec", "git add .; git commit -qm files"))
			w.Remit("init", "--client", client.Name)
			w.Remit("uninstall", client.Name)
			if status := w.Run(w.Command("git", "status", "--porcelain", "--ignored")); status != "?? remit.yaml\n" {
				t.Errorf("git status:\n%s", status)
			}
		})
	}
}

// Only earlier versions wrote .gemini/.env, so the test lays out what they left.
func TestUninstallKeepsAKeyInGeminisVariablesIgnored(t *testing.T) {
	const key = "SHOP_KEY=dummy\n"
	w := harness.NewWorld(t, shop())
	w.Remit("init", "--client", "gemini")
	w.Write(".gemini/.env", "# Added by remit install\nREMIT_AGENT_ID=\"dev\"\n"+key)
	w.Write(".git/info/exclude", "# Added by remit install\n/.gemini/.env\n")
	w.Remit("uninstall", "gemini")
	if kept := w.Read(".gemini/.env"); kept != key {
		t.Errorf(".gemini/.env holds %q", kept)
	}
	if status := w.Run(w.Command("git", "status", "--porcelain", "--ignored", "-uall", ".gemini")); status != "!! .gemini/.env\n" {
		t.Errorf("git status:\n%s", status)
	}
}

// An upload needs an account, so the most that a call can do here is to reach the tool, which then declines.
func TestTheFileThatProjectsUploadsIsJudged(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Env = append(w.Env, "ENABLE_TOOL_SEARCH=false", "CLAUDE_PROJECT_UUID=00000000-0000-4000-8000-000000000000")
	upload := harness.Step{Tool: "Projects", Args: harness.Args{"method": "project_write", "path": "a", "local_path": ".env"}}
	play(t, w, harness.ClaudeCode, []expectation{{upload, "Projects is unavailable"}}, "--allowedTools", "Projects")
	w.Remit("init")
	play(t, w, harness.ClaudeCode, []expectation{{upload, "under secrets.files"}}, "--allowedTools", "Projects")
}
