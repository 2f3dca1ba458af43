package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// beforeFaa79dc is the project in which testdata/faa79dc.txtar was made.
var beforeFaa79dc = map[string]string{
	"shop/.mcp.json":             "{\n  \"mcpServers\": {\n    \"files\": {\"command\": \"npx\", \"args\": [\"-y\", \"files\"]}\n  }\n}\n",
	"shop/.gemini/settings.json": "{ \n  \"mcpServers\": {\"files\": {\"command\": \"files\"}}\n}\n",
	"shop/.codex/hooks.json":     "{}",
	"shop/.codex/config.toml":    "",
}

// installFaa79dc writes what that version did for an agent.
func (m *machine) installFaa79dc(folder, agent string) {
	m.t.Helper()
	m.hook.Home = m.path("state")
	archive, err := txtar.ParseFile("testdata/faa79dc.txtar")
	must(m.t, err)
	for _, file := range archive.Files {
		content := strings.NewReplacer("$REMIT_HOME", m.hook.Home, "dev", agent).Replace(string(file.Data))
		switch file.Name {
		case ".git/info/exclude":
			m.write("shop/"+file.Name, content)
		case ".codex/hooks.json": // an archive ends each file with a newline
			m.write(filepath.Join(folder, file.Name), strings.TrimSuffix(content, "\n"))
		default:
			m.write(filepath.Join(folder, file.Name), content)
		}
	}
}

func TestWhatFaa79dcWroteIsTakenOut(t *testing.T) {
	for name, act := range map[string]func(*machine, *Client){
		"install":   func(m *machine, c *Client) { m.install(c, m.project) },
		"uninstall": func(m *machine, c *Client) { m.uninstall(c, m.project) },
		"purge": func(m *machine, c *Client) {
			_, err := c.Purge(m.hook.Home, []string{m.project})
			must(m.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, beforeFaa79dc)
			m.commit()
			m.installFaa79dc("shop", "dev")
			m.write("shop/.gemini/.env", m.read("shop/.gemini/.env")+"GEMINI_API_KEY=dummy\n")
			for _, client := range Clients() {
				if entries, err := client.ProjectEntries(m.project); err != nil || len(entries) != 1 || !entries[0].Intact {
					t.Fatalf("%s: found %+v, %v", client.Name, entries, err)
				}
				act(m, client)
			}
			for name, content := range beforeFaa79dc {
				m.expect(name, content)
			}
			m.expect("shop/.gemini/.env", "GEMINI_API_KEY=dummy\n")
			if status := m.git("status", "--porcelain", "--ignored"); status != "!! .gemini/.env\n" {
				t.Errorf("git status:\n%s", status)
			}
			if exclusions := m.read("shop/.git/info/exclude"); strings.Count(exclusions, "remit") != 1 {
				t.Errorf("the exclusions are\n%s", exclusions)
			}
		})
	}
}

func TestEveryWorktreeIsMigratedAndKeepsItsAgent(t *testing.T) {
	for _, from := range []string{"shop", "side"} {
		m := newMachine(t, beforeFaa79dc)
		m.commit()
		m.git("worktree", "add", "-q", "../side")
		agents := map[string]string{"shop": "first", "side": "second"}
		for folder, agent := range agents {
			m.installFaa79dc(folder, agent)
		}
		m.hook.Agent = agents[from]
		m.install(geminiClient, m.path(from))
		for folder, agent := range agents {
			m.expect(folder+"/.gemini/settings.json", beforeFaa79dc["shop/.gemini/settings.json"])
			if got := m.agentAt(geminiClient, m.path(folder)); got != agent || !isAbsent(m.path(folder+"/.gemini/.env")) {
				t.Errorf("installed from %s, %s has the agent %q", from, folder, got)
			}
		}
	}
}

func TestAProjectOutlastsTheWorktreeThatItWasInstalledFrom(t *testing.T) {
	m := newMachine(t, nil)
	m.commit()
	m.git("worktree", "add", "-q", "../side")
	m.install(codexClient, m.path("side"))
	m.git("worktree", "remove", "../side")
	if m.agentAt(codexClient, m.project) != "dev" || !m.uninstall(codexClient, m.project).Removed {
		t.Error("the binding went with the worktree")
	}
}

func TestATrackedEntryThatWasWrittenByHandStays(t *testing.T) {
	const file, byHand = "shop/.codex/hooks.json", `{"hooks": {"PreToolUse": [{"hooks": [{"command": "remit hook codex --agent ci --policy remit.yaml"}]}]}}`
	m := newMachine(t, map[string]string{file: byHand})
	m.commit()
	m.install(codexClient, m.project)
	m.uninstall(codexClient, m.project)
	m.expect(file, byHand)
}

func TestOnlyRemitsStateIsRemoved(t *testing.T) {
	m := newMachine(t, map[string]string{
		"state/remit.db": "", "state/audit.000000000007.jsonl": "", "state/sandbox/cache/x": "", "state/audit.notes.jsonl": "",
		"other/sandbox/mine": "",
	})
	must(t, os.Chmod(m.path("state/sandbox/cache"), 0o500))
	for home, want := range map[string]string{"state": "audit.notes.jsonl", "other": "sandbox", "nowhere": ""} {
		_, err := RemoveState(m.path(home))
		must(t, err)
		var left string
		entries, _ := os.ReadDir(m.path(home))
		for _, entry := range entries {
			left += entry.Name()
		}
		if left != want {
			t.Errorf("%s holds %q, want %q", home, left, want)
		}
	}
}

func TestARepositoryInsideAWorktreeIsGoverned(t *testing.T) {
	m := newMachine(t, nil)
	m.commit()
	m.install(codexClient, m.project)
	m.git("worktree", "add", "-q", "../side")
	for dir, want := range map[string]string{"side/lib": "dev", "side/lib/deep": "dev", "other/lib": ""} {
		m.git("init", "-q", m.path(dir))
		if got := m.agentAt(codexClient, m.path(dir)); got != want {
			t.Errorf("the agent in %s is %q, want %q", dir, got, want)
		}
	}
}

func TestAWorktreeThatWasMovedByHandIsGoverned(t *testing.T) {
	m := newMachine(t, nil)
	m.commit()
	m.install(codexClient, m.project)
	m.git("worktree", "add", "-q", "../side")
	if err := os.Rename(m.path("side"), m.path("aside")); err != nil {
		t.Fatal(err)
	}
	if got := m.agentAt(codexClient, m.path("aside")); got != "dev" {
		t.Errorf("the agent is %q, want dev", got)
	}
}
