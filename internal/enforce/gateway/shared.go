package gateway

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// sharedClient is the connection to HTTP clients that have no session, and so cannot be told
// apart. Their ids and progress tokens may collide, so each call goes on under one of the gateway's.
type sharedClient struct {
	// ctx ends, by gone, after the session has. end asks the session to.
	ctx       context.Context
	gone, end func()
	incoming  chan jsonrpc.Message

	// mutex is held for each write, so that a stream cannot end during one.
	mutex sync.Mutex
	calls []*sharedCall
}

type sharedCall struct {
	stream
	own      jsonrpc.ID
	answered chan *jsonrpc.Response
}

func (c *sharedClient) serve(w http.ResponseWriter, r *http.Request, request *jsonrpc.Request) {
	if !request.IsCall() {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	params := parseObject(request.Params)
	meta := params.object("_meta")
	relayed := ownRequest(request.Method, params)
	call := &sharedCall{stream{w: w, id: request.ID, progress: meta["progressToken"]}, relayed.ID, make(chan *jsonrpc.Response, 1)}
	if call.progress != nil {
		meta["progressToken"] = encode(call.own.Raw())
		params["_meta"] = encode(meta)
		relayed.Params = encode(params)
	}
	w.Header().Set("Content-Type", eventStream)
	c.mutex.Lock()
	c.calls = append(c.calls, call)
	c.mutex.Unlock()
	c.pass(relayed)

	var response *jsonrpc.Response
	select {
	case response = <-call.answered:
	case <-c.ctx.Done():
	case <-r.Context().Done():
		c.pass(&jsonrpc.Request{Method: cancelled, Params: encode(object{"requestId": encode(call.own.Raw())})})
	}
	c.mutex.Lock()
	c.calls = slices.DeleteFunc(c.calls, func(other *sharedCall) bool { return other == call })
	isAlone := len(c.calls) == 0
	c.mutex.Unlock()
	// The server is an older one, and the client will start a session of its own.
	if request.Method == discover && response != nil && response.Error != nil && isAlone {
		c.end()
	}
}

func (c *sharedClient) pass(message jsonrpc.Message) {
	select {
	case c.incoming <- message:
	case <-c.ctx.Done():
	}
}

func (c *sharedClient) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.incoming:
		return message, nil
	case <-ctx.Done():
		return nil, io.EOF
	}
}

func (c *sharedClient) Write(_ context.Context, message jsonrpc.Message) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if response, isResponse := message.(*jsonrpc.Response); isResponse {
		call := c.find(response.ID)
		if call == nil {
			return nil
		}
		c.calls = slices.DeleteFunc(c.calls, func(other *sharedCall) bool { return other == call })
		defer func() { call.answered <- response }()
		return call.send(&jsonrpc.Response{ID: call.id, Result: call.restore(response.Result), Error: response.Error})
	}
	news := message.(*jsonrpc.Request)
	params := parseObject(news.Params)
	call := c.find(params.object("_meta").id(mcp.MetaKeySubscriptionID))
	if params["progressToken"] != nil {
		call = c.find(params.id("progressToken"))
	} else if call == nil && len(c.calls) > 0 {
		call = c.calls[len(c.calls)-1] // A line of the server's log names no call.
	}
	if call == nil {
		return nil
	}
	return call.send(&jsonrpc.Request{Method: news.Method, Params: call.restore(news.Params)})
}

func (c *sharedClient) find(own jsonrpc.ID) *sharedCall {
	if i := slices.IndexFunc(c.calls, func(call *sharedCall) bool { return call.own == own }); i >= 0 {
		return c.calls[i]
	}
	return nil
}

// restore puts the client's own names for the call in the params of a notification, or in a result.
func (call *sharedCall) restore(content json.RawMessage) json.RawMessage {
	members := parseObject(content)
	switch meta := members.object("_meta"); {
	case members.id("progressToken") == call.own:
		members["progressToken"] = call.progress
	case meta.id(mcp.MetaKeySubscriptionID) == call.own:
		meta[mcp.MetaKeySubscriptionID] = encode(call.id.Raw())
		members["_meta"] = encode(meta)
	default:
		return content
	}
	return encode(members)
}

func (c *sharedClient) Close() error {
	c.gone()
	return nil
}

func (*sharedClient) SessionID() string { return "" }
