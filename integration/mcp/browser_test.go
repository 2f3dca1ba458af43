//go:build integration

package mcp

import (
	"context"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/integration/harness"
	"example.com/remit/internal/analysis/mcptools"
)

// crm is the RAWX specification's grant, on hosts that every browser takes for loopback.
const crm = `
agents:
  dev:
    tools: [mcp__playwright__*, mcp__chrome-devtools__*]
    grants:
      - id: crm-read-write
        hosts: {allow: ["*.crm.localhost"], deny: [admin.crm.localhost]}
        allowed: [read, action, write]
`

// browser says how one server spells each thing that the tests do.
type browser struct {
	kind    string
	command func(t *testing.T, w *harness.World) []string
	// everything holds the options that turn on all of its tools.
	everything                                                     []string
	navigate, snapshot, click, fill, evaluate, list, dialog, files string
	// always is added to the arguments of a call on a page.
	always  args
	element func(c client, name string) args
	// The rest are arguments.
	value           string
	listing, accept args
}

func chromium(t *testing.T) string {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("chromium is not installed: run these tests with scripts/integration")
	}
	return program
}

var browsers = []browser{{
	kind: mcptools.Playwright,
	command: func(t *testing.T, w *harness.World) []string {
		return []string{w.NodeModule(".bin/playwright-mcp"), "--headless", "--no-sandbox", "--ignore-https-errors",
			"--executable-path", chromium(t), "--timeout-settle=100", "--timeout-action=30000"}
	},
	everything: []string{"--caps=vision,pdf,devtools,config,network,storage,testing"},
	navigate:   "browser_navigate", snapshot: "browser_snapshot", click: "browser_click", fill: "browser_type",
	evaluate: "browser_evaluate", list: "browser_tabs", dialog: "browser_handle_dialog", files: "filename",
	element: func(_ client, name string) args { return args{"target": "#" + name} },
	value:   "text", listing: args{"action": "list"}, accept: args{"accept": true},
}, {
	kind: mcptools.DevTools,
	command: func(t *testing.T, w *harness.World) []string {
		return []string{w.NodeModule(".bin/chrome-devtools-mcp"), "--headless", "--isolated", "--acceptInsecureCerts",
			"--executablePath", chromium(t), "--chromeArg=--no-sandbox", "--no-performance-crux"}
	},
	everything: []string{"--categoryExtensions", "--categoryExperimentalThirdParty", "--categoryExperimentalWebmcp", "--categoryPwa",
		"--experimentalDevtools", "--experimentalVision", "--memoryDebugging", "--experimentalInteropTools", "--devtoolsComments"},
	navigate: "navigate_page", snapshot: "take_snapshot", click: "click", fill: "fill",
	evaluate: "evaluate_script", list: "list_pages", dialog: "handle_dialog", files: "filePath",
	always: args{"pageId": 1},
	element: func(c client, name string) args {
		snapshot := c.passes("take_snapshot", args{"pageId": 1})
		found := regexp.MustCompile(`uid=(\S+) (?:button|link|textbox) "` + name).FindStringSubmatch(snapshot)
		if found == nil {
			c.t.Fatalf("no %s in:\n%s", name, snapshot)
		}
		return args{"uid": found[1]}
	},
	value: "value", listing: args{}, accept: args{"pageId": 1, "action": "accept"},
}}

func (b browser) on(more ...args) args {
	all := args{}
	for _, some := range append(more, b.always) {
		maps.Copy(all, some)
	}
	return all
}

func (b browser) at(url string) args { return b.on(args{"url": url}) }

func eachBrowser(t *testing.T, test func(*testing.T, browser)) {
	for _, b := range browsers {
		t.Run(b.kind, func(t *testing.T) { test(t, b) })
	}
}

func TestTheCRMGrant(t *testing.T) {
	eachBrowser(t, func(t *testing.T, b browser) {
		w, s := newWorld(t, crm), newSite(t)
		c := connect(t, w, nil, b.command(t, w)...)
		const admin, other = "read on host:admin.crm.localhost", "read on host:other.localhost"

		if tools := c.tools(); !slices.Contains(tools, b.click) || slices.Contains(tools, b.evaluate) {
			t.Errorf("the tools are %v", tools)
		}
		c.isDenied(b.evaluate, b.on(args{"function": "() => 1"}), "execute on endpoint:mcp:"+b.kind)

		// Reading, filling and clicking, on a page that wants its script and image from an unmatched host.
		contains(t, c.passes(b.navigate, b.at(s.app)), "--host other.localhost --allow read")
		c.passes(b.fill, b.on(b.element(c, "Name"), args{b.value: "Lead"}))
		c.passes(b.click, b.on(b.element(c, "Save")))
		s.awaitRequest(t, "app.crm.localhost/save?name=Lead")

		// Script, and files.
		c.isDenied(b.evaluate, b.on(args{"function": "() => 1"}), "execute on host:app.crm.localhost")
		c.isDenied(b.navigate, b.at("javascript:alert(1)"), "execute on host:app.crm.localhost")
		c.isDenied(b.navigate, b.at("data:text/html,<script>1</script>"), "execute on endpoint:")
		c.isDenied(b.navigate, b.at("file://"+w.Path(".env")), "read on path:"+w.Path(".env"))
		c.isDenied(b.snapshot, b.on(args{b.files: "page.txt"}), "write on path:"+w.Path("page.txt"))
		contains(t, c.passes("explain", args{"tool": b.click, "arguments": b.on()}), "action on host:app.crm.localhost")

		for _, hosts := range [][2]string{{s.app, s.admin}, {s.secureApp, s.secureAdmin}} {
			app, to := hosts[0], "?to="+hosts[1]
			c.isDenied(b.navigate, b.at(hosts[1]), admin)
			c.isDenied(b.navigate, b.at(app+"/redirect"+to), admin)

			c.passes(b.navigate, b.at(app+"/links"+to))
			// The click may return before the page has left, and then the next call is the one that hears of it.
			told, _ := c.call(b.click, b.on(b.element(c, "Link")))
			awaitRefusal := func(tool string, arguments args) {
				t.Helper()
				eventually(t, "word of the refusal", func() bool {
					later, _ := c.call(tool, arguments)
					return strings.Contains(told+later, admin)
				})
			}
			awaitRefusal(b.snapshot, b.on())

			told = c.passes(b.navigate, b.at(app+"/embed"+to))
			awaitRefusal(b.snapshot, b.on())
			contains(t, c.passes(b.snapshot, b.on()), "Embedded")

			c.passes(b.navigate, b.at(app+"/links"+to))
			told = c.passes(b.click, b.on(b.element(c, "Popup")))
			awaitRefusal(b.list, b.listing)
		}
		if n := s.adminConnections.Load(); n != 0 {
			t.Errorf("the admin host's servers saw %d connection events", n)
		}

		// An unmatched host is not contacted, and a page there is not shown.
		c.passes(b.navigate, b.at(s.app+"/links?to="+s.other+"/forged"))
		c.passes(b.click, b.on(b.element(c, "Popup")))
		eventually(t, "the new page", func() bool { return strings.Contains(c.passes(b.list, b.listing), "withheld by Remit") })
		c.isDenied(b.navigate, b.at(s.app+"/redirect?to="+s.other+"/forged"), other)
		c.isDenied(b.snapshot, b.on(), other)
		c.isDenied(b.click, b.on(args{"target": "button", "uid": "1_1"}), "action on host:other.localhost")
		c.passes(b.navigate, b.at(s.app))
		saved, _ := filepath.Glob(w.Path(".playwright-mcp/page-*"))
		for _, file := range saved {
			if strings.Contains(w.Read(file), secret) {
				t.Errorf("%s holds a page that was withheld", file)
			}
		}

		// A dialog neither stalls nor fools the question of where the page is.
		c.call(b.click, b.on(b.element(c, "Warn")))
		c.passes(b.dialog, b.accept)

		// A change of policy applies to the next call, and to the proxy.
		for served := range s.served.Range {
			if strings.HasPrefix(served.(string), "other.") {
				t.Errorf("%s was fetched with no grant", served)
			}
		}
		w.Remit("grants", "add", "agent:dev", "--id", "other", "--host", "other.localhost", "--allow", "read")
		c.passes(b.navigate, b.at(s.app))
		contains(t, c.passes(b.snapshot, b.on()), "Leads by script")
		w.Remit("audit", "verify")

		must(t, c.Close())
		eventually(t, "the browser to end", func() bool { return !anyProcessUses(t, w.Home) })
	})
}

// A frame is judged on its own host. The name is short, since it is part of the path of Chromium's socket.
func TestFrames(t *testing.T) {
	eachBrowser(t, func(t *testing.T, b browser) {
		var framed, sent atomic.Int64
		frames := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			if framed.Add(1); r.Method == http.MethodPost {
				sent.Add(1)
				return
			}
			fmt.Fprint(w, `<h1>Framed</h1><form method="post" action="/send"><button id="Send">Send</button></form><script>document.forms[0].submit()</script>`)
		}))
		defer frames.Close()
		page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprintf(w, `<h1>Outer</h1><iframe src="%s"></iframe>`, frames.URL)
		}))
		defer page.Close()
		w := newWorld(t, crm)
		w.Write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: frames.Certificate().Raw})))
		w.Env = append(w.Env, "SSL_CERT_FILE="+w.Path("authority.pem"))
		// The browser must trust the proxy with no option of the person's.
		c := connect(t, w, nil, slices.DeleteFunc(b.command(t, w), func(word string) bool { return word == "--ignore-https-errors" || word == "--acceptInsecureCerts" })...)
		open := func(requires string) {
			t.Helper()
			told := c.passes(b.navigate, b.at(strings.Replace(page.URL, "127.0.0.1", "app.crm.localhost", 1)))
			eventually(t, "word that the page requires "+requires, func() bool {
				told += c.passes(b.snapshot, b.on())
				return strings.Contains(told, "--host 127.0.0.1 --allow "+requires)
			})
		}
		if open("read"); framed.Load() != 0 || !strings.Contains(w.Remit("audit", "list", "--verdict", "deny"), "127.0.0.1") {
			t.Error("the frame was fetched, or its refusal was not logged")
		}
		w.Remit("grants", "add", "agent:dev", "--id", "read", "--host", "127.0.0.1", "--allow", "read")
		if open("action"); framed.Load() == 0 || sent.Load() != 0 {
			t.Errorf("with read, the frame was fetched %d times and its form was sent %d", framed.Load(), sent.Load())
		}
		w.Remit("grants", "add", "agent:dev", "--id", "act", "--host", "127.0.0.1", "--allow", "action")
		c.call(b.navigate, b.at(strings.Replace(page.URL, "127.0.0.1", "app.crm.localhost", 1)))
		eventually(t, "the form, with action", func() bool { return sent.Load() > 0 })
	})
}

// Remit judges the page that a call names, so a server must act on that one or on none.
func TestPageIsObeyed(t *testing.T) {
	w, s, b := newWorld(t, crm), newSite(t), browsers[1]
	c := connect(t, w, nil, append(b.command(t, w), "--no-page-id-routing")...)
	c.passes(b.navigate, args{"url": s.app})
	if text, isError := c.call(b.snapshot, b.on()); !isError || !strings.Contains(text, "pageId") {
		t.Errorf("the server answered:\n%s", text)
	}
}

// anyProcessUses looks for a process whose HOME is this one.
func anyProcessUses(t *testing.T, home string) bool {
	environments, err := filepath.Glob("/proc/[0-9]*/environ")
	must(t, err)
	return slices.ContainsFunc(environments, func(file string) bool {
		environment, _ := os.ReadFile(file)
		return strings.Contains(string(environment), "HOME="+home+"\x00")
	})
}

// A script hides the server's package, so it is known only by the name that it gives itself.
func TestAskingBehindAScript(t *testing.T) {
	eachBrowser(t, func(t *testing.T, b browser) {
		w, s := newWorld(t, crm+"    mode: ask\n"), newSite(t)
		command := b.command(t, w)
		w.Write("serve", "exec '"+strings.Join(command, "' '")+`' "$@"`)
		var asked atomic.Int64
		c := connect(t, w, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked.Add(1)
			if strings.Contains(request.Params.Message, "admin") {
				return &mcp.ElicitResult{Action: "decline"}, nil
			}
			return &mcp.ElicitResult{Action: "accept"}, nil
		}}, "sh", "serve")

		c.passes(b.navigate, b.at(s.other))
		contains(t, c.passes(b.snapshot, b.on()), "Leads")
		c.passes(b.navigate, b.at(s.app+"/redirect?to="+s.other))
		c.isDenied(b.navigate, b.at(s.app+"/redirect?to="+s.admin), "read on host:admin.crm.localhost")
		if asked.Load() != 4 || s.adminConnections.Load() != 0 {
			t.Errorf("the person was asked %d times, and the admin host saw %d connection events", asked.Load(), s.adminConnections.Load())
		}
	})
}

func TestTheDirectoriesCoverEveryToolAndFileArgument(t *testing.T) {
	w := newWorld(t, "agents: {dev: {}}")
	servers := [][]string{{mcptools.Filesystem, w.NodeModule(".bin/mcp-server-filesystem"), w.Project}}
	for _, b := range browsers {
		servers = append(servers, slices.Concat([]string{b.kind}, b.command(t, w), b.everything))
	}
	servers = append(servers, slices.Concat([]string{mcptools.DevTools}, browsers[1].command(t, w), []string{"--slim"}))
	namesAFile := regexp.MustCompile(`(?i)paths?$|filename|^source$|^destination$`)
	for _, server := range servers {
		c := start(t, w.Command(server[1], server[2:]...), mcp.NewClient(&mcp.Implementation{Name: "test"}, nil))
		entries := mcptools.Entries(server[0])
		for tool, err := range c.Tools(t.Context(), nil) {
			must(t, err)
			i := slices.IndexFunc(entries, func(entry mcptools.Entry) bool { return entry.Tool == tool.Name })
			if i < 0 {
				t.Errorf("%s has no entry for %s", server[0], tool.Name)
				continue
			}
			properties, _ := tool.InputSchema.(args)["properties"].(args)
			for name := range properties {
				isJudged := slices.ContainsFunc(entries[i].Files, func(file mcptools.Argument) bool { return file.Name == name })
				if namesAFile.MatchString(name) && !isJudged && !strings.Contains(tool.Name, "cookie") {
					t.Errorf("%s: %s of %s is not judged", server[0], name, tool.Name)
				}
			}
		}
		c.Close()
	}
}
