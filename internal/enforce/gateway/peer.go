package gateway

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	cancelled    = "notifications/cancelled"
	toolsChanged = "notifications/tools/list_changed"
)

// peer is the client or the server, with the requests that it has yet to answer.
// A relayed request keeps its id, so cancellation and progress need no translating.
type peer struct {
	mcp.Connection
	// ctx outlives the session, whose last act is to tell the client why it ended.
	ctx context.Context

	mutex    sync.Mutex
	awaiting map[jsonrpc.ID]func(*jsonrpc.Response)
}

func newPeer(ctx context.Context, connection mcp.Connection) *peer {
	return &peer{Connection: connection, ctx: context.WithoutCancel(ctx), awaiting: map[jsonrpc.ID]func(*jsonrpc.Response){}}
}

// send drops a message that cannot be written: the reader learns of a peer that is gone, and with a better reason.
func (p *peer) send(message jsonrpc.Message) { _ = p.Write(p.ctx, message) }

// relay sends a request, and has the reader call then with its response.
func (p *peer) relay(request *jsonrpc.Request, then func(*jsonrpc.Response)) {
	p.mutex.Lock()
	p.awaiting[request.ID] = then
	p.mutex.Unlock()
	p.send(request)
}

// deliver drops a response that nothing awaits, so none reaches the other side unchecked.
func (p *peer) deliver(response *jsonrpc.Response) {
	if then := p.forget(response.ID); then != nil {
		then(response)
	}
}

func (p *peer) forget(id jsonrpc.ID) func(*jsonrpc.Response) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	then := p.awaiting[id]
	delete(p.awaiting, id)
	return then
}

func (p *peer) owesAnAnswer() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.awaiting) > 0
}

// await is relay for a caller that can wait. If ctx ends first, the request is cancelled.
func (p *peer) await(ctx context.Context, request *jsonrpc.Request) (*jsonrpc.Response, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	answered := make(chan *jsonrpc.Response, 1)
	p.relay(request, func(response *jsonrpc.Response) { answered <- response })
	select {
	case response := <-answered:
		return response, nil
	case <-ctx.Done():
		if p.forget(request.ID) != nil {
			p.send(&jsonrpc.Request{Method: cancelled, Params: encode(object{"requestId": encode(request.ID.Raw())})})
		}
		return nil, context.Cause(ctx)
	}
}

// ask makes a request of the gateway's own, and returns its result.
func (p *peer) ask(ctx context.Context, method string, params object) (json.RawMessage, error) {
	response, err := p.await(ctx, ownRequest(method, params))
	if err != nil {
		return nil, err
	}
	return response.Result, response.Error
}

// ownRequest has an id that neither side can have chosen or guessed.
func ownRequest(method string, params object) *jsonrpc.Request {
	id, _ := jsonrpc.MakeID("remit-" + rand.Text()) // a string is always an id
	return &jsonrpc.Request{ID: id, Method: method, Params: encode(params)}
}
