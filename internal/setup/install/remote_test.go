package install

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"example.com/remit/internal/client/claudecode"
)

// serveLogins starts a server whose paths each take another kind of login, and returns its URL.
func serveLogins(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Header.Get("X-Key")+r.Referer() != "" {
			t.Errorf("%s was sent a login", r.URL)
		}
		switch r.URL.Path {
		case "/oauth":
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="elsewhere"`)
			w.WriteHeader(http.StatusUnauthorized)
		case "/moved":
			http.Redirect(w, r, "/oauth", http.StatusTemporaryRedirect)
		case "/key":
			w.WriteHeader(http.StatusUnauthorized)
		case "/.well-known/oauth-protected-resource/later":
			fmt.Fprint(w, `{"authorization_servers": ["elsewhere"]}`)
		default:
			fmt.Fprint(w, "<html>")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestServersByURLAreWrappedAndRestored(t *testing.T) {
	url := serveLogins(t)
	for _, sample := range []struct{ client, file, content, restored string }{
		{"gemini", ".gemini/settings.json", `{"mcpServers": {
  "a": {
    "type": "sse",
    "url": "@/key", // ours
    "headers": {
      // "X-Old": "1",
      "X-Key": "s3cret", "x_key": "${K}"
    },
    "trust": true
  },
  "b": {"timeout": 5, "httpUrl": "@/open?key=s3cret"}}}`, ""},
		{"codex", ".codex/config.toml", "[mcp_servers.a]\r\nurl = \"@/key\"\r\nbearer_token_env_var = \"T\"\r\nrequired = true\r\n\r\n" +
			"[mcp_servers.b]\r\nurl = \"@/open?key=s3cret\" # ours", ""},
		{"codex", ".codex/config.toml", `[mcp_servers]
a = { http_headers = { "X-Key" = "s3cret" }, url = "@/key", env_http_headers.X-Team = "TEAM" }
b.url = "@/key"
[mcp_servers.b.http_headers]
X-Key = "s3cret" # mine
`, `[mcp_servers]
a = { url = "@/key", http_headers = { "X-Key" = "s3cret" }, env_http_headers = { "X-Team" = "TEAM" } }
b.url = "@/key"
b.http_headers = { "X-Key" = "s3cret" }
# mine
`},
	} {
		client, dir, path := layOut(t, sample.client, sample.file, strings.ReplaceAll(sample.content, "@", url))
		for _, agent := range []string{"first", "dev", "dev"} {
			if wrapped, warnings, err := client.Wrap(dir, Hook{Program: "/bin/remit", Home: "/h", Agent: agent}); err != nil || len(wrapped) != 2 {
				t.Fatalf("%s: wrapped %v: %v, %v", sample.file, wrapped, warnings, err)
			}
		}
		files, err := client.Settings.ServerFiles(dir)
		must(t, err)
		for _, server := range files[0].Servers() {
			if line := strings.Join(server.Arguments, " "); server.Program != "/bin/remit" || !strings.HasPrefix(line, "mcp --agent dev") || strings.Contains(line, "s3cret") {
				t.Errorf("%s: %s starts as %s %s", sample.file, server.Name, server.Program, line)
			}
		}
		_, err = client.Unwrap(dir)
		want := cmp.Or(sample.restored, sample.content)
		if after, _ := os.ReadFile(path); string(after) != strings.ReplaceAll(want, "@", url) || err != nil {
			t.Errorf("%s: %v, restored as\n%s\nwant\n%s", sample.file, err, after, want)
		}
	}
}

func TestWhatKeepsAServerByURLFromTheGateway(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	urls := strings.NewReplacer("@", serveLogins(t), "UNTRUSTED", untrusted.URL, "STOPPED", stopped.URL)
	for entry, want := range map[string]string{
		`"url": "@/open"`:  "",
		`"url": "STOPPED"`: "",
		`"url": "@/oauth"`: "it uses OAuth",
		`"url": "@/moved"`: "it uses OAuth",
		`"url": "@/later"`: "it uses OAuth",
		`"url": "@/key"`:   "it uses OAuth",
		`"url": "@/open", "oauth": {"clientId": "c"}`:                       "it uses OAuth",
		`"url": "@/oauth", "headers": {"X-Key": "k"}`:                       "it uses OAuth",
		`"url": "@/oauth", "headers": {"authorization": "k"}`:               "",
		`"url": "@/key?key=${KEY}"`:                                         "",
		`"url": "${BASE}/mcp"`:                                              "could not be asked",
		`"url": "UNTRUSTED", "headers": {"Authorization": "k"}`:             "would not trust it",
		`"url": "@/open", "headersHelper": "login"`:                         "its setting headersHelper",
		`"url": "@/open", "type": "ws"`:                                     "its transport, ws",
		`"url": "@/open", "headers": {"Authorization": "${NPM_TOKEN:-no}"}`: "keeps NPM_TOKEN from",
	} {
		shared := `{"mcpServers": {"web": {"type": "http", ` + urls.Replace(entry) + `}}}`
		client, dir, _ := layOut(t, "claude-code", ".mcp.json", shared)
		wrapped, warnings, err := client.Wrap(dir, Hook{Program: "/bin/remit", Home: "/h", Agent: "dev"})
		if err != nil || (len(wrapped) == 1) != (want == "") || !strings.Contains(fmt.Sprint(warnings), want) {
			t.Errorf("%s: wrapped %d, warned %q: %v", entry, len(wrapped), warnings, err)
		}
	}
}

func TestASharedServerIsOverriddenOnlyWhileTheClientWouldConnectToIt(t *testing.T) {
	url := serveLogins(t)
	shared := func(path string) string {
		return `{"mcpServers": {"web": {"type": "http", "url": "` + url + path + `", "headers": {"X-Key": "${KEY}-${UNSET:-x}"}}}}`
	}
	const local, state = "shop/.claude/settings.local.json", `{"numStartups": 1}`
	m := newMachine(t, map[string]string{"shop/.mcp.json": shared("/open"), "home/.claude.json": state, "shop/src/a": ""})
	m.commit()
	client, err := Find("claude-code")
	must(t, err)
	m.install(client, m.project)
	m.expect("shop/.mcp.json", shared("/open"))
	t.Setenv("KEY", "k")
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	expect := func(want string, clientArguments ...string) {
		t.Helper()
		if got := fmt.Sprint(claudecode.SharedServer(m.project+"/src", "web", clientArguments)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expect("you have not approved")
	m.write(local, `{}`)
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
	expect("/open", "claude", "-p", "mcp list")
	expect("you have not approved", "claude", "mcp", "list")
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	m.write(local, `{"enabledMcpjsonServers": ["web"]}`)
	m.write("shop/.mcp.json", shared("/moved"))
	expect("/movedmap[X-Key:k-x]")
	m.write(local, `{"enableAllProjectMcpServers": true, "disabledMcpjsonServers": ["web"]}`)
	expect("you have declined it")
	m.write(local, `{"enableAllProjectMcpServers": true, "deniedMcpServers": []}`)
	expect("deniedMcpServers")
	m.write(local, `{"enableAllProjectMcpServers": true}`)

	for _, later := range []string{shared("/oauth"), `{}`} {
		m.write("shop/.mcp.json", shared("/open"))
		m.install(client, m.project)
		if servers, _ := client.Servers(m.project); len(servers) != 1 || servers[0].Gateway == nil {
			t.Errorf("the servers are %v", servers)
		}
		m.write("shop/.mcp.json", later)
		m.install(client, m.project)
		m.expect("home/.claude.json", state)
	}
}

func TestAWorktreeWithoutAServerLeavesItsOverrideAlone(t *testing.T) {
	m := newMachine(t, map[string]string{"shop/.mcp.json": `{"mcpServers": {"web": {"type": "http", "url": "` + serveLogins(t) + `"}}}`})
	m.commit()
	m.git("worktree", "add", m.path("branch"))
	m.write("branch/.mcp.json", `{}`)
	client, err := Find("claude-code")
	must(t, err)
	m.install(client, m.project)
	m.install(client, m.path("branch"))
	if servers, _ := client.Servers(m.project); len(servers) != 1 || servers[0].Gateway == nil {
		t.Errorf("the servers are %v", servers)
	}
	if m.uninstall(client, m.path("branch")); strings.Contains(m.read("home/.claude.json"), "web") {
		t.Error("the override outlasts Remit")
	}
}
