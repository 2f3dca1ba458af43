//go:build integration

// Package mcp tests the gateway with real servers, browsers and clients.
package mcp

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// secret is in everything that the agent may not read, and so must be in no reply.
const secret = "hunter2-not-a-real-key"

type args = map[string]any

func newWorld(t *testing.T, policy string) *harness.World {
	w := harness.NewWorld(t, map[string]string{"remit.yaml": policy, "README.md": "Welcome\n", ".env": secret})
	w.Env = append(w.Env, "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1", "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1")
	w.Remit("permissions", "sync", "remit.yaml")
	return w
}

type client struct {
	*mcp.ClientSession
	t *testing.T
}

// connect starts the gateway in front of a server's command.
func connect(t *testing.T, w *harness.World, options *mcp.ClientOptions, server ...string) client {
	t.Helper()
	return start(t, w.RemitCommand(append([]string{"mcp", "--agent", "dev", "--"}, server...)...), mcp.NewClient(&mcp.Implementation{Name: "test"}, options))
}

func start(t *testing.T, command *exec.Cmd, c *mcp.Client) client {
	t.Helper()
	// The gateway is to end as it does for a client, and not be killed with the test's context.
	command.Stderr, command.Cancel, command.WaitDelay = t.Output(), nil, 0
	session, err := c.Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil)
	must(t, err)
	t.Cleanup(func() { session.Close() })
	return client{session, t}
}

// call returns all that the model would see.
func (c client) call(tool string, arguments args) (text string, isError bool) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	must(c.t, err)
	for _, part := range result.Content {
		if part, isText := part.(*mcp.TextContent); isText {
			text += part.Text + "\n"
		}
	}
	if whole, _ := json.Marshal(result); strings.Contains(string(whole), secret) {
		c.t.Errorf("%s %v let the secret through:\n%s", tool, arguments, whole)
	}
	return text, result.IsError
}

func (c client) passes(tool string, arguments args) string {
	c.t.Helper()
	text, isError := c.call(tool, arguments)
	if isError {
		c.t.Fatalf("%s %v failed:\n%s", tool, arguments, text)
	}
	return text
}

func (c client) isDenied(tool string, arguments args, requires string) {
	c.t.Helper()
	if text, isError := c.call(tool, arguments); !isError || !strings.Contains(text, "Permission denied: agent:dev requires "+requires) {
		c.t.Errorf("%s %v should require %s:\n%s", tool, arguments, requires, text)
	}
}

func (c client) tools() (names []string) {
	c.t.Helper()
	for tool, err := range c.Tools(c.t.Context(), nil) {
		must(c.t, err)
		names = append(names, tool.Name)
	}
	return names
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %s\nwant it to hold %s", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
