package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/state/binding"
)

var serverSettings = []struct{ client, file, content string }{
	{"gemini", ".gemini/settings.json", "\ufeff{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {\"command\": \"np\\u0078\", \"args\": [\r\n\t\t\t\"-y\",\r\n\t\t\t\"x\"\r\n\t\t]},\r\n" +
		"\t\t\"b\": {\"command\": \"b\"}, \"c\": {\"args\": [], \"command\": \"c\"}, \"web\": {\"url\": \"u\"}\r\n\t}\r\n}"},
	{"gemini", ".gemini/settings.json", `{"mcpServers": { // ours
  "a": {"command": "npx", "args": [ /* yes */ "-y", "x"], "env": {"K": "v"}},
  "b": {
    "command": "b"
  },
  "c": {"command": "c", "args": [ ]}, "web": {"httpUrl": "u"}}}`},
	{"codex", ".codex/config.toml", "\ufeff# ours\r\n[mcp_servers.a]\r\ncommand = 'npx' # why\r\nargs = [\r\n  \"-y\", # yes\r\n  \"x\",\r\n]\r\n[mcp_servers.a.env]\r\ncommand = \"v\"\r\n" +
		"[mcp_servers.\"b\"]\r\n  command = \"b\"\r\n[mcp_servers.c]\r\ncommand = \"c\"\r\nargs = []\r\n[mcp_servers.web]\r\nurl = \"u\""},
	{"codex", ".codex/config.toml", `[mcp_servers]
a = { args = ["-y", "x"], command = "npx" }
b.command = "b"
c = {command = "c"}
web.url = "u"
`},
}

func layOut(t *testing.T, client, file, content string) (c *Client, dir, path string) {
	t.Helper()
	dir = newMachine(t, nil).project
	path = filepath.Join(dir, file)
	c, err := Find(client)
	if err == nil {
		err = settings.WriteFile(path, content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c, dir, path
}

func TestServersAreWrappedAndRestored(t *testing.T) {
	for _, sample := range serverSettings {
		client, dir, path := layOut(t, sample.client, sample.file, sample.content)
		before, _ := os.ReadFile(path)
		for _, agent := range []string{"first", "dev", "dev"} {
			if wrapped, _, err := client.Wrap(dir, Hook{Program: "/my bin/remit-hook", Home: `/"state"`, Agent: agent}); err != nil || len(wrapped) != 3 {
				t.Fatalf("%s: wrapped %v: %v", sample.file, wrapped, err)
			}
		}
		servers, err := client.Servers(dir)
		var got string
		for _, server := range servers {
			got += fmt.Sprintln(server.Name, server.Gateway, server.Command)
		}
		const gateway = `&{/my bin/remit /"state" dev}`
		if want := "a " + gateway + " [npx -y x]\nb " + gateway + " [b]\nc " + gateway + " [c]\nweb <nil> []\n"; got != want || err != nil {
			t.Errorf("%s: got %v\n%swant\n%s", sample.file, err, got, want)
		}
		_, err = client.Unwrap(dir)
		if after, _ := os.ReadFile(path); string(after) != string(before) || err != nil {
			t.Errorf("%s: %v, restored as\n%s\nwant\n%s", sample.file, err, after, before)
		}
	}
}

func TestThePersonsOwnGatewayOptionsAreKept(t *testing.T) {
	const byHand = `"b":{"command":"remit","args":["mcp","--","b"]}`
	client, dir, path := layOut(t, "gemini", ".gemini/settings.json",
		`{"mcpServers":{`+byHand+`,"a":{"command":"/old/remit","args":["mcp","--agent","x","--name","a","--home","/h","--timeout=1h","--","a","x"]}}}`)
	_, _, err := client.Wrap(dir, Hook{Program: "/new/remit", Home: "/h", Agent: "dev"})
	if after, _ := os.ReadFile(path); err != nil || !strings.Contains(string(after), byHand) ||
		!strings.Contains(string(after), `"/new/remit","args":["mcp", "--agent", "dev", "--name", "a", "--home", "/h", "--timeout=1h", "--", "a", "x"]`) {
		t.Errorf("%v: %s", err, after)
	}
}

// Wrapped, such an entry would not be recognised again, so no uninstall could restore it.
func TestOnlyAServerWithUnsoundArgumentsIsLeftAlone(t *testing.T) {
	const unsound = `"a": {"command": "a", "args": ["--port", 3000]}`
	client, dir, path := layOut(t, "gemini", ".gemini/settings.json", `{"mcpServers": {`+unsound+`, "b": {"command": "b"}}}`)
	_, _, err := client.Wrap(dir, Hook{Program: "/new/remit", Home: "/h", Agent: "dev"})
	after, _ := os.ReadFile(path)
	if !strings.Contains(fmt.Sprint(err), "not a list of strings") || !strings.Contains(string(after), unsound) || !strings.Contains(string(after), `"--", "b"`) {
		t.Errorf("%v: %s", err, after)
	}
}

func TestServersOfTheLauncherOrInATrackedFileAreNotWrapped(t *testing.T) {
	const inJSON = `{"mcpServers": {"a": {"command": "a"}}}`
	files := map[string]string{"shop/.gemini/settings.json": inJSON, "shop/.codex/config.toml": "mcp_servers.a.command = 'a'"}
	m := newMachine(t, files)
	m.commit()
	files["shop/.mcp.json"], files["home/.claude.json"] = inJSON, `{"projects": {"`+m.project+`": `+inJSON+`}}`
	for name, content := range files {
		m.write(name, content)
	}
	for _, client := range Clients() {
		if _, warnings := m.install(client, m.project); strings.Contains(warnings, "only the hook judges") == client.HasLauncher() {
			t.Errorf("%s warned %q", client.Name, warnings)
		}
	}
	for name, content := range files {
		m.expect(name, content)
	}
}

func TestPurgeRestoresServersWhenTheBindingsAreLost(t *testing.T) {
	const file, before = "shop/.gemini/settings.json", `{"mcpServers": {"a": {"command": "a"}}}`
	m := newMachine(t, map[string]string{file: before})
	m.install(geminiClient, m.project)
	must(t, os.Remove(binding.Path(m.hook.Home)))
	_, err := geminiClient.Purge(m.hook.Home, []string{m.project})
	must(t, err)
	m.expect(file, before)
}
