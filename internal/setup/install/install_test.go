package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/client/claudecode"
	"example.com/remit/internal/client/codex"
	"example.com/remit/internal/client/gemini"
	"example.com/remit/internal/client/settings"
)

const codexConfig, geminiSettings, geminiEnv = ".codex/config.toml", ".gemini/settings.json", ".gemini/.env"

var claudeClient, codexClient, geminiClient = &Client{&claudecode.Client}, &Client{&codex.Client}, &Client{&gemini.Client}

var sampleHook = Hook{Program: "/opt/José's tools/remit-hook", Home: "/var/my $tate", Agent: "dev"}

// newProject returns a project that holds the files, and gives the test an empty home.
func newProject(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", filepath.Join(dir, "home"))
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	for _, name := range []string{"CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "GEMINI_CLI_TRUST_WORKSPACE"} {
		t.Setenv(name, "")
	}
	for name, content := range files {
		must(t, settings.WriteFile(filepath.Join(dir, name), strings.ReplaceAll(content, "$PROJECT", dir)))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	content, err := settings.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return content
}

func install(t *testing.T, client *Client, dir string, hook Hook) Entry {
	t.Helper()
	warnings, err := client.Install(dir, hook)
	must(t, err)
	entries, err := client.Installed(dir)
	must(t, err)
	if len(warnings) > 0 || len(entries) != 1 || !entries[0].Intact || entries[0].Hook != hook {
		t.Fatalf("after installing: warnings %q, entries %+v", warnings, entries)
	}
	return entries[0]
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	const theirHook = `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint && true"}]}], "Stop": []}}`
	cases := []struct {
		name          string
		client        *Client
		file, content string
	}{
		{"keys in order", claudeClient, "", "{\n    \"z\": 1.50,\n    \"env\": {\n        \"É\": \"\\u00e9\"\n    },\n    \"a\": [1,2]\n}\n"},
		{"one line", claudeClient, "", theirHook},
		{"Windows", claudeClient, "", "\ufeff{\r\n\t\"model\": \"opus\"\r\n}\r\n"},
		{"their hook", codexClient, "", theirHook},
		{"comments", geminiClient, "", "// top\n{\n  /* a */ \"ui\": {}, // b\n  \"hooks\": {\n    // none yet\n  } // c\n}\n"},
		{"other tables", codexClient, codexConfig, "# mine\nmodel = \"x\"\n\n[features]\nweb = true"},
		{"the table", codexClient, codexConfig, "[shell_environment_policy] # mine\r\ninherit = \"all\"\r\n"},
		{"the inner table", codexClient, codexConfig, "\ufeff[shell_environment_policy.set]\nA = \"b\"\n"},
		{"variables", geminiClient, geminiEnv, "GEMINI_API_KEY=dummy"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if c.file == "" {
				c.file = c.client.Settings.File
			}
			dir := newProject(t, map[string]string{c.file: c.content})
			install(t, c.client, dir, Hook{Program: "/old/remit", Home: "/old", Agent: "old"})
			install(t, c.client, dir, sampleHook)
			installed := read(t, dir, c.file)
			if strings.Contains(installed, "old") || !strings.Contains(installed, "dev") {
				t.Errorf("the second hook did not replace the first:\n%s", installed)
			}
			if strings.Contains(c.content, "\r\n") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
				t.Errorf("mixed line ends: %q", installed)
			}
			install(t, c.client, dir, sampleHook)
			if read(t, dir, c.file) != installed {
				t.Errorf("installing again changed the file to:\n%s", read(t, dir, c.file))
			}
			for _, want := range []bool{true, false} {
				if found, err := c.client.Uninstall(dir); err != nil || found != want {
					t.Fatalf("Uninstall = %v, %v; want %v", found, err, want)
				}
				if got := read(t, dir, c.file); got != c.content {
					t.Errorf("uninstalling left\n%q, want\n%q", got, c.content)
				}
			}
		})
	}
}

func TestUninstallLeavesNoLitter(t *testing.T) {
	for _, client := range Clients() {
		dir := newProject(t, nil)
		install(t, client, dir, sampleHook)
		_, err := client.Uninstall(dir)
		must(t, err)
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("%s left %v (%v)", client.Name, left, err)
		}
	}
}

func TestInstallKeepsLinksAndModes(t *testing.T) {
	client := claudeClient
	dir := newProject(t, map[string]string{"dotfiles/claude.json": "{}\n", ".claude/other": "x"})
	target := filepath.Join(dir, "dotfiles/claude.json")
	must(t, os.Chmod(target, 0o600))
	must(t, os.Symlink(target, filepath.Join(dir, client.Settings.File)))
	install(t, client, dir, sampleHook)
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(read(t, target, ""), "remit-hook") {
		t.Errorf("the link's target is %v (%v) and holds %s", info, err, read(t, target, ""))
	}
}

func TestUnsoundSettingsAreLeftAlone(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"a\": }":                    "not valid JSON: line 2",
		"[]":                             "does not hold a JSON object",
		"// mine\n{}":                    "remove the comments",
		"{\n\"a\": [\n1,]}":              "line 3: remove the trailing comma",
		`{"hooks": []}`:                  "hooks is not an object",
		`{"hooks": {"PreToolUse": "x"}}`: "hooks.PreToolUse is not a list",
		`{"env": 1}`:                     "env is not an object",
	} {
		client := claudeClient
		dir := newProject(t, map[string]string{client.Settings.File: content})
		if _, err := client.Install(dir, sampleHook); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
		if got := read(t, dir, client.Settings.File); got != content {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestTheAgentVariableIsNotForcedIn(t *testing.T) {
	cases := []struct {
		client              *Client
		file, content, want string
	}{
		{codexClient, codexConfig, `shell_environment_policy = { set = { A = "b" } }`, "yourself"},
		{geminiClient, "home/.gemini/.env", "GEMINI_API_KEY=dummy\n", "would hide"},
	}
	for _, c := range cases {
		dir := newProject(t, map[string]string{c.file: c.content})
		warnings, err := c.client.Install(dir, sampleHook)
		if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.client.Name, warnings, err, c.want)
		}
		if got := read(t, dir, c.client.Settings.Variables.Name); strings.Contains(got, settings.AgentVariable) {
			t.Errorf("%s: wrote %q", c.client.Name, got)
		}
	}
}

func TestAWeakenedEntryIsNotIntact(t *testing.T) {
	client := claudeClient
	for old, weaker := range map[string]string{
		`"*"`: `"Bash"`, `"timeout"`: `"async": true, "timeout"`, `exit 2'`: `exit 0'`, `--agent dev`: `--agent dev --policy other.yaml`,
	} {
		dir := newProject(t, nil)
		install(t, client, dir, sampleHook)
		must(t, settings.WriteFile(filepath.Join(dir, client.Settings.File), strings.Replace(read(t, dir, client.Settings.File), old, weaker, 1)))
		if entries, err := client.Installed(dir); err != nil || len(entries) != 1 || entries[0].Intact {
			t.Errorf("with %s: %+v, %v", weaker, entries, err)
		}
		install(t, client, dir, sampleHook)
	}
}

func TestObstacles(t *testing.T) {
	const trusted = "home/.gemini/trustedFolders.json"
	cases := []struct {
		client              *Client
		file, content, want string
	}{
		{claudeClient, ".claude/settings.json", `{"disableAllHooks": false}`, ""},
		{claudeClient, ".claude/settings.json", `{"disableAllHooks": true}`, "disableAllHooks"},
		{claudeClient, "home/.claude/settings.json", `{"disableAllHooks": true}`, "disableAllHooks"},
		{codexClient, "home/.codex/config.toml", "[projects.\"$PROJECT\"]\ntrust_level = \"trusted\"", "not trusted"},
		{codexClient, "home/.codex/config.toml", "features.hooks = false", "features.hooks"},
		{codexClient, "home/.codex/config.toml", "[hooks.state.\"$PROJECT/.codex/hooks.json:pre_tool_use:0:0\"]\nenabled = false", "disabled"},
		{geminiClient, trusted, `{"$PROJECT/sibling": "TRUST_PARENT"}`, ""},
		{geminiClient, trusted, `{"/": "TRUST_FOLDER", "$PROJECT": "DO_NOT_TRUST"}`, "not trusted"},
		{geminiClient, "home/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "hooksConfig.enabled"},
		{geminiClient, geminiSettings, `{"hooksConfig": {"disabled": ["remit"]}}`, "hooksConfig.disabled"},
	}
	for _, c := range cases {
		dir := newProject(t, map[string]string{c.file: c.content})
		obstacles, err := c.client.Obstacles(dir, install(t, c.client, dir, sampleHook))
		must(t, err)
		if (len(obstacles) == 0) != (c.want == "") || c.want != "" && (!obstacles[0].Certain || !strings.Contains(obstacles[0].Problem, c.want)) {
			t.Errorf("%s: got %+v, want %q", c.content, obstacles, c.want)
		}
	}
}

func TestHookProgram(t *testing.T) {
	dir := newProject(t, map[string]string{"both/remit-hook": "x"})
	must(t, os.Chmod(filepath.Join(dir, "both/remit-hook"), 0o700))
	for self, want := range map[string]string{"both/remit": "both/remit-hook", "alone/remit": "alone/remit"} {
		if got, err := hookProgram(filepath.Join(dir, self)); err != nil || got != filepath.Join(dir, want) {
			t.Errorf("%s: got %q, %v", self, got, err)
		}
	}
	if _, err := hookProgram("/tmp/go-build123/b001/exe/remit"); err == nil || !strings.Contains(err.Error(), "go install") {
		t.Errorf("a temporary binary: got %v", err)
	}
}
