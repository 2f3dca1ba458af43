package gateway

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const token = "sesame"

// listen serves the gateway over HTTP, and returns its URL.
func (r *rig) listen() string {
	listener, err := Listen(":0")
	must(r.t, err)
	ended := make(chan error)
	go func() { ended <- r.gateway.ServeListener(r.t.Context(), listener, token) }()
	r.t.Cleanup(func() { must(r.t, <-ended) })
	return "http://" + listener.Addr().String() + "/mcp"
}

// useRemote has the gateway reach its server by HTTP.
func (r *rig) useRemote() {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notesServer() }, nil)
	r.gateway.Header = http.Header{"X-Key": {"k"}}
	r.useHandler(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("X-Key") != "k" || request.Header.Get(sessionHeader) != "" && request.Header.Get(versionHeader) == "" {
			r.t.Errorf("%s came with the headers %v", request.Method, request.Header)
		}
		handler.ServeHTTP(w, request)
	})
}

func TestTransparency(t *testing.T) {
	for _, sides := range []string{"stdio to stdio", "stdio to http", "http to stdio", "http to http"} {
		t.Run(sides, func(t *testing.T) {
			r := newRig(t, notesPolicy("enforce", "read, action"), "sdk")
			if strings.HasSuffix(sides, "http") {
				r.useRemote()
			}
			waiting, cancel := context.WithCancel(t.Context())
			defer cancel()
			changed := make(chan struct{}, 1)
			options := &mcp.ClientOptions{
				ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { cancel() },
				ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
				CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // Servers still sample.
					return &mcp.CreateMessageResult{Model: "sampled", Content: &mcp.TextContent{}}, nil //nolint:staticcheck // As above.
				},
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: "decline"}, nil
				},
			}
			var c client
			if strings.HasPrefix(sides, "http") {
				c = connect(t, &mcp.StreamableClientTransport{Endpoint: r.listen() + "?token=" + token}, options)
			} else {
				c = r.connect(options)
			}

			equal(t, c.tools(), "after_wait consult delete_note get_note grow wait explain")
			c.expect("consult", `{}`, "sampled decline")

			// The progress of one call cancels it, which lets another end.
			var calls sync.WaitGroup
			calls.Go(func() { c.expect("after_wait", `{}`, "cancelled") })
			for i := range 20 {
				calls.Go(func() { c.expect("get_note", fmt.Sprintf(`{"n":%d}`, i), fmt.Sprintf(`{"n":%d}`, i)) })
			}
			if _, err := c.CallTool(waiting, &mcp.CallToolParams{Name: "wait", Meta: mcp.Meta{"progressToken": "p"}}); err == nil {
				t.Error("a cancelled call was answered")
			}
			calls.Wait()

			c.expect("grow", `{}`, "")
			<-changed
			contains(t, c.tools(), "wait remit_explain")
			c.expect("explain", `{"own":1}`, `{"own":1}`)
		})
	}
}

func TestWhatIsJudgedIsForwarded(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read"), "mirror", "notes")
	w := r.wire()
	const params = `{"name":"get_note","arguments":{"n":12345678901234567890.10,"s":"<\u00e9>","deep":{"a":1,"A":2}},"future":[null]}`
	w.expect(`{"jsonrpc":"2.0","id":"x","method":"tools/call","params":`+params+`}`, `"id":"x","result":{"saw":`+params+`}`)

	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"get_note","name":"delete_note"},"id":7}`: `"id":7`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_note","n\u0061me":"x"}}`:      "is there twice",
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_note","Arguments":{}}}`:       "must be spelt",
		`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call"}`:                                   "is there twice",
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","paramſ":{}}`:                                       "must be spelt",
		callLine("get_note", `{"path":"a","PATH":"b"}`):                                                    "is there twice",
		callLine("get_note", `{"a":[{"b":1,"b":2}]}`):                                                      "is there twice",
		callLine("get_note", `[]`): "not an object",
		callLine("get_note", strings.Repeat("[", 600)+strings.Repeat("]", 600)): "nested more than",
		callLine("", `{}`):                                        "names no tool",
		"[" + callLine("get_note", `{}`) + "]":                    "batches",
		`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`:              "whole number",
		`{"jsonrpc":"2.0","id":null,"method":"ping"}`:             "whole number",
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}`: "whole number",
		`{"id":1,"method":"ping"}`:                                "no message of JSON-RPC",
		`{"jsonrpc":`:                                             "not valid JSON",
		`{"jsonrpc":"2.0","id":1,"method":"notes/erase"}`:         "requires action on endpoint:mcp:notes",
		`{"jsonrpc":"2.0","id":1,"method":"initialize"}`:          "once",
	} {
		w.expect(line, want)
	}
	// The server would report a call without an id before this notification.
	w.send(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"delete_note"}}`)
	w.expect(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, `"saw":"notifications/initialized"`)
}

func TestAnswersOutlastTheClientsInput(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "read"), "mirror", "notes")
	w := r.wire()
	w.send(callLine("get_note", `{}`))
	must(t, w.to.Close())
	contains(t, w.next(), "saw")
	must(t, r.ended())
}

func TestADeadServer(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "action"), "mirror", "notes")
	r.wire().expect(callLine("die", `{}`), "ended with exit status 3")
	contains(t, fmt.Sprint(r.ended()), "the MCP server is gone")

	r.gateway.Command = []string{"no-such-server"}
	r.stdio()
	contains(t, fmt.Sprint(r.ended()), `starting the MCP server: exec: "no-such-server"`)
}

func TestAServerThatCannotBeReached(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "action"))
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	r.gateway.URL = server.URL + "/private-key"
	from, to := r.stdio()
	_, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: from, Writer: to}, nil)
	contains(t, fmt.Sprint(err), "the MCP server at 127.0.0.1")
	equal(t, strings.Contains(fmt.Sprint(err), "private-key"), false)
}

// lock waits for the lock on a file.
func lock(name string) *os.File {
	file, err := os.Create(name)
	if err != nil || syscall.Flock(int(file.Fd()), syscall.LOCK_EX) != nil {
		panic(name)
	}
	return file
}

func TestAHungServerLeavesNothingBehind(t *testing.T) {
	r := newRig(t, notesPolicy("enforce", "action"), "mirror", "notes")
	r.gateway.Timeout = 2 * time.Second
	r.wire().expect(callLine("hang", `{}`), "has answered nothing for 2s")
	contains(t, fmt.Sprint(r.ended()), "--timeout")
	_, err := os.Stat(r.Path("alive"))
	must(t, err)
	start := time.Now()
	lock(r.Path("alive")).Close()
	if time.Since(start) > 30*time.Second {
		t.Error("the server's child outlived the gateway")
	}
}

func TestWhoMayConnect(t *testing.T) {
	url := newRig(t, notesPolicy("enforce", "read"), "mirror", "notes").listen()
	const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}`
	for _, c := range []struct {
		header, value, body string
		want                int
	}{
		{"Origin", "http://localhost:3000", initialize, http.StatusOK},
		{"Authorization", "", initialize, http.StatusUnauthorized},
		{"Authorization", "Bearer other", initialize, http.StatusUnauthorized},
		{"Origin", "https://localhost.example", initialize, http.StatusForbidden},
		{"Origin", "null", initialize, http.StatusForbidden},
		{"Host", "rebound.example", initialize, http.StatusForbidden},
		{sessionHeader, "unknown", initialize, http.StatusNotFound},
		{"X", "", callLine("get_note", `{}`), http.StatusBadRequest},
		{"X", "", "[" + initialize + "]", http.StatusBadRequest},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(c.body))
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set(c.header, c.value)
		request.Host = request.Header.Get("Host")
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("%s: %s, %s: status %d, want %d", c.header, c.value, c.body, response.StatusCode, c.want)
		}
	}
	_, err := Listen("0.0.0.0:0")
	contains(t, fmt.Sprint(err), "not a loopback address")
}
