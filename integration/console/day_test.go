//go:build integration

package console

import (
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	decision "example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

func TestASessionIsFoundUndoneAndStopped(t *testing.T) {
	w := newWorld(t)
	w.Write("cart.txt", "one\n")
	w.Remit("permissions", "sync", "remit.yaml")
	inSession := func(script string) {
		w.Remit("run", "--agent", "shop", "--session", "checkout", "--", "sh", "-c", script)
	}
	t.Cleanup(func() { _ = w.RemitCommand("stop", "--all").Run() })
	inSession("echo two >> cart.txt")
	inSession("echo new > added.txt")
	w.hook("deny", "cat .env")

	b := newBrowser(t)
	b.do(chromedp.Navigate(w.link()))
	b.sees("#rows", "cat .env")
	b.press("/")
	b.do(chromedp.KeyEvent("refunds"))
	b.sees("#rows li:only-child", "cat .env")
	b.click(`#tabs [href="#sessions"]`)
	b.sees("#session header", "1 call, 1 refused")
	b.click(`#session-list [href="#sessions/checkout"]`)
	b.sees("#session .diff [data-tone=allow]", "+new")
	b.shoot("sessions")

	b.click("#session li:first-child .choose")
	b.expect(`!document.querySelector("#session .diff").innerText.includes("+two")`)
	pressTwice := func(selector string) { b.click(selector); b.click(selector) }
	pressTwice(`#session li:first-child [value=Undo]`)
	b.sees("#session .result", "Undid")
	if _, err := os.Stat(w.Path("added.txt")); err == nil || w.Read("cart.txt") != "one\ntwo\n" {
		t.Errorf("after the undo of a call: %v, and cart.txt holds %q", err, w.Read("cart.txt"))
	}
	pressTwice(`#session [value="Undo all"]`)
	b.sees("#session .result", "Undid session checkout")
	if got := w.Read("cart.txt"); got != "one\n" {
		t.Errorf("after the undo of the session, cart.txt holds %q", got)
	}
	pressTwice(`#session [value=Stop]`)
	b.sees("#session .result", "Stopped the session checkout")
	if said := w.Remit("ps"); !strings.Contains(said, "No session") {
		t.Errorf("remit ps says %s", said)
	}
}

func TestAnApprovalIsListedAndRevoked(t *testing.T) {
	w := newWorld(t)
	w.Remit("permissions", "sync", "remit.yaml")
	w.hook("deny", "./build/notes")
	b := newBrowser(t)
	b.do(chromedp.Navigate(w.link()))
	b.click("#rows [data-verdict=deny]")
	b.sees(".approval .warning", "any code")
	b.click(".approval button[value=hour]")
	b.sees(".approval", "Granted until")

	b.press("5")
	b.sees("#approvals li", "Granted until")
	b.shoot("approvals")
	w.hook("allow", "./build/notes")
	b.click("#approvals [value=revoke]")
	b.sees("#approvals", "No approval stands")
	w.hook("deny", "./build/notes")
}

func TestViewsFollowAChange(t *testing.T) {
	w := newWorld(t)
	w.Write("remit.yaml", strings.Replace(policy, "  shop:\n", "  shop:\n    mode: ask\n", 1))
	w.Remit("permissions", "sync", "remit.yaml")
	b := newBrowser(t)
	b.do(chromedp.Navigate(w.link()))
	b.sees("#connection", "Live")
	b.press("3")
	b.sees("#outcome", "Type a call")
	b.do(chromedp.SetValue(chromedp.CSS("[name=agent]"), "shop"), chromedp.KeyEvent("wc build/notes"))
	b.sees("#outcome header", "Asked")
	w.hook("ask", "wc build/notes")

	denials := strings.Fields(w.Remit("audit", "list", "--verdict", "ask"))
	w.Remit("approve", denials[0], "--once")
	b.sees("#outcome header", "Allowed")
	w.hook("allow", "wc build/notes")
	b.sees("#outcome header", "Asked")

	b.click(`#tabs [href="#policies"]`)
	b.click(`#agent-list [href="#policies/shop"]`)
	b.sees("#policy", "go.dev")
	w.Remit("grants", "add", "agent:shop", "--id", "wiki", "--host", "wiki.test", "--allow", "read")
	b.sees("#policy", "wiki.test")
}

func TestSearchKeysReloadAndANarrowWindow(t *testing.T) {
	w := newWorld(t)
	w.Remit("permissions", "sync", "remit.yaml")
	w.hook("deny", "cp אבג דהו")
	w.hook("deny", "rm -r build")
	b := newBrowser(t)
	b.do(chromedp.Navigate(w.link()))
	b.click("#rows li:first-child button")
	b.sees(".approval", "Approve once")

	b.press("/")
	b.do(chromedp.KeyEvent("cp"))
	b.sees("#rows li:only-child", "cp")
	b.do(chromedp.KeyEvent(kb.Tab))
	b.expect(`document.querySelector("#rows").contains(document.activeElement)`)
	b.sees("#detail .words", "cp")
	b.expect(`(([from, to]) => from.getBoundingClientRect().x < to.getBoundingClientRect().x)(document.querySelectorAll("#rows code bdi"))`)

	b.do(chromedp.EmulateViewport(600, 500), chromedp.Reload())
	b.sees("#rows li:only-child", "cp")
	b.sees("#detail .words", "cp")
	b.expect(`document.querySelector("#detail .words").getBoundingClientRect().bottom < innerHeight`)
	b.shoot("narrow")

	b.press("/")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.sees("#rows", "rm -r build")
}

func TestABusySessionAndADaemonThatRestarts(t *testing.T) {
	w := newWorld(t)
	w.Write("billing/rates", "")
	w.Write("remit.yaml", strings.NewReplacer("allow: [./**], deny: [./billing/**]", "allow: [./build/**, ./billing/**], deny: [./billing/rates]").Replace(policy))
	w.Remit("permissions", "sync", "remit.yaml")
	t.Cleanup(func() { _ = w.RemitCommand("stop", "--all").Run() })
	w.Remit("run", "--agent", "shop", "--session", "refunds", "--", "sh", "-c", "echo new > build/added")
	log := audit.Open(w.RemitHome)
	defer log.Close()
	for range 100 {
		if err := log.Append(&audit.Entry{Agent: "shop", Session: "refunds", Point: audit.Hook, Tool: "Read", Decision: decision.Decision{Verdict: decision.Allow}}); err != nil {
			t.Fatal(err)
		}
	}
	b, link := newBrowser(t), w.link()
	b.do(chromedp.Navigate(link))
	b.sees("#connection", "Live")

	// Its first call can be undone, a hundred calls later, and a first press outlasts the next call.
	b.press("4")
	b.click("#session [value=earlier]")
	b.sees("#session [value=Undo]", "Undo")
	b.click("#session [value=Stop]")
	w.hook("deny", "grep -r x .")
	b.sees("#session li", "grep -r x .")
	b.sees("#session [value=Stop]", "Press again")
	b.click("#session [value=Stop]")
	b.sees("#session .result", "Stopped")

	// An approval shows the carve-outs that it keeps, and its use shows among the denials alone.
	b.press("1")
	b.click(`#verdict [value=deny]`)
	b.sees("#rows li", "grep -r x .")
	b.click("#rows li button")
	b.sees(".approval", "but not ./billing/rates")
	b.click(".approval [value=once]")
	b.sees(".approval", "Approved once")
	w.hook("allow", "grep -r x .")
	b.sees("#rows li", "Approved and used")

	w.Remit("daemon", "stop")
	b.press("5")
	b.sees("#approvals", "does not answer")
	b.sees("#connection", "Reconnecting")
	address, _, _ := strings.Cut(strings.TrimPrefix(link, "http://"), "/")
	w.Remit("daemon", "start", "--http", address, "--nats", "127.0.0.1:0")
	b.sees("#approvals", "No approval stands")
}
