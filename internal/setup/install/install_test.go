package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/client/claudecode"
	"example.com/remit/internal/client/codex"
	"example.com/remit/internal/client/gemini"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/state/binding"
)

var claudeClient, codexClient, geminiClient = &Client{&claudecode.Client}, &Client{&codex.Client}, &Client{&gemini.Client}

// machine is a folder with a home, a Remit home and the project "shop" in it.
type machine struct {
	t             *testing.T
	root, project string
	hook          Hook
}

// newMachine lays out files, which are named from its root.
func newMachine(t *testing.T, files map[string]string) *machine {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	m := &machine{t, root, root + "/shop", Hook{Program: "/opt/José's tools/remit-hook", Home: root + "/my $tate", Agent: "dev"}}
	t.Setenv("HOME", root+"/home")
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(root))
	for _, name := range []string{
		"CODEX_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SHELL_PREFIX", "GEMINI_CLI_HOME", "GEMINI_CLI_TRUST_WORKSPACE", "XDG_CONFIG_HOME",
	} {
		t.Setenv(name, "")
	}
	for _, folder := range []string{"home", "shop", "other"} {
		must(t, os.Mkdir(m.path(folder), 0o755))
	}
	for name, content := range files {
		m.write(name, strings.ReplaceAll(content, "$ROOT", root))
	}
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

func (m *machine) write(name, content string) {
	m.t.Helper()
	must(m.t, settings.WriteFile(m.path(name), content))
}

func (m *machine) read(name string) string {
	m.t.Helper()
	content, err := settings.ReadFile(m.path(name))
	must(m.t, err)
	return content
}

// expect compares a file, which must exist, with what it should hold.
func (m *machine) expect(name, want string) {
	m.t.Helper()
	if got := m.read(name); got != want || isAbsent(m.path(name)) {
		m.t.Errorf("%s holds\n%q, want\n%q (absent: %v)", name, got, want, isAbsent(m.path(name)))
	}
}

func (m *machine) git(arguments ...string) string {
	m.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		m.t.Skip("git is not installed")
	}
	command := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, arguments...)...)
	command.Dir, command.Env = m.project, []string{"HOME=" + m.path("home"), "PATH=" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		m.t.Fatalf("git %s: %v\n%s", arguments, err, output)
	}
	return string(output)
}

func (m *machine) commit() {
	m.t.Helper()
	m.git("init", "-q")
	m.git("add", ".")
	m.git("commit", "-qm", "files", "--allow-empty")
}

// install returns the entry that judges calls, and the warnings.
func (m *machine) install(client *Client, project string) (Entry, string) {
	m.t.Helper()
	outcome, err := client.Install(project, project, m.hook)
	must(m.t, err)
	entries, err := client.UserEntries()
	must(m.t, err)
	want := Hook{Program: m.hook.Program, Home: m.hook.Home}
	if len(entries) != len(client.Events()) || slices.ContainsFunc(entries, func(e Entry) bool { return !e.Intact || e.Hook != want }) {
		m.t.Fatalf("after installing, the entries are %+v", entries)
	}
	if agent := m.agentAt(client, project); agent != m.hook.Agent {
		m.t.Fatalf("after installing, the agent is %q", agent)
	}
	return entries[0], strings.Join(outcome.Warnings, "\n")
}

func (m *machine) uninstall(client *Client, project string) Outcome {
	m.t.Helper()
	outcome, err := client.Uninstall(project, m.hook.Home)
	must(m.t, err)
	return outcome
}

func (m *machine) agentAt(client *Client, dir string) string {
	m.t.Helper()
	bindings, err := binding.Load(m.hook.Home)
	must(m.t, err)
	found, _ := bindings.Find(client.Name, dir)
	return found.Agent
}

func userFile(client *Client) string {
	return filepath.Join("home", client.Settings.UserFile.Folder, client.Settings.UserFile.Name)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	const theirHook = `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint && true"}]}], "Stop": []}}`
	cases := []struct {
		name    string
		client  *Client
		content string
	}{
		{"keys in order", claudeClient, "{\n    \"z\": 1.50,\n    \"env\": {\n        \"É\": \"\\u00e9\"\n    },\n    \"a\": [1,2]\n}\n"},
		{"one line", claudeClient, theirHook},
		{"Windows", claudeClient, "\ufeff{\r\n\t\"model\": \"opus\"\r\n}\r\n"},
		{"empty", claudeClient, ""},
		{"blank", geminiClient, "\n"},
		{"no settings", codexClient, "{}"},
		{"empty containers", claudeClient, `{"env": {}, "hooks": {"SessionStart": [ ]}}`},
		{"their prefix", claudeClient, `{"env": {"CLAUDE_CODE_SHELL_PREFIX": "\/bin\/log -v"}, "disableAllHooks": false}`},
		{"their hook", codexClient, theirHook},
		{"a mark that the client refuses", codexClient, "\ufeff" + theirHook},
		{"comments", geminiClient, "// top\n{\n  /* a */ \"ui\": {}, // b\n  \"hooks\": {\n    // none yet\n  } // c\n}\n"},
		{"a space after the brace", geminiClient, "{ \n  \"ui\": {}\n}\n"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			file := userFile(c.client)
			m := newMachine(t, map[string]string{file: c.content})
			_, err := c.client.Install(m.project, m.project, Hook{Program: "/moved/remit", Home: m.hook.Home, Agent: "first"})
			must(t, err)
			m.install(c.client, m.project)
			installed := m.read(file)
			if strings.Contains(c.content, "\r\n") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
				t.Errorf("mixed line ends: %q", installed)
			}
			if regexp.MustCompile(`\n\s*\n`).MatchString(installed) {
				t.Errorf("blank lines:\n%s", installed)
			}
			m.install(c.client, m.project)
			m.expect(file, installed)
			for _, want := range []bool{true, false} {
				if outcome := m.uninstall(c.client, m.project); outcome.Removed != want || outcome.Released != want {
					t.Fatalf("Uninstall = %+v, want %v", outcome, want)
				}
				m.expect(file, c.content)
			}
		})
	}
}

func TestUninstallKeepsLaterSettingsAndLeavesNoLitter(t *testing.T) {
	for _, client := range Clients() {
		m := newMachine(t, nil)
		m.install(client, m.project)
		m.uninstall(client, m.project)
		for _, folder := range []string{"home", "shop"} {
			if left, err := os.ReadDir(m.path(folder)); err != nil || len(left) > 0 {
				t.Errorf("%s left %v (%v)", client.Name, left, err)
			}
		}
		m.install(client, m.project)
		m.write(userFile(client), strings.Replace(m.read(userFile(client)), "{", "{\n  \"model\": \"x\",", 1))
		m.uninstall(client, m.project)
		m.expect(userFile(client), "{\n  \"model\": \"x\"\n}\n")
	}
}

func TestOnlyTheLastProjectRemovesTheEntries(t *testing.T) {
	m := newMachine(t, map[string]string{"deleted/file": ""})
	for _, project := range []string{"shop", "other", "deleted"} {
		m.install(claudeClient, m.path(project))
	}
	m.install(codexClient, m.project)
	must(t, os.RemoveAll(m.path("deleted")))
	if o := m.uninstall(claudeClient, m.project); o.Removed || m.agentAt(claudeClient, m.project) != "" || m.agentAt(claudeClient, m.path("other")) != "dev" {
		t.Errorf("the first of two: %+v", o)
	}
	if o := m.uninstall(claudeClient, m.path("other")); !o.Removed || !isAbsent(m.path(userFile(claudeClient))) || m.agentAt(codexClient, m.project) != "dev" {
		t.Errorf("the last: %+v", o)
	}
}

func TestEntriesGoFromEachFolderThatTheyWerePutIn(t *testing.T) {
	m := newMachine(t, nil)
	t.Setenv("CLAUDE_CONFIG_DIR", m.path("work"))
	m.install(claudeClient, m.project)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	if m.uninstall(claudeClient, m.project); !isAbsent(m.path("work")) {
		t.Errorf("left %s", m.read("work/settings.json"))
	}
}

func TestAnotherHomesProjectsStayGoverned(t *testing.T) {
	m := newMachine(t, nil)
	m.install(claudeClient, m.project)
	before, second := m.read(userFile(claudeClient)), Hook{Program: m.hook.Program, Home: m.path("second"), Agent: "dev"}
	if _, err := claudeClient.Install(m.path("other"), m.path("other"), second); !strings.Contains(fmt.Sprint(err), "another Remit home") {
		t.Errorf("Install: %v", err)
	}
	_, err := claudeClient.Uninstall(m.project, second.Home)
	must(t, err)
	_, err = claudeClient.Purge(second.Home, nil)
	must(t, err)
	m.expect(userFile(claudeClient), before)

	must(t, os.Rename(m.hook.Home, second.Home))
	m.hook = second
	m.install(claudeClient, m.project)
}

func TestLostBindingsAreMended(t *testing.T) {
	for _, lose := range []func(string) error{os.Remove, func(path string) error { return os.WriteFile(path, []byte("[{"), 0o600) }} {
		m := newMachine(t, nil)
		m.install(geminiClient, m.project)
		must(t, lose(binding.Path(m.hook.Home)))
		if _, warnings := m.install(geminiClient, m.project); !strings.Contains(warnings, "no other project") {
			t.Errorf("Install warned %q", warnings)
		}
		must(t, lose(binding.Path(m.hook.Home)))
		if o := m.uninstall(geminiClient, m.project); !o.Removed || len(o.Warnings) != 1 {
			t.Errorf("Uninstall = %+v", o)
		}
	}
}

func TestThePersonsPrefixIsKeptForTheLauncher(t *testing.T) {
	const next = "my $tate/launchers/claude-code.next"
	m := newMachine(t, map[string]string{userFile(claudeClient): `{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/log"}}`})
	m.install(claudeClient, m.project)
	m.install(claudeClient, m.project)
	m.expect(next, "/bin/log")

	m = newMachine(t, nil)
	t.Setenv("CLAUDE_CODE_SHELL_PREFIX", "/bin/exported")
	m.install(claudeClient, m.project)
	m.expect(next, "/bin/exported")
	if m.uninstall(claudeClient, m.project); !isAbsent(m.path(next)) || !isAbsent(m.path(userFile(claudeClient))) {
		t.Error("an exported prefix was left behind")
	}
}

func TestAProjectsOverridesArePinned(t *testing.T) {
	const shared, local = "shop/.claude/settings.json", "shop/.claude/settings.local.json"
	for _, override := range []string{`{"disableAllHooks": true}`, `{"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}}`} {
		for _, file := range []string{shared, local} {
			m := newMachine(t, map[string]string{shared: override})
			m.commit()
			m.write(file, override)
			entry, _ := m.install(claudeClient, m.project)
			if obstacles, err := claudeClient.Obstacles(m.project, entry, "dev"); err != nil || len(obstacles) > 0 {
				t.Errorf("%s in %s: %+v, %v", override, file, obstacles, err)
			}
			if status := m.git("status", "--porcelain"); status != "" {
				t.Errorf("git status: %s", status)
			}
			m.uninstall(claudeClient, m.project)
			if m.expect(file, override); file == shared && (!isAbsent(m.path(local)) || strings.Contains(m.read("shop/.git/info/exclude"), "remit")) {
				t.Errorf("%s: the pin was left behind", override)
			}
		}

		m := newMachine(t, map[string]string{local: override})
		m.commit()
		entry, warnings := m.install(claudeClient, m.project)
		obstacles, _ := claudeClient.Obstacles(m.project, entry, "dev")
		if m.expect(local, override); !strings.Contains(warnings, "git tracks") || len(obstacles) != 1 || !strings.Contains(obstacles[0].Fix, "git rm --cached") {
			t.Errorf("tracked %s: %q, %+v", override, warnings, obstacles)
		}
	}
}

func TestInstallKeepsLinksAndModes(t *testing.T) {
	m := newMachine(t, map[string]string{"dotfiles/claude.json": "{}\n", "home/.claude/other": "x"})
	target := m.path("dotfiles/claude.json")
	must(t, os.Chmod(target, 0o600))
	must(t, os.Symlink(target, m.path(userFile(claudeClient))))
	m.install(claudeClient, m.project)
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(m.read("dotfiles/claude.json"), "remit-hook") {
		t.Errorf("the link's target is %v (%v) and holds %s", info, err, m.read("dotfiles/claude.json"))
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
		m := newMachine(t, map[string]string{userFile(claudeClient): content})
		if _, err := claudeClient.Install(m.project, m.project, m.hook); err == nil || !strings.Contains(err.Error(), want) || !isAbsent(m.hook.Home) {
			t.Errorf("%q: got %v, want %q and no state", content, err, want)
		}
		m.expect(userFile(claudeClient), content)
	}
}

func TestAWeakenedEntryIsNotIntact(t *testing.T) {
	file := userFile(claudeClient)
	for old, weaker := range map[string]string{
		`"*"`: `"Bash"`, `"timeout"`: `"async": true, "timeout"`, `exit 2'`: `exit 0'`, `claude-code ||`: `claude-code --policy other.yaml ||`,
		`"/bin/sh"`: `"/bin/true"`,
	} {
		m := newMachine(t, nil)
		m.install(claudeClient, m.project)
		m.write(file, strings.Replace(m.read(file), old, weaker, 1))
		if entries, err := claudeClient.UserEntries(); err != nil || len(entries) != len(claudeClient.Events()) || entries[0].Intact {
			t.Errorf("with %s: %+v, %v", weaker, entries, err)
		}
		m.install(claudeClient, m.project)
	}
}

func TestObstacles(t *testing.T) {
	const trusted = "home/.gemini/trustedFolders.json"
	cases := []struct {
		client              *Client
		file, content, want string
	}{
		{claudeClient, "shop/.claude/settings.json", `{"disableAllHooks": false}`, ""},
		{claudeClient, "shop/.claude/settings.json", `{"disableAllHooks": true}`, "disableAllHooks"},
		{claudeClient, "shop/.claude/settings.json", `{"env": {"CLAUDE_CODE_SHELL_PREFIX": "env"}}`, "overridden"},
		{claudeClient, "home/.claude/settings.json", `{"disableAllHooks": true}`, "disableAllHooks"},
		{claudeClient, "home/.claude/settings.json", `{}`, "is not Remit's launcher"},
		{claudeClient, "my $tate/launchers/claude-code", "#!/bin/sh\n", "is old"},
		{codexClient, "home/.codex/config.toml", "[projects.\"$ROOT/shop\"]\ntrust_level = \"trusted\"", "not trusted"},
		{codexClient, "home/.codex/config.toml", "features.hooks = false", "features.hooks"},
		{codexClient, "home/.codex/config.toml", "[hooks.state.\"$ROOT/home/.codex/hooks.json:pre_tool_use:0:0\"]\nenabled = false", "disabled"},
		{geminiClient, trusted, `{"$ROOT/shop/sibling": "TRUST_PARENT"}`, ""},
		{geminiClient, trusted, `{"/": "TRUST_FOLDER", "$ROOT/shop": "DO_NOT_TRUST"}`, "not trusted"},
		{geminiClient, "home/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "hooksConfig.enabled"},
		{geminiClient, "shop/.gemini/settings.json", `{"hooksConfig": {"disabled": ["remit"]}}`, "hooksConfig.disabled"},
	}
	for _, c := range cases {
		m := newMachine(t, nil)
		entry, _ := m.install(c.client, m.project)
		m.write(c.file, strings.ReplaceAll(c.content, "$ROOT", m.root))
		obstacles, err := c.client.Obstacles(m.project, entry, "dev")
		must(t, err)
		if (len(obstacles) == 0) != (c.want == "") || c.want != "" && (!obstacles[0].Certain || !strings.Contains(obstacles[0].Problem, c.want)) {
			t.Errorf("%s: got %+v, want %q", c.content, obstacles, c.want)
		}
	}
}

func TestHookProgram(t *testing.T) {
	dir := newMachine(t, map[string]string{"both/remit-hook": "x"}).root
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

func TestABrokenLinkIsNotReplaced(t *testing.T) {
	m := newMachine(t, map[string]string{"home/.claude/other": "x"})
	link := m.path(userFile(claudeClient))
	must(t, os.Symlink(m.path("dotfiles/claude.json"), link))
	if _, err := claudeClient.Install(m.project, m.project, m.hook); err == nil || !settings.IsLink(link) {
		t.Errorf("got %v, want an error and the link", err)
	}
}

func TestThePersonsRulesUnderRemitsNameAreKept(t *testing.T) {
	const file, own = "home/.gemini/policies/remit.toml", "# mine\n"
	m := newMachine(t, nil)
	m.install(geminiClient, m.project)
	if m.uninstall(geminiClient, m.project); !isAbsent(m.path(file)) {
		t.Error("Remit's own rule outlasts it")
	}
	m.write(file, own)
	if _, warnings := m.install(geminiClient, m.project); !strings.Contains(warnings, "rename it") {
		t.Errorf("Install warned %q", warnings)
	}
	m.uninstall(geminiClient, m.project)
	m.expect(file, own)
}
