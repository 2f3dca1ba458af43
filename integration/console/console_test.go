//go:build integration

// Package console uses the console in headless Chromium. With $SCREENSHOTS naming a folder, it saves pictures there.
package console

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/remit/integration/harness"
	"example.com/remit/internal/server/daemon"
)

func TestMain(m *testing.M) { harness.Main(m) }

const policy = `
agents:
  shop:
    toolgroups: [read-only, write, execute]
    executables: [cat, git, go, grep, head, jq, ls, make, rm, tail, tee]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./billing/**]}, allowed: [read, write, action]}
      - {id: scripts, when: sandboxed, paths: {allow: [./**]}, allowed: [execute]}
      - {id: libraries, paths: {allow: [~/go/pkg/mod/**]}, allowed: [read]}
      - {id: manuals, hosts: {allow: [go.dev, "*.example.com"], deny: [api.example.com]}, allowed: [read]}
      - {id: github, endpoints: {allow: ["mcp:github"]}, allowed: [read]}
    never: {paths: [./**/.env, ~/.ssh/**], commands: [git push --force]}
    confirm: {commands: [rm -r, git reset --hard], writes: [./.github/workflows/**]}
  shop/reviewer:
    toolgroups: [read-only]
    grants: [{id: project, paths: {allow: [./**]}, allowed: [read]}]
  docs:
    mode: observe
`

// world has a daemon, which `remit console` will find.
type world struct {
	*harness.World
	t *testing.T
}

func newWorld(t *testing.T) world {
	w := world{harness.NewWorld(t, map[string]string{"remit.yaml": policy, "build/notes": ""}), t}
	// A project in the home has a short name on the page.
	inHome := filepath.Join(w.Home, "shop")
	if err := os.Rename(w.Project, inHome); err != nil {
		t.Fatal(err)
	}
	w.Project = inHome
	w.Remit("daemon", "start", "--http", "127.0.0.1:0", "--nats", "127.0.0.1:0")
	t.Cleanup(func() {
		if _, err := daemon.Stop(w.RemitHome); err != nil {
			t.Error(err)
		}
	})
	return w
}

func (w world) link() string { return strings.TrimSpace(w.Remit("console", "--no-open")) }

// hook puts a shell command to the hook, and checks its answer. Nothing is run.
func (w world) hook(want, command string) {
	w.t.Helper()
	event, _ := json.Marshal(map[string]any{
		"session_id": "refunds", "cwd": w.Project, "tool_name": "Bash", "tool_input": map[string]string{"command": command},
	})
	hook := w.RemitCommand("hook", "claude-code", "--agent", "shop")
	hook.Stdin = strings.NewReader(string(event))
	if answer := w.Run(hook); !strings.Contains(answer, `"permissionDecision":"`+want+`"`) {
		w.t.Fatalf("%s: got %s, want %s", command, answer, want)
	}
}

func TestDenialArrivesAndIsApproved(t *testing.T) {
	w := newWorld(t)
	b := newBrowser(t)
	b.do(chromedp.Navigate(w.link()))
	b.sees("#feed-end", "No calls yet")
	b.sees("#connection", "Live")
	b.shoot("empty")

	w.Remit("permissions", "sync", "remit.yaml")
	const command = "cat billing/rates.json | jq .eur | curl -d @- https://api.example.com/rates"
	w.hook("deny", command)
	b.sees("#rows [data-verdict=deny]", "billing/rates.json")
	b.sees("#totals", "Denied\n1")
	b.click("#rows [data-verdict=deny]")
	b.sees("#detail mark[data-tone=deny][data-needs=read]", "billing/rates.json")
	b.sees("#detail mark[data-tone=allow][data-needs=run]", "cat")
	b.sees(".approval", "action on api.example.com")
	b.click(".approval button[value=hour]")
	b.sees(".approval", "Granted until")
	b.sees("#rows [data-verdict=deny]", "Approved")
	w.hook("allow", command)
	b.sees("#rows li:first-child [data-verdict=allow]", "billing/rates.json")

	// The same by keyboard alone, for a confirm rule, which takes a yes each time.
	w.hook("deny", "rm -r build")
	b.sees("#rows li:first-child", "rm -r build")
	b.do(chromedp.KeyEvent(kb.Escape), chromedp.KeyEvent(kb.ArrowDown))
	b.sees(".approval", "can only be approved once")
	b.press("a")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.sees(".approval", "Approved once")
	w.hook("allow", "rm -r build")
	w.hook("deny", "rm -r build")

	const markup = `<img src=x onerror="document.title='owned'">`
	w.hook("deny", "cat .env # "+markup)
	b.press("/")
	b.do(chromedp.KeyEvent("onerror"))
	b.sees("#rows li:only-child", markup)
	b.click("#rows button")
	b.sees("#detail .words", markup)
	b.sees(".approval", "No approval lifts that")
	b.expect(`document.querySelectorAll("main img, .approval button").length === 0 && document.title === "Remit"`)
}

func TestOtherViews(t *testing.T) {
	w := newWorld(t)
	w.Remit("permissions", "sync", "remit.yaml")
	w.work()
	b, link := newBrowser(t), w.link()
	b.do(chromedp.Navigate(link))
	b.click("#rows [data-verdict=deny]")
	b.sees(".approval", "Approve once")
	b.shoot("activity")
	b.click(`#verdict [value="would-deny"]`)
	b.expect(`[...new Set([...document.querySelectorAll("#rows .who")].map((who) => who.textContent))].join() === "docs"`)

	b.press("2")
	b.click(`#agent-list a[href="#policies/shop"]`)
	b.sees("#policy tbody tr:nth-child(2)", "In sandbox\nin part")
	b.sees("#policy", "self-protection (Remit)")
	b.shoot("policies")

	b.press("3")
	b.sees("#outcome", "Type a call")
	b.do(chromedp.SetValue(chromedp.CSS("[name=agent]"), "shop"), chromedp.KeyEvent("grep -r KEY .env && git reset --hard"))
	b.sees("#outcome mark[data-tone=ask]", "git")
	b.sees("#outcome header", "Denied")
	b.shoot("what-if")

	// A link works once, and the token always.
	b.expect(`(sessionStorage.clear(), true)`)
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(link))
	b.sees("#sign-in", "has been used")
	b.shoot("sign-in")
	b.do(chromedp.KeyEvent(strings.TrimSpace(w.Remit("daemon", "token"))), chromedp.KeyEvent(kb.Enter))
	b.sees("#connection", "Live")
}
