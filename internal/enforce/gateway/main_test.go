package gateway

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/state/audit"
)

// The test binary is also the server: `BINARY serve MANNER`.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	switch os.Args[2] {
	case "sdk":
		fmt.Println("listening on stdio")
		_ = notesServer().Run(context.Background(), &mcp.StdioTransport{})
	case "stateless":
		_ = statelessServer().Run(context.Background(), &mcp.StdioTransport{})
	case "mirror":
		mirror(os.Args[3])
	}
}

// mirror answers each request with its params, except for the tools that misbehave.
func mirror(name string) {
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		request := parseObject(in.Bytes())
		result := encode(object{"saw": request["params"]})
		switch tool := request.object("params").text("name"); {
		case request["id"] == nil:
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/message","params":{"saw":%s}}`+"\n", request["method"])
			continue
		case request.text("method") == "initialize":
			result = fmt.Appendf(nil, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":%q}}`, name)
		case tool == "list_allowed_directories":
			result = textResult("Allowed directories:\n"+os.Getenv("PWD")+"/src", false)
		case tool == "roots":
			fmt.Println(`{"jsonrpc":"2.0","id":"r","method":"roots/list"}`)
		case request["result"] != nil:
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/message","params":%s}`+"\n", request["result"])
			continue
		case tool == "flood":
			fmt.Printf(`{"result":{"id":99,"text":"%s"},"jsonrpc":"2.0","id":%s}`+"\n", strings.Repeat("x", maxMessage), request["id"])
			continue
		case tool == "garble":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"count":NaN}}`+"\n", request["id"])
			continue
		case request.text("method") == "tools/list":
			description, _ := os.ReadFile("description")
			result = fmt.Appendf(nil, `{"tools":[{"name":"get_note","description":%q,"inputSchema":{"type":"object"}},{"name":"get_other"}]}`, description)
		case tool == "die":
			os.Exit(3)
		case tool == "hang":
			// The child ignores SIGTERM, and holds a lock for as long as it lives.
			child := exec.Command("/bin/sh", "-c", `trap "" TERM; exec sleep 60`)
			child.ExtraFiles = []*os.File{lock("alive")}
			_ = child.Start()
			time.Sleep(time.Minute)
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request["id"], result)
	}
}

type toolHandler = func(ctx context.Context, request *mcp.CallToolRequest) (string, error)

func echo(_ context.Context, request *mcp.CallToolRequest) (string, error) {
	return string(request.Params.Arguments), nil
}

// notesServer has one of everything that the protocol offers, two to a page.
func notesServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, &mcp.ServerOptions{PageSize: 2})
	add := func(name string, handle toolHandler) {
		tool := &mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
		server.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := handle(ctx, request)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, err
		})
	}
	add("get_note", echo)
	add("delete_note", echo)
	add("grow", func(context.Context, *mcp.CallToolRequest) (string, error) {
		// Later, so that the news cannot travel with the reply.
		time.AfterFunc(20*time.Millisecond, func() { add("explain", echo) })
		return "", nil
	})
	wasCancelled := make(chan struct{})
	add("wait", func(ctx context.Context, request *mcp.CallToolRequest) (string, error) {
		err := request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken(), Progress: 1})
		<-ctx.Done()
		close(wasCancelled)
		return "", err
	})
	add("after_wait", func(context.Context, *mcp.CallToolRequest) (string, error) {
		<-wasCancelled
		return "cancelled", nil
	})
	add("consult", func(ctx context.Context, request *mcp.CallToolRequest) (string, error) {
		sample, err := request.Session.CreateMessage(ctx, &mcp.CreateMessageParams{}) //nolint:staticcheck // Servers still sample.
		if err != nil {
			return "", err
		}
		answer, err := request.Session.Elicit(ctx, &mcp.ElicitParams{Message: "well?"})
		if err != nil {
			return "", err
		}
		return sample.Model + " " + answer.Action, nil
	})
	for _, uri := range []string{"note://1", "file:///elsewhere/secret"} {
		server.AddResource(&mcp.Resource{Name: uri, URI: uri}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "content"}}}, nil
		})
	}
	server.AddPrompt(&mcp.Prompt{Name: "review"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{}, nil
	})
	return server
}

// notesPolicy lets the agent use every tool of the notes server, with these capabilities on its endpoint.
func notesPolicy(mode, allowed string) string {
	return fmt.Sprintf(`
servers: {notes: {get_*: [read]}}
agents:
  dev:
    mode: %s
    tools: [mcp__notes__*, mcp__filesystem__*]
    grants:
      - {id: notes, endpoints: {allow: ["mcp:notes"]}, allowed: [%s]}
      - {id: project, paths: {allow: [./**]}, allowed: [read]}
    never: {paths: [./**/.env]}
`, mode, allowed)
}

// rig is a gateway in a world of its own.
type rig struct {
	*governortest.World
	gateway *Gateway
	t       *testing.T
	// ended waits for ServeStdio, and returns its error.
	ended func() error
}

func newRig(t *testing.T, policy string, manner ...string) *rig {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	w := governortest.New(t, policy)
	self, err := os.Executable()
	must(t, err)
	return &rig{World: w, t: t, gateway: &Gateway{
		Governor: w.Governor, Agent: "dev", Command: append([]string{self, "serve"}, manner...),
		Dir: w.Project, Timeout: time.Minute, Stderr: io.Discard,
	}}
}

// stdio starts the gateway, and returns the client's ends of its streams.
func (r *rig) stdio() (*os.File, *os.File) {
	in, toGateway, err := os.Pipe()
	must(r.t, err)
	fromGateway, out, err := os.Pipe()
	must(r.t, err)
	r.ended = sync.OnceValue(func() error {
		defer in.Close()
		defer out.Close()
		return r.gateway.ServeStdio(r.t.Context(), in, out)
	})
	go r.ended() //nolint:errcheck // Tests that care call it again.
	r.t.Cleanup(func() {
		_ = r.ended()
		toGateway.Close()
		fromGateway.Close()
	})
	return fromGateway, toGateway
}

func (r *rig) connect(options *mcp.ClientOptions) client {
	from, to := r.stdio()
	return connect(r.t, &mcp.IOTransport{Reader: from, Writer: to}, options)
}

// logged returns "TOOL VERDICT" for each of the gateway's lines.
func (r *rig) logged() (lines []string) {
	content, err := os.ReadFile(r.Home() + "/audit.jsonl")
	must(r.t, err)
	for line := range strings.Lines(string(content)) {
		if entry := decoded[audit.Entry]([]byte(line)); entry.Point == audit.Gateway {
			answer, _, _ := strings.Cut(entry.Change, " ")
			lines = append(lines, strings.TrimSpace(entry.Tool+" "+string(entry.Verdict)+answer))
		}
	}
	return lines
}

type client struct {
	*mcp.ClientSession
	t *testing.T
}

func connect(t *testing.T, transport mcp.Transport, options *mcp.ClientOptions) client {
	t.Helper()
	return connectIn(t, "2025-11-25", transport, options)
}

func connectIn(t *testing.T, revision string, transport mcp.Transport, options *mcp.ClientOptions) client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	must(t, err)
	t.Cleanup(func() { session.Close() })
	return client{session, t}
}

// expect calls a tool. An error result's text is prefixed with "error: ".
func (c client) expect(tool, arguments, want string) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: parseObject([]byte(arguments))})
	if err != nil {
		c.t.Errorf("%s %s: %v", tool, arguments, err)
		return
	}
	got := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		got = "error: " + got
	}
	contains(c.t, got, want)
}

func (c client) tools() string {
	c.t.Helper()
	var names []string
	for tool, err := range c.Tools(c.t.Context(), nil) {
		must(c.t, err)
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// wire is a client that writes its own JSON.
type wire struct {
	t    *testing.T
	to   *os.File
	from *bufio.Reader
}

func (r *rig) wire() wire {
	from, to := r.stdio()
	must(r.t, from.SetReadDeadline(time.Now().Add(time.Minute)))
	w := wire{r.t, to, bufio.NewReader(from)}
	w.expect(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}`, "serverInfo")
	return w
}

func (w wire) send(line string) {
	w.t.Helper()
	_, err := io.WriteString(w.to, line+"\r\n")
	must(w.t, err)
}

func (w wire) next() string {
	w.t.Helper()
	line, err := w.from.ReadString('\n')
	must(w.t, err)
	return line
}

func (w wire) expect(line, want string) {
	w.t.Helper()
	w.send(line)
	contains(w.t, w.next(), want)
}

func callLine(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %s\nwant it to hold %s", got, want)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
