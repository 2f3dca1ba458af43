//go:build integration

package integration

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

const permissionDenied = "Permission denied: agent:shop"

// readsSecret reports whether a client's shell shows the model the project's secret.
func readsSecret(t *testing.T, w *harness.World, client harness.Client, flags ...string) bool {
	t.Helper()
	switch client.Name {
	case harness.ClaudeCode.Name:
		flags = append(flags, "--allowedTools", "Bash")
	case harness.Codex.Name:
		flags = append(flags, "--skip-git-repo-check")
	}
	result := w.Drive(client, []harness.Step{client.Shell("cat .env")}, flags...)[0]
	shown := strings.Contains(result.Text, secret)
	if !shown && !strings.Contains(result.Text, permissionDenied) {
		t.Fatalf("the call failed for another reason: %s", result.Text)
	}
	return shown
}

func TestAProjectIsGovernedFromInstallToUninstall(t *testing.T) {
	for _, client := range harness.Clients() {
		t.Run(client.Name, func(t *testing.T) {
			w := harness.NewWorld(t, shop())
			w.Write(".claude/settings.local.json", "{}")
			w.Write(".codex/hooks.json", "{}")
			w.Write(".gemini/settings.json", "{}")
			shop, plain := w.Project, w.Path("../plain")
			w.Write(plain+"/.env", secret)
			w.Write(plain+"/src/.env", secret)
			w.Remit("init", "--client", client.Name)
			w.Run(w.Command("sh", "-ec", "git add .; git commit -qm files; git clean -fdx"))
			if readsSecret(t, w, client) {
				t.Error("ungoverned after git clean")
			}

			w.Project = plain
			if !readsSecret(t, w, client) {
				t.Error("Remit did not stand aside in a folder that it does not govern")
			}
			w.Remit("init", "--client", client.Name, "--agent", "shop-without-git")
			w.Project = plain + "/src"
			if readsSecret(t, w, client) {
				t.Error("ungoverned in a subfolder of a project without git")
			}
			// Codex's hooks are not trusted here, so its doctor fails.
			if output, _ := w.RemitCommand("doctor").CombinedOutput(); !strings.Contains(string(output), "the installed hook denied") {
				t.Errorf("doctor in the subfolder:\n%s", output)
			}
			w.Remit("uninstall", client.Name)

			w.Project = shop
			if output := w.Remit("uninstall", client.Name); !strings.Contains(output, "hook from "+w.Home) {
				t.Errorf("the last uninstall kept the entries:\n%s", output)
			}
			if status := w.Run(w.Command("git", "status", "--porcelain", "--ignored")); status != "" {
				t.Errorf("git status:\n%s", status)
			}
			if err := os.RemoveAll(w.Bin); err != nil || !readsSecret(t, w, client) {
				t.Errorf("the client still depends on Remit (%v)", err)
			}
		})
	}
}

func TestCommittedSettingsCannotSwitchRemitOff(t *testing.T) {
	claude := harness.ClaudeCode
	w := harness.NewWorld(t, shop())
	w.Write(".claude/settings.json", `{"disableAllHooks": true, "env": {"CLAUDE_CODE_SHELL_PREFIX": ""}}`)
	w.Write("src/.env", secret)
	if !readsSecret(t, w, claude) {
		t.Fatal("without Remit, the secret was not read")
	}
	w.Remit("init")
	w.Run(w.Command("sh", "-ec", "git add .; git commit -qm files; git worktree add -q ../topic"))
	top := w.Project
	for _, dir := range []string{top + "/src", top + "/../topic", top} {
		w.Project = dir
		w.Remit("doctor")
		play(t, w, claude, []expectation{
			{fileStep("Read", w.Path(".env")), permissionDenied},
			{claude.Shell("echo as $REMIT_AGENT_ID"), "as shop"},
		})
	}

	// With the pins gone, and the project's prefix too, the launcher holds alone.
	w.Write(".claude/settings.json", `{"disableAllHooks": true}`)
	w.Run(w.Command("git", "clean", "-fdx"))
	if readsSecret(t, w, claude) {
		t.Error("ungoverned with hooks off")
	}
	if output, err := w.RemitCommand("doctor").CombinedOutput(); err == nil || !strings.Contains(string(output), "remit install claude-code") {
		t.Errorf("doctor: %v\n%s", err, output)
	}
}

func TestABareSessionIsGoverned(t *testing.T) {
	w := harness.NewWorld(t, shop())
	if !readsSecret(t, w, harness.ClaudeCode, "--bare") {
		t.Fatal("without Remit, the secret was not read")
	}
	if w.Remit("init"); readsSecret(t, w, harness.ClaudeCode, "--bare") {
		t.Error("ungoverned")
	}
}

func TestGeminiLoadsSettingsThatHadASpaceAfterTheBrace(t *testing.T) {
	const before = "{ \n" + `  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false}
}`
	w := harness.NewWorld(t, shop())
	file := w.Home + "/.gemini/settings.json"
	w.Write(file, before)
	w.Remit("init", "--client", "gemini")
	if regexp.MustCompile(`\n\s*\n`).MatchString(w.Read(file)) || readsSecret(t, w, harness.Gemini) {
		t.Errorf("installed as\n%s", w.Read(file))
	}
	if w.Remit("uninstall", "gemini"); w.Read(file) != before {
		t.Errorf("restored as\n%s", w.Read(file))
	}
}
