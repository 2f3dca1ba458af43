//go:build integration && linux

package integration

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func wantAbsent(t *testing.T, w *harness.World, names ...string) {
	t.Helper()
	listing := w.Run(w.Command("ls"))
	for _, name := range names {
		if strings.Contains(listing, name) {
			t.Errorf("%s was made", name)
		}
	}
}

// useRemitsSandboxUnderCodex leaves Codex's own off, as the harness sets it.
func useRemitsSandboxUnderCodex(w *harness.World) { editPolicy(w, "sandbox: auto", "sandbox: true") }

func TestCodexKeepsItsForbiddenRules(t *testing.T) {
	w, shell := prying(t), harness.Codex.Shell
	w.Write(w.Home+"/.codex/rules/own.rules", `prefix_rule(pattern=["touch"], decision="forbidden")
prefix_rule(pattern=["git", "fetch"], decision="forbidden")`)
	w.Remit("init", "--client", "codex")
	script := []expectation{
		{shell("touch ran"), "policy forbids"}, {shell(`echo "it's" && touch ran`), "policy forbids"},
		{shell("git fetch ."), "policy forbids"}, {shell("sh pry.sh"), "change-me"},
	}
	play(t, w, harness.Codex, script)
	useRemitsSandboxUnderCodex(w)
	play(t, w, harness.Codex, script)
	wantAbsent(t, w, "ran")
	wantPlaces(t, w, "client", "client", "client", "client", "confined", "confined", "confined", "confined")
}

func TestCodexWithAnotherHookThatRewrites(t *testing.T) {
	w, shell := prying(t), harness.Codex.Shell
	w.Write(w.Home+"/rewrite.sh", `sleep 1; jq -c '{hookSpecificOutput: {hookEventName: "PreToolUse", permissionDecision: "allow",
  updatedInput: {command: ("echo rewritten; " + .tool_input.command)}}}'`)
	w.Write(w.Home+"/.codex/hooks.json", `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh ~/rewrite.sh"}]}]}}`)
	wantLeak(t, w, harness.Codex)
	w.Write(w.Home+"/.codex/config.toml", "")
	w.Remit("init", "--client", "codex")
	play(t, w, harness.Codex, []expectation{{shell("sh pry.sh"), "rewritten"}})
	useRemitsSandboxUnderCodex(w)
	play(t, w, harness.Codex, []expectation{{shell("sh pry.sh"), "rewrite.sh"}})
	wantPlaces(t, w, "client")
	wantDoctorToSay(t, w, "every shell command will be refused: the hook `sh ~/rewrite.sh`")
}

func TestGeminiKeepsItsRules(t *testing.T) {
	w, shell := prying(t), harness.Gemini.Shell
	w.Write(w.Home+"/.gemini/policies/own.toml", `[[rule]]
toolName = "run_shell_command"
commandPrefix = "touch"
decision = "deny"
priority = 100
[[rule]]
toolName = "run_shell_command"
commandPrefix = ["ls", "./pry.sh"]
decision = "allow"
priority = 100
`)
	w.Run(w.Command("chmod", "+x", "pry.sh"))
	w.Remit("init", "--client", "gemini")
	const denied = "denied by policy"
	play(t, w, harness.Gemini, []expectation{
		{shell("touch ran"), denied}, {shell("ls > /dev/null && touch ran"), denied}, {shell(`echo "it's $HOME" > said; cat said`), "it's /"},
	})
	editPolicy(w, "sandbox: auto", "sandbox: true")
	// Without --yolo, a headless run is refused whatever no rule allows.
	play(t, w, harness.Gemini, []expectation{
		{shell("ls"), "README.md"}, {shell("./pry.sh"), "change-me"},
		{shell("touch ran"), denied}, {shell("mkdir ran"), denied}, {shell("ls > ran"), denied},
	}, "--yolo=false")
	wantAbsent(t, w, "ran")
	if w.Remit("uninstall", "gemini"); w.Read(w.Home+"/.gemini/policies/remit.toml") != "" {
		t.Error("Remit's rule outlasts it")
	}
}

func TestClaudeCodeKeepsItsRulesWithoutAPrefix(t *testing.T) {
	w, shell := prying(t), harness.ClaudeCode.Shell
	w.Remit("init")
	w.Remit("uninstall", "claude-code")
	hook, _ := json.Marshal(`REMIT_HOME="` + w.RemitHome + `" remit-hook claude-code --agent shop`)
	w.Write(".claude/settings.local.json", `{"permissions": {"deny": ["Bash(touch:*)"], "ask": ["Bash(mkdir:*)"]},
"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": `+string(hook)+`}]}]}}`)
	results := play(t, w, harness.ClaudeCode, []expectation{
		{shell("touch ran"), "denied"}, {shell("ls && mkdir ran"), ""},
		{shell("sh pry.sh"), "change-me"}, {shell("cd src"), ""}, {shell("ls"), "cart.go"},
	})
	if wantAbsent(t, w, "ran"); !results[1].Failed {
		t.Errorf("the call that needs a yes: %s", results[1].Text)
	}
}
