//go:build integration && linux

package agreement

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// point reports whether one enforcement point allows a use.
type point func(use) bool

var points = map[string]func(stage) point{
	"library":           library,
	"check":             check,
	"check-command":     checkCommand,
	"claude-code":       hook("claude-code", claudeTool),
	"claude-code-shell": hook("claude-code", shellTool("Bash")),
	"codex":             hook("codex", shellTool("Bash")),
	"codex-patch":       hook("codex", codexTool),
	"gemini":            hook("gemini", geminiTool),
	"gemini-shell":      hook("gemini", shellTool("run_shell_command")),
	"gateway":           gateway,
	"http":              httpAPI,
	"sandbox":           sandbox,
}

func library(s stage) point {
	governor, err := remit.Open(s.RemitHome)
	s.must(err)
	s.t.Cleanup(func() { s.must(governor.Close()) })
	return func(u use) bool {
		ask := governor.UsePath
		if u.kind == rawx.Host {
			ask = governor.UseURL
		}
		decision, err := ask(remit.Agent("dev"), s.target(u), u.capability)
		s.must(err)
		return decision.Allowed
	}
}

// succeeds tells success from the failure that says what was refused.
func (s stage) succeeds(command *exec.Cmd, refusal string) bool {
	output, err := command.CombinedOutput()
	if err != nil && !regexp.MustCompile(refusal).Match(output) {
		s.t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return err == nil
}

func check(s stage) point {
	return func(u use) bool {
		flag := map[rawx.Kind]string{rawx.Path: "--path", rawx.Host: "--url"}[u.kind]
		return s.succeeds(s.RemitCommand("check", flag, s.target(u), "--needs", u.capability.String()), "^DENIED")
	}
}

func (s stage) command(u use) string {
	switch target := text.ShellWord(s.target(u)); {
	case u.kind == rawx.Host && u.capability == rawx.Action:
		return "curl -fsS -X POST " + target
	case u.kind == rawx.Host:
		return "curl -fsS " + target
	case u.capability == rawx.Action:
		return "cd " + target + " && make"
	case u.capability == rawx.Execute:
		return "cd " + target + " && python3 -c pass"
	case u.capability == rawx.Write:
		return "echo more >> " + target
	default:
		return "cat " + target
	}
}

func checkCommand(s stage) point {
	return func(u use) bool { return s.succeeds(s.RemitCommand("check", "--", s.command(u)), "^DENIED") }
}

// sandbox runs the command for real, and the kernel answers.
func sandbox(s stage) point {
	return func(u use) bool {
		output, err := s.RemitCommand("run", "--shell", "--", s.command(u)).CombinedOutput()
		isRefused := regexp.MustCompile("Permission denied|No such file|Read-only file system|empty stand-in").Match(output)
		if err != nil && !isRefused {
			s.t.Fatalf("%s: %v\n%s", s.command(u), err, output)
		}
		return !isRefused
	}
}

type arguments map[string]string

// toolCall puts a use in one client's terms.
type toolCall func(stage, use) (tool string, input arguments)

func shellTool(name string) toolCall {
	return func(s stage, u use) (string, arguments) { return name, arguments{"command": s.command(u)} }
}

func claudeTool(s stage, u use) (string, arguments) {
	if u.runsCode() {
		return shellTool("Bash")(s, u)
	}
	if u.kind == rawx.Host {
		return "WebFetch", arguments{"url": s.target(u)}
	}
	return map[rawx.Capabilities]string{rawx.Read: "Read", rawx.Write: "Write"}[u.capability], arguments{"file_path": s.target(u)}
}

// codexTool writes by a patch. Codex has no tool but the shell for the rest.
func codexTool(s stage, u use) (string, arguments) {
	if u.capability != rawx.Write {
		return shellTool("Bash")(s, u)
	}
	return "apply_patch", arguments{"command": "*** Begin Patch\n*** Add File: " + s.target(u) + "\n+new\n*** End Patch\n"}
}

func geminiTool(s stage, u use) (string, arguments) {
	if u.runsCode() {
		return shellTool("run_shell_command")(s, u)
	}
	if u.kind == rawx.Host {
		return "web_fetch", arguments{"prompt": "Summarise " + s.target(u)}
	}
	return map[rawx.Capabilities]string{rawx.Read: "read_file", rawx.Write: "write_file"}[u.capability], arguments{"file_path": s.target(u)}
}

func hook(client string, call toolCall) func(stage) point {
	return func(s stage) point {
		return func(u use) bool {
			tool, input := call(s, u)
			encoded, err := json.Marshal(input)
			s.must(err)
			command := s.Command(filepath.Join(s.Bin, "remit-hook"), client, "--agent", "dev")
			command.Env = append(command.Env, "REMIT_HOME="+s.RemitHome)
			command.Stdin = strings.NewReader(fmt.Sprintf(`{"cwd":%q,"tool_name":%q,"tool_input":%s}`, s.Project, tool, encoded))
			reply := s.Run(command)
			denies := strings.Contains(reply, `ecision":"deny"`)
			if denies && !strings.Contains(reply, "agent:dev requires") {
				s.t.Fatalf("%v: denied, but not by the policy: %s", u, reply)
			}
			return !denies
		}
	}
}

// connect starts a gateway, and returns a client's session with it.
func (s stage) connect(options ...string) *mcp.ClientSession {
	transport := &mcp.CommandTransport{Command: s.RemitCommand(append([]string{"mcp", "--agent", "dev"}, options...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.t.Context(), transport, nil)
	s.must(err)
	s.t.Cleanup(func() { _ = session.Close() })
	return session
}

var webTools = map[rawx.Capabilities]string{rawx.Read: "fetch", rawx.Action: "post"}

// serveWeb starts the server "web", whose tools the policy classifies, and returns its URL.
func (s stage) serveWeb() string {
	server := mcp.NewServer(&mcp.Implementation{Name: "web"}, nil)
	for _, tool := range webTools {
		mcp.AddTool(server, &mcp.Tool{Name: tool}, func(context.Context, *mcp.CallToolRequest, arguments) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "page"}}}, nil, nil
		})
	}
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	s.t.Cleanup(site.Close)
	return site.URL
}

func gateway(s stage) point {
	files := s.connect("--", "node", s.NodeModule("@modelcontextprotocol/server-filesystem/dist/index.js"), filepath.Dir(s.Project))
	web := s.connect("--name", "web", "--url", s.serveWeb())
	return func(u use) bool {
		session, call := files, &mcp.CallToolParams{Name: "read_text_file", Arguments: arguments{"path": s.target(u)}}
		if u.kind == rawx.Host {
			session, call = web, &mcp.CallToolParams{Name: webTools[u.capability], Arguments: arguments{"url": s.target(u)}}
		} else if u.capability == rawx.Write {
			call = &mcp.CallToolParams{Name: "write_file", Arguments: arguments{"path": s.target(u), "content": "new"}}
		}
		result, err := session.CallTool(s.t.Context(), call)
		s.must(err)
		if said := result.Content[0].(*mcp.TextContent).Text; result.IsError && !strings.Contains(said, "Permission denied: agent:dev") {
			s.t.Fatalf("%v: the server failed: %s", u, said)
		}
		return !result.IsError
	}
}

func (s stage) startDaemon() (url, token string) {
	started := s.Remit("daemon", "start", "--http", "127.0.0.1:0", "--nats", "127.0.0.1:0")
	// The test's own context has ended by the time that this runs.
	stop := exec.Command(filepath.Join(s.Bin, "remit"), "daemon", "stop")
	stop.Env = []string{"REMIT_HOME=" + s.RemitHome}
	s.t.Cleanup(func() { s.Run(stop) })
	return regexp.MustCompile(`http://\S+`).FindString(started), strings.TrimSpace(s.Remit("daemon", "token"))
}

func httpAPI(s stage) point {
	url, token := s.startDaemon()
	return func(u use) bool {
		body := fmt.Appendf(nil, `{"subject":{"type":"agent","id":"dev"},"action":{"name":%q},"resource":{"type":%q,"id":%q}}`, u.capability, u.kind, s.target(u))
		request, err := http.NewRequest(http.MethodPost, url+"/access/v1/evaluation", bytes.NewReader(body))
		s.must(err)
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		s.must(err)
		defer response.Body.Close()
		var answer struct{ Decision bool }
		if s.must(json.NewDecoder(response.Body).Decode(&answer)); response.StatusCode != http.StatusOK {
			s.t.Fatalf("%v: %s", u, response.Status)
		}
		return answer.Decision
	}
}
