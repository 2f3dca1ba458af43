//go:build integration && linux

package docs

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// pages has, for each page with examples, the function that lays out what the page takes for granted.
var pages = map[string]func(*reader) notes{
	"README.md":     readme,
	"audit.md":      auditPage,
	"clients.md":    clientsPage,
	"console.md":    consolePage,
	"daemon.md":     daemonPage,
	"fleet.md":      fleetPage,
	"gateway.md":    gatewayPage,
	"migrating.md":  migratingPage,
	"policy.md":     policyPage,
	"sandbox.md":    sandboxPage,
	"toolchains.md": toolchainsPage,
	"tuning.md":     tuningPage,
	"undo.md":       undoPage,
}

// holdsNothing is a policy under which each call of the agent dev is denied.
const holdsNothing = "agents: {dev: {}}"

// showsNewCalls is the note on a command that follows the calls of the agent dev, or its denials.
func showsNewCalls(r *reader, command string) note {
	return note{meanwhile: func(p *process) {
		// Nothing says when a follower is ready, so the call is repeated until it shows.
		r.eventually(command+" to be shown", func() bool {
			p.requireRunning()
			r.call("dev", command)
			return strings.Contains(p.said(), command)
		})
	}}
}

// opensTheConsole stands in for the browser, and is the note on a command that must open a link which signs in.
func opensTheConsole(r *reader) note {
	opener, opened := filepath.Join(r.Bin, "xdg-open"), filepath.Join(r.Home, "opened")
	r.Write(opener, "#!/bin/sh\necho \"$1\" >~/opened\n")
	r.must(os.Chmod(opener, 0o755))
	return note{after: func() {
		r.eventually("the browser to open", func() bool { return r.Read(opened) != "" })
		base, ticket, _ := strings.Cut(strings.TrimSpace(r.Read(opened)), "#ticket=")
		r.Run(r.Command("curl", "--fail", "--request", "POST", "--oauth2-bearer", ticket, base+"console/api/session"))
	}}
}

func readme(r *reader) notes {
	r.must(os.Rename(r.Project, filepath.Join(r.Home, "your-project")))
	r.Project = r.Home
	return notes{
		"remit init":   {prints: "Installed the Claude Code hook"},
		"remit doctor": {prints: "the installed hook denied"},
		"remit audit tail": {meanwhile: func(p *process) {
			r.standIns["12-k7fq"] = r.call("your-project", "git reset --hard")
			p.await("git reset --hard")
		}},
		"remit approve": {prints: "Approved once"},
		"remit console": opensTheConsole(r),
	}
}

func auditPage(r *reader) notes {
	r.sync(holdsNothing)
	r.call("dev", "cat .env")
	return notes{
		"remit audit list":            {prints: "cat .env"},
		"remit audit tail -f --agent": showsNewCalls(r, "git status"),
		"remit audit tail -f --json":  showsNewCalls(r, "git diff"),
		"remit audit verify --head":   {before: func() { r.call("dev", "git log") }, prints: "Intact"},
	}
}

func clientsPage(*reader) notes {
	return notes{
		"remit doctor":    {prints: "gemini: the installed hook denied"},
		"remit uninstall": {prints: "Removed the Gemini CLI hook"},
	}
}

func consolePage(r *reader) notes {
	return notes{"remit console": opensTheConsole(r), "remit console --no-open": {prints: "/#ticket="}}
}

func daemonPage(r *reader) notes {
	r.sync(holdsNothing)
	posted := filepath.Join(r.Home, "posted")
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		_ = os.WriteFile(posted, body, 0o600) // If this fails, the wait for it does.
	}))
	r.t.Cleanup(webhook.Close)
	r.standIns["https://hooks.slack.com"] = webhook.URL

	subscribe := showsNewCalls(r, "git status")
	subscribe.before = func() { r.Remit("daemon", "start") }
	return notes{
		"remit daemon logs": {meanwhile: func(p *process) { p.await("msg=started") }},
		"nats sub":          subscribe,
		"nats sub --stream": {meanwhile: func(p *process) { p.await("git status") }},
		"remit triggers log": {prints: "delivered", before: func() {
			r.call("dev", "git diff")
			r.eventually("the firing", func() bool {
				return strings.Contains(r.Read(posted), "git diff") && strings.Contains(r.Remit("triggers", "log"), "Permission Alert")
			})
		}},
		"curl": {prints: `"reason":"Permission denied: agent:dev requires use on tool:Bash"`},
	}
}

func fleetPage(r *reader) notes {
	r.sync(holdsNothing)
	r.call("dev", "cat .env")
	r.Write("fleet.yaml", r.block("yaml"))
	r.standIns["tls://n1.example.com,tls://n2.example.com"] = "tls://127.0.0.1"
	return notes{
		"remit fleet publish fleet.yaml --server": {prints: "Published version 1", before: func() {
			r.Run(r.Command("sh", "-c", "mkdir ~/.ssh && mv *.nk ~/.ssh"))
			startFleetServer(r)
		}},
		"remit fleet join":   {prints: "Joined the fleet as laptop-1"},
		"remit fleet status": {prints: "\nlaptop-1 "},
		"remit audit list": {prints: "cat .env", before: func() {
			r.eventually("the log to be shipped", func() bool { return strings.Contains(r.Remit("fleet", "status"), "has 0 log line(s)") })
		}},
		"remit fleet publish fleet.yaml --max-staleness": {prints: "Published version 2"},
	}
}

// startFleetServer runs a single server on loopback with the page's configuration, and a certificate that the world trusts.
func startFleetServer(r *reader) {
	config, _, _ := strings.Cut(r.block(""), "# Leave this out for a single server.")
	for written, actual := range map[string]string{"0.0.0.0:4222": "127.0.0.1:4222", "/var/lib/nats": "jetstream"} {
		if !strings.Contains(config, written) {
			r.t.Fatalf("the server's configuration no longer has %s", written)
		}
		config = strings.Replace(config, written, actual, 1)
	}
	r.Write("server.conf", config)
	r.WriteCertificate("server.pem", "server.key")
	r.Env = append(r.Env, "SSL_CERT_FILE="+r.Path("server.pem"))

	r.start(r.Command("nats-server", "-c", "server.conf")).await("Server is ready")
}

func gatewayPage(r *reader) notes {
	r.sync(r.block("yaml"))
	// npx finds the package in the project, and so asks no registry.
	r.must(os.Symlink(r.NodeModule("."), r.Path("node_modules")))
	r.Env = append(r.Env, "npm_config_offline=true", "npm_config_update_notifier=false")
	return notes{"remit mcp": {meanwhile: func(p *process) {
		p.send(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
			`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"reader","version":"1"}}}`)
		p.await("serverInfo")
		p.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		p.send(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
		p.await(`"browser_click"`)
		if strings.Contains(p.said(), `"browser_evaluate"`) {
			r.t.Error("the agent is offered a tool that runs script")
		}
	}}}
}

func migratingPage(r *reader) notes {
	r.must(os.Mkdir(filepath.Join(r.Home, ".ravi"), 0o700))
	ravi, err := sqlite3.Open(filepath.Join(r.Home, ".ravi", "ravi.db"))
	r.must(err)
	defer ravi.Close()
	r.must(ravi.Exec(`
		CREATE TABLE relations (subject_type, subject_id, relation, object_type, object_id, source);
		INSERT INTO relations VALUES ('agent', 'dev', 'use', 'tool', 'Read', 'manual');`))
	r.Write("manifest.json", `{"schema": 3, "name": "acme", "version": "1",
		"grants": [{"id": "crm", "hosts": {"allow": ["crm.acme.test"]}, "allowed": ["read"]}]}`)
	return notes{"remit import ravi": {prints: "Imported 1 relation(s)"}, "remit import ghostlight": {prints: "ghostlight:crm"}}
}

func policyPage(r *reader) notes {
	r.Write("remit.yaml", r.block("yaml"))
	return notes{"remit check": {exit: 1, prints: "under never"}, "remit permissions sync": {prints: "for 1 agent(s)"}}
}

func sandboxPage(r *reader) notes {
	r.Write(".env", "API_KEY=not-a-real-key\n")
	r.Write("Makefile", "test:\n\t@cat .env\n")
	r.Remit("init", "--agent", "dev")
	return notes{"remit run": {prints: "API_KEY=remit-stand-in"}}
}

func tuningPage(r *reader) notes {
	r.sync("agents: {dev: {mode: observe}}")
	r.Run(r.Command("sh", "-c", "git add remit.yaml && git commit -m observe && git update-ref refs/remotes/origin/main HEAD"))
	r.call("dev", "cat README.md")
	return notes{
		"remit learn":                {prints: "the proposal permits 1"},
		"remit simulate":             {prints: "0 ran and would be stopped"},
		"remit diff":                 {prints: "widens   the programs cat"},
		"remit approve":              {prints: "executable:wc", before: func() { r.standIns["41-k7mq"] = r.call("dev", "wc README.md") }},
		"remit diff --fail-on-widen": {exit: 1, prints: "widens   the programs cat"},
		"remit permissions grant agent:dev member": {after: func() {
			r.Remit("permissions", "check", "agent:dev", "execute", "executable:psql")
			r.Remit("check", "--url", "https://wiki.example.com", "--needs", "read")
		}},
	}
}

func undoPage(r *reader) notes {
	r.sync("agents: {shop: {tools: [Bash], executables: [rm], grants: [{id: all, paths: {allow: [./**]}, allowed: [read, write]}]}}")
	r.Write("src/cart.go", "package cart\n")
	r.standIns["41-k7mq"] = r.call("shop", "rm -r src")
	r.must(os.RemoveAll(r.Path("src")))
	return notes{
		"remit changes 41-k7mq": {prints: "-package cart"},
		"remit undo --dry-run":  {prints: "restored:   src/cart.go"},
		"remit undo 41-k7mq":    {prints: "Undid"},
	}
}

func toolchainsPage(r *reader) notes {
	r.sync("agents: {dev: {sandbox: auto}}")
	return notes{"remit agents show": {prints: "Sees the system's:"}}
}
