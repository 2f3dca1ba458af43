package gateway

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// useHandler has the gateway reach its server by HTTP.
func (r *rig) useHandler(handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	r.t.Cleanup(server.Close)
	r.gateway.Command, r.gateway.URL = nil, server.URL
	return server
}

func TestAServerThatRestartsIsGreetedAgain(t *testing.T) {
	newServer := func(*http.Request) *mcp.Server { return notesServer() }
	for transport, start := range map[string]func() http.Handler{
		"streamable": func() http.Handler { return mcp.NewStreamableHTTPHandler(newServer, nil) },
		"SSE":        func() http.Handler { return mcp.NewSSEHandler(newServer, nil) },
	} {
		t.Run(transport, func(t *testing.T) {
			r := newRig(t, notesPolicy("enforce", "read"))
			var running atomic.Pointer[http.Handler]
			running.Store(new(start()))
			r.useHandler(func(w http.ResponseWriter, request *http.Request) { (*running.Load()).ServeHTTP(w, request) })
			c := r.connect(nil)
			c.expect("get_note", `{"n":1}`, `{"n":1}`)
			c.expect("delete_note", `{}`, "error: Permission denied")

			running.Store(new(start()))
			c.expect("get_note", `{"n":2}`, `{"n":2}`)
		})
	}
}

func TestABadReplyByHTTPFailsOnlyItsOwnCall(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read, action"))
	var brokenOff atomic.Pointer[string]
	r.useHandler(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		call := parseObject(body)
		answer := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"serverInfo":{"name":"notes"}}}`, call["id"])
		switch tool := call.object("params").text("name"); {
		case request.Header.Get("Last-Event-ID") == "7":
			w.Header().Set("Content-Type", eventStream)
			fmt.Fprintf(w, "data: %s\n\n", *brokenOff.Load())
		case call["id"] == nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case tool == "flood":
			fmt.Fprint(w, strings.Repeat(" ", maxMessage), answer)
		case tool == "garble":
			fmt.Fprint(w, strings.Replace(answer, `"notes"`, "NaN", 1))
		case tool == "page":
			fmt.Fprint(w, "<html>")
		case tool == "forbid":
			w.WriteHeader(http.StatusForbidden)
		case tool == "login":
			w.WriteHeader(http.StatusUnauthorized)
		case tool == "refuse":
			http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32022,"message":"no"}}`, http.StatusBadRequest)
		case tool == "hang_up":
			w.Header().Set("Content-Type", eventStream)
		case tool == "break_off":
			brokenOff.Store(&answer)
			w.Header().Set("Content-Type", eventStream)
			fmt.Fprint(w, "id: 7\nretry: 1\ndata:\n\n")
		default:
			fmt.Fprint(w, answer)
		}
	})
	w := r.wire()
	for tool, want := range map[string]string{
		"flood": "over the limit", "garble": "cannot be parsed", "page": "no answer in JSON-RPC", "forbid": "403 Forbidden", "login": "OAuth",
		"refuse": `"id":1,"error":{"code":-32022`, "hang_up": "ended with no answer", "break_off": `"id":1,"result"`,
	} {
		w.expect(callLine(tool, `{}`), want)
		w.expect(callLine("get_note", `{}`), `"id":1,"result"`)
	}
}

func TestAnArgumentIsRepeatedInTheHeaderThatItsToolNames(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read"))
	server := statelessServer()
	const schema = `{"type":"object","properties":{"in":{"type":"object","properties":{"city":{"type":"string","x-mcp-header":"City"}}},"n":{"type":"integer","x-mcp-header":"N"}}}`
	server.AddTool(&mcp.Tool{Name: "get_city", InputSchema: parseObject([]byte(schema))}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "routed"}}}, nil
	})
	r.useHandler(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}).ServeHTTP)
	from, to := r.stdio()
	c := connectIn(t, firstStatelessRevision, &mcp.IOTransport{Reader: from, Writer: to}, nil)
	contains(t, c.tools(), "get_city")
	c.expect("get_city", `{"in":{"city":"Zürich"},"n":3}`, "routed")
}

func TestHeadersDoNotFollowARedirectToAnotherHost(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read"))
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notesServer() }, nil)
	other := r.useHandler(func(w http.ResponseWriter, request *http.Request) {
		equal(t, request.Header.Get("X-Key")+request.Referer(), "")
		handler.ServeHTTP(w, request)
	})
	r.useHandler(func(w http.ResponseWriter, request *http.Request) {
		equal(t, request.Header.Get("X-Key"), "k")
		http.Redirect(w, request, other.URL, http.StatusTemporaryRedirect)
	})
	r.gateway.Header = http.Header{"X-Key": {"k"}}
	r.connect(nil).expect("get_note", `{}`, `{}`)
}

func TestClientsWithNoSessionDoNotGetEachOthersAnswers(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read, action"), "stateless")
	url := r.listen() + "?token=" + token
	waiting, cancel := context.WithCancel(t.Context())
	defer cancel()
	progressed := &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, news *mcp.ProgressNotificationClientRequest) {
		equal(t, news.Params.ProgressToken, "p")
		cancel()
	}}
	var calls sync.WaitGroup
	for i := range 8 {
		c := connectIn(t, firstStatelessRevision, &mcp.StreamableClientTransport{Endpoint: url}, progressed)
		calls.Go(func() {
			c.expect("get_note", fmt.Sprintf(`{"n":%d}`, i), fmt.Sprintf(`{"n":%d}`, i))
			if i > 0 {
				c.expect("after_wait", `{}`, "cancelled")
			} else if _, err := c.CallTool(waiting, &mcp.CallToolParams{Name: "wait", Meta: mcp.Meta{"progressToken": "p"}}); err == nil {
				t.Error("a cancelled call was answered")
			}
		})
	}
	calls.Wait()
}
