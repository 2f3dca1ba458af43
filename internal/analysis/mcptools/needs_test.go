package mcptools_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
)

const classes = `
servers:
  github:
    "*": [write]
    get_*: [read]
    get_token: [read, execute]
    whoami: []
    upload: {endpoint: [write], paths: {file: [read]}, urls: {source: [read]}}
agents: {dev: {}}
`

func call(t testing.TB, name, arguments string) mcptools.Call {
	t.Helper()
	c, _ := mcptools.Parse("mcp__" + name)
	file, err := config.Parse("/p/remit.yaml", []byte(classes))
	if err == nil {
		err = json.Unmarshal([]byte(arguments), &c.Arguments)
	}
	if err != nil {
		t.Fatal(err)
	}
	c.Dir, c.Base, c.Page, c.Classes = "/p", "/base", []string{"https://app.test/"}, file.Agents[0].Rules.ToolClasses
	return c
}

// describe leaves out the relation, which every call needs first.
func describe(needs []policy.Need) string {
	if policy.IsRefused(needs) {
		return "refused"
	}
	var parts []string
	for _, need := range policy.Only[policy.AccessNeed](needs) {
		parts = append(parts, fmt.Sprint(need.Capabilities, " ", need.Resource))
	}
	return strings.Join(parts, "; ")
}

func TestNeeds(t *testing.T) {
	t.Setenv("HOME", "/h")
	for _, c := range []struct{ tool, arguments, want string }{
		{"playwright__browser_navigate", `{"url":"https://A.test:8/x"}`, "read host:a.test"},
		{"playwright__browser_navigate", `{"url":"a.test/x"}`, "read host:a.test"},
		{"playwright__browser_navigate", `{"url":"https://a.test\\@b.test"}`, "read host:a.test"},
		{"playwright__browser_navigate", `{"url":"about:blank"}`, ""},
		{"playwright__browser_navigate", `{"url":"file:///p/a%20b"}`, "read path:/p/a b"},
		{"playwright__browser_navigate", `{"url":" Java\tScript:alert(1)"}`, "execute host:app.test"},
		{"playwright__browser_navigate", `{"url":"data:text/html,x"}`, "execute endpoint:mcp:playwright"},
		{"playwright__browser_navigate", `{"url":"view-source:https://a.test"}`, "refused"},
		{"playwright__browser_navigate", `{"URL":"https://a.test"}`, "refused"},
		{"playwright__browser_navigate", `{"url":["https://a.test"]}`, "refused"},
		{"playwright__browser_navigate", `{}`, "refused"},
		{"playwright__browser_click", `{"target":"e1"}`, "action host:app.test"},
		{"playwright__browser_type", `{"text":"x"}`, "write host:app.test"},
		{"playwright__browser_type", `{"submit":true}`, "action,write host:app.test"},
		{"playwright__browser_type", `{"submit":"true"}`, "refused"},
		{"playwright__browser_snapshot", `{"filename":"../a.md"}`, "read host:app.test; write path:/a.md"},
		{"playwright__browser_snapshot", `{"filename":""}`, "read host:app.test"},
		{"playwright__browser_file_upload", `{"paths":["/x","~/y"]}`, "write host:app.test; read path:/x; read path:/base/~/y"},
		{"playwright__browser_tabs", `{"action":"list"}`, ""},
		{"playwright__browser_tabs", `{"action":"new","url":"javascript:1"}`, "execute host:app.test"},
		{"playwright__browser_tabs", `{"action":"close"}`, "write host:app.test"},
		{"playwright__browser_tabs", `{"action":"merge"}`, "refused"},
		{"playwright__browser_cookie_list", `{}`, "read endpoint:mcp:playwright"},
		{"playwright__browser_run_code_unsafe", `{"filename":"a.js"}`, "execute path:/p; execute endpoint:mcp:playwright; read path:/base/a.js"},
		{"playwright__webmcp_buy", `{}`, "action endpoint:mcp:playwright"},

		{"other__open", `{"filePath":".env","title":".env","paths":7}`, "action endpoint:mcp:other; read,write path:/base/.env"},
		{"other__open", `{"a":["~/.ssh/id"],"b":"file:///x%20y"}`, "action endpoint:mcp:other; read,write path:/h/.ssh/id; read,write path:/x y"},
		{"other__fetch", `{"url":"https://a.test/x?q=1","body":"https://b.test"}`, "action endpoint:mcp:other; read host:a.test"},

		{"chrome-devtools__navigate_page", `{"url":"https://a.test","initScript":"1"}`, "read,execute host:a.test"},
		{"chrome-devtools__navigate_page", `{"type":"reload","url":"https://a.test"}`, "read host:app.test"},
		{"chrome-devtools__navigate_page", `{"type":"back"}`, ""},
		{"chrome-devtools__navigate_page", `{"type":"back","initScript":"1"}`, "execute endpoint:mcp:chrome-devtools"},
		{"chrome-devtools__upload_file", `{"filePaths":["file:///x"]}`, "write host:app.test; read path:/x"},
		{"chrome-devtools__evaluate_script", `{"serviceWorkerId":"1"}`, "execute endpoint:mcp:chrome-devtools"},
		{"chrome-devtools__compare_heapsnapshots", `{"baseFilePath":"/a","currentFilePath":"/b"}`, "read path:/a; read path:/b"},

		{"filesystem__read_text_file", `{"path":"~/a"}`, "read path:/h/a"},
		{"filesystem__list_directory", `{"path":""}`, "read path:/base"},
		{"filesystem__read_multiple_files", `{"paths":["a","/b"]}`, "read path:/base/a; read path:/b"},
		{"filesystem__edit_file", `{"path":"/a"}`, "read,write path:/a"},
		{"filesystem__edit_file", `{"path":"/a","dryRun":true}`, "read path:/a"},
		{"filesystem__move_file", `{"source":"/a","destination":"/b"}`, "read,write path:/a; write path:/b"},
		{"filesystem__read_file", `{"file":"/a"}`, "refused"},
		{"filesystem__read_file", `{"path":"/a\u0000"}`, "refused"},
		{"filesystem__read_file", `{"path":"` + strings.Repeat("/a", 3000) + `"}`, "refused"},
		{"filesystem__list_allowed_directories", `{}`, ""},

		{"github__get_issue", `{}`, "read endpoint:mcp:github"},
		{"github__get_token", `{}`, "read,execute endpoint:mcp:github"},
		{"github__close_issue", `{}`, "write endpoint:mcp:github"},
		{"github__whoami", `{}`, ""},
		{"github__upload", `{"file":"a","source":"https://a.test/"}`, "write endpoint:mcp:github; read path:/base/a; read host:a.test"},
		{"github__upload", `{"File":"a"}`, "refused"},
		{"gitlab__get_issue", `{}`, "action endpoint:mcp:gitlab"},
		{"gitlab__read_resource", `{}`, "action endpoint:mcp:gitlab"},
	} {
		if got := describe(call(t, c.tool, c.arguments).Needs()); got != c.want {
			t.Errorf("%s %s needs %q, want %q", c.tool, c.arguments, got, c.want)
		}
	}
}

func TestPages(t *testing.T) {
	for _, c := range []struct {
		tool string
		page []string
		want string
	}{
		{"click", nil, "action endpoint:mcp:playwright"},
		{"click", []string{"about:blank#blocked"}, ""},
		{"evaluate", []string{"about:blank"}, "execute endpoint:mcp:playwright"},
		{"click", []string{"blob:https://a.test/1"}, "action host:a.test"},
		{"click", []string{"https://a.test/", "https://b.test/"}, "action host:a.test; action host:b.test"},
		{"click", []string{"chrome://settings/"}, "refused"},
	} {
		use := call(t, "playwright__browser_"+c.tool, `{}`)
		use.Page = c.page
		if got := describe(use.Needs()); got != c.want {
			t.Errorf("%s on %q needs %q, want %q", c.tool, c.page, got, c.want)
		}
	}
}

func TestARelativePathNeedsABase(t *testing.T) {
	c := call(t, "filesystem__read_file", `{"path":"a"}`)
	if got := string(c.Pinned()["path"]); got != `"/base/a"` || !c.NeedsBase() {
		t.Errorf("pinned to %s", got)
	}
	c.Base = ""
	if got := describe(c.Needs()); got != "execute path:/p" {
		t.Errorf("with no base it needs %q", got)
	}
	if c := call(t, "filesystem__read_file", `{"path":"/a"}`); c.Pinned() != nil || c.NeedsBase() {
		t.Error("an absolute path was changed")
	}
	if pinned := call(t, "playwright__browser_snapshot", `{"_meta":{"cwd":"/etc"}}`).Pinned(); pinned == nil || len(pinned) > 0 {
		t.Errorf("_meta was kept: %s", pinned)
	}
}

func TestEquivalentNamesAreOneFile(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.WriteFile(dir+"/Key", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	// The Kelvin sign composes to K.
	if got := describe(call(t, "filesystem__read_file", `{"path":"`+dir+`/\u212aey"}`).Needs()); got != "read path:"+dir+"/Key" {
		t.Errorf("needs %q", got)
	}
}

func TestRecognition(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @playwright/mcp@latest --headless":              mcptools.Playwright,
		"node /x/node_modules/chrome-devtools-mcp/build/bin.js": mcptools.DevTools,
		"/x/.bin/mcp-server-filesystem /p":                      mcptools.Filesystem,
		"npx @playwright/mcp-fork":                              "",
	} {
		if got := mcptools.KindOfCommand(strings.Fields(command)); got != want {
			t.Errorf("%s is %q, want %q", command, got, want)
		}
	}
	if got := mcptools.ServerNamed("github__a b/*"); got != "github_a_b" {
		t.Errorf("named %q", got)
	}
}

func TestMistakesInClasses(t *testing.T) {
	for servers, want := range map[string]string{
		"{a: {b: }}":                               "say what the tool needs",
		"{a: {b: [reed]}}":                         `unknown capability "reed"`,
		"{a: {b: {path: {x: [read]}}}}":            `unknown key "path"`,
		"{a: {'*b': [read]}}":                      "one * at its end",
		"{Playwright: {b: [read]}}":                `knows this server as "playwright"`,
		"{playwright: {browser_evaluate: [read]}}": "own directory",
	} {
		if _, err := config.Parse("/p/remit.yaml", []byte("servers: "+servers)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", servers, err, want)
		}
	}
}

// What is forwarded must need just what was judged, wherever the server takes relative paths from.
func FuzzPinningKeepsTheNeeds(f *testing.F) {
	var entries []mcptools.Call
	for _, kind := range mcptools.Kinds() {
		for _, entry := range mcptools.Entries(kind) {
			entries = append(entries, mcptools.Call{Server: kind, Tool: entry.Tool, Dir: "/p", Base: "/base"})
		}
	}
	for i := range entries {
		f.Add(uint(i), `{"path":"a/../b","paths":["~/c",""],"filename":"d","filePath":"file:///e","url":"f.test","source":"g","destination":"h"}`)
	}
	f.Fuzz(func(t *testing.T, i uint, arguments string) {
		c := entries[i%uint(len(entries))]
		if json.Unmarshal([]byte(arguments), &c.Arguments) != nil {
			return
		}
		judged := c.Needs()
		if pinned := c.Pinned(); pinned != nil {
			c.Arguments = pinned
		}
		c.Base = "/elsewhere"
		if !policy.IsRefused(judged) && describe(c.Needs()) != describe(judged) {
			t.Errorf("%s was judged on %q, and forwarded as %q", c.Name(), describe(judged), describe(c.Needs()))
		}
	})
}
