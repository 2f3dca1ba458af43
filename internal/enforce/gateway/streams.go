package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// httpClient is the connection to one HTTP client. Left to itself, the SDK would put
// progress, logs and the server's requests on the client's optional GET stream,
// where they are lost or overtaken by the result. They go on the stream of a call instead.
type httpClient struct {
	mcp.Connection
	transport *mcp.StreamableServerTransport

	// mutex is held for each write, so that a stream cannot end or be answered during one.
	mutex   sync.Mutex
	streams []*stream
}

// stream is the response to one call.
type stream struct {
	w        http.ResponseWriter
	id       jsonrpc.ID
	progress json.RawMessage
	// isOpen is set from when the transport has set the headers until the call is answered.
	isOpen bool
}

func (c *httpClient) serve(w http.ResponseWriter, r *http.Request, request *jsonrpc.Request) {
	own := &stream{w: w}
	c.mutex.Lock()
	if request != nil && request.IsCall() {
		own.id, own.progress = request.ID, parseObject(request.Params).object("_meta")["progressToken"]
		c.streams = append(c.streams, own)
	}
	c.mutex.Unlock()

	c.transport.ServeHTTP(w, r)

	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.streams = slices.DeleteFunc(c.streams, func(s *stream) bool { return s == own })
}

func (c *httpClient) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, isRequest := message.(*jsonrpc.Request); isRequest {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if request.Method == cancelled {
			// Only a response ends the call's stream.
			id := parseObject(request.Params).id("requestId")
			_ = c.respond(ctx, failure(id, jsonrpc.CodeInternalError, "cancelled"))
		} else if i := slices.IndexFunc(c.streams, func(s *stream) bool { return s.id == request.ID }); i >= 0 {
			c.streams[i].isOpen = true
		}
	}
	return message, err
}

func (c *httpClient) Write(ctx context.Context, message jsonrpc.Message) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	request, isRequest := message.(*jsonrpc.Request)
	if !isRequest {
		return c.respond(ctx, message.(*jsonrpc.Response))
	}
	carrier := c.carrierOf(request)
	if carrier == nil {
		return c.Connection.Write(ctx, message)
	}
	return carrier.send(message)
}

func (s *stream) send(message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(s.w, "event: message\ndata: %s\n\n", data); err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}

func (c *httpClient) respond(ctx context.Context, response *jsonrpc.Response) error {
	c.streams = slices.DeleteFunc(c.streams, func(s *stream) bool { return s.id == response.ID })
	return c.Connection.Write(ctx, response)
}

// carrierOf returns the stream of the call that a message reports progress on, else the newest that is open.
func (c *httpClient) carrierOf(request *jsonrpc.Request) (carrier *stream) {
	token := parseObject(request.Params)["progressToken"]
	for _, s := range c.streams {
		if s.isOpen {
			carrier = s
			if token != nil && bytes.Equal(token, s.progress) {
				break
			}
		}
	}
	return carrier
}
