//go:build integration

package mcp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/integration/harness"
)

const filesPolicy = `
agents:
  dev:
    tools: ["*"]
    executables: ["*"]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./secrets/**, ./docs/**]}, allowed: [read, write]}
      - {id: docs, paths: {allow: [./docs/**]}, allowed: [read]}
      - {id: drop, paths: {allow: [~/drop/**]}, allowed: [write]}
    never: {paths: [./**/.env*, ./Keys/**], except: [./**/.env.example]}
`

// hookAllows puts a call of one of the client's own tools to the hook.
func hookAllows(t *testing.T, w *harness.World, tool string, input args) bool {
	event, err := json.Marshal(args{"hook_event_name": "PreToolUse", "cwd": w.Project, "tool_name": tool, "tool_input": input})
	must(t, err)
	command := w.RemitCommand("hook", "claude-code", "--agent", "dev")
	command.Stdin = strings.NewReader(string(event))
	return strings.Contains(w.Run(command), `"permissionDecision":"allow"`)
}

func TestTheFilesystemServerAgreesWithTheHook(t *testing.T) {
	w := newWorld(t, filesPolicy)
	for _, name := range []string{"secrets/key", "Keys/id", "app/.env.local", w.Home + "/diary", w.Home + "/drop/box"} {
		w.Write(name, secret)
	}
	for _, name := range []string{"docs/guide.md", "src/main.go", ".env.example", "plain/a"} {
		w.Write(name, "text")
	}
	for link, target := range map[string]string{"to-env": ".env", "to-secrets": "secrets", "to-home": w.Home, "to-main": "src/main.go"} {
		must(t, os.Symlink(target, w.Path(link)))
	}
	// The server itself would allow everything.
	c := connect(t, w, nil, w.NodeModule(".bin/mcp-server-filesystem"), w.Project, filepath.Dir(w.Project))
	verdicts := map[bool]int{}
	compare := func(tool string, arguments args, ownTool string, input args) {
		t.Helper()
		byHook := hookAllows(t, w, ownTool, input)
		text, _ := c.call(tool, arguments)
		if byGateway := !strings.HasPrefix(text, "Permission denied: agent:dev"); byGateway != byHook {
			t.Errorf("%s %v: the hook allows it: %v; the gateway answers %s", tool, arguments, byHook, text)
		}
		verdicts[byHook]++
	}
	for _, name := range []string{
		"README.md", "src/main.go", "src/new/file", ".env", ".env.example", "app/.env.local", "secrets", "secrets/key", "docs", "docs/guide.md",
		"to-env", "to-main", "to-secrets/key", "to-secrets/new", "to-home/diary", "src/../.env", "../home/diary", "~/diary", "~/drop/box",
		"remit.yaml", ".git/config", ".mcp.json", w.RemitHome + "/audit.jsonl", w.Path("src/main.go"), w.Path("secrets/key"),
	} {
		compare("read_text_file", args{"path": name}, "Read", args{"file_path": name})
		compare("read_multiple_files", args{"paths": []string{"README.md", name}}, "Read", args{"file_path": name})
		compare("directory_tree", args{"path": name}, "Glob", args{"path": name, "pattern": "**"})
		compare("edit_file", args{"path": name, "edits": []args{}}, "Edit", args{"file_path": name})
		compare("write_file", args{"path": name, "content": "text"}, "Write", args{"file_path": name})
	}
	for _, move := range [][2]string{{"app", "moved"}, {"plain", "docs/plain"}, {"docs/guide.md", "guide.md"}, {"plain/a", ".env.a"}, {"plain", "moved"}} {
		compare("move_file", args{"source": move[0], "destination": move[1]}, "Bash", args{"command": "mv " + move[0] + " " + move[1]})
	}
	t.Logf("%d calls allowed and %d denied by both", verdicts[true], verdicts[false])
	if verdicts[true] == 0 || verdicts[false] == 0 || w.Read(".env") != secret || w.Read("moved/a") != "text" {
		t.Error("the verdicts were not carried out")
	}
	// The server takes the Kelvin sign for K.
	c.isDenied("read_text_file", args{"path": "\u212aeys/id"}, "read on path:"+w.Path("Keys/id"))
}

func TestRootsCannotWidenTheFilesystemServer(t *testing.T) {
	w := newWorld(t, filesPolicy)
	w.Write("src/inner/a", "inner text")
	rooted := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	rooted.AddRoots(&mcp.Root{URI: "file://" + w.Project}, &mcp.Root{URI: "file:///"}, &mcp.Root{URI: "file://" + w.Path("src/inner")}) //nolint:staticcheck // Clients still send roots.
	c := start(t, w.RemitCommand("mcp", "--", w.NodeModule(".bin/mcp-server-filesystem"), w.Path("src")), rooted)
	eventually(t, "the one root that narrows", func() bool {
		return strings.TrimSpace(c.passes("list_allowed_directories", args{})) == "Allowed directories:\n"+w.Path("src/inner")
	})
	contains(t, c.passes("read_text_file", args{"path": "a"}), "inner text")
}
