package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// deliveryWait bounds the sending of a message that has no answer.
const deliveryWait = 2 * time.Minute

// remote is a server at a URL. The SDK's connection would end for good at one bad message, or when the
// server restarts. A client reconnects to a URL then, but not to a gateway, so this one goes on.
type remote struct {
	*Gateway
	ctx      context.Context
	stop     context.CancelFunc
	endpoint *url.URL
	incoming chan jsonrpc.Message
	// parse treats a bad message as it is treated on stdio.
	parse   func(data []byte) jsonrpc.Message
	schemas toolSchemas
	// calls holds, by id, what cancels each call that is under way.
	calls sync.Map

	session atomic.Pointer[httpSession]
	// opening is held while a session is opened with greeting, the client's own initialize.
	opening  sync.Mutex
	greeting *jsonrpc.Request
}

func (g *Gateway) dialRemote(ctx context.Context) (_ *remote, err error) {
	r := &remote{Gateway: g, incoming: make(chan jsonrpc.Message), parse: serverLines(nil, io.Discard, g.Stderr).parse}
	if r.endpoint, err = url.Parse(g.URL); err != nil {
		return nil, err
	}
	r.ctx, r.stop = context.WithCancel(ctx)
	r.session.Store(r.newSession())
	return r, nil
}

func (r *remote) receive(message jsonrpc.Message) {
	select {
	case r.incoming <- message:
	case <-r.ctx.Done():
	}
}

func (r *remote) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-r.incoming:
		return message, nil
	case <-r.ctx.Done():
		return nil, io.EOF
	}
}

// Write does not wait for a call's HTTP response, which may not start before the call ends.
func (r *remote) Write(_ context.Context, message jsonrpc.Message) error {
	request, isRequest := message.(*jsonrpc.Request)
	if isRequest && request.IsCall() {
		r.start(request)
		return nil
	}
	if isRequest && request.Method == cancelled {
		// With no session, closing a call's stream is what cancels it.
		if cancel, isOpen := r.calls.Load(parseObject(request.Params).id("requestId")); isOpen {
			defer cancel.(context.CancelFunc)()
		}
	}
	ctx, cancel := context.WithTimeout(r.ctx, cmp.Or(r.Timeout, deliveryWait))
	defer cancel()
	return r.session.Load().deliver(ctx, message)
}

func (r *remote) start(request *jsonrpc.Request) {
	ctx, cancel := context.WithCancel(r.ctx)
	r.calls.Store(request.ID, cancel)
	go func() {
		defer cancel()
		response, err := r.call(ctx, request)
		if r.calls.Delete(request.ID); ctx.Err() != nil {
			return
		}
		if err != nil {
			// The URL's path and query may hold a key, and the model will read this.
			if failed, hasURL := errors.AsType[*url.Error](err); hasURL {
				err = failed.Err
			}
			response = failure(request.ID, jsonrpc.CodeInternalError, "Remit: the MCP server at %s failed: %v", r.endpoint.Host, err)
		} else if request.Method == "tools/list" {
			r.schemas.note(parseObject(response.Result).list("tools"))
		}
		r.receive(response)
	}()
}

func (r *remote) call(ctx context.Context, request *jsonrpc.Request) (*jsonrpc.Response, error) {
	if request.Method == "initialize" {
		r.opening.Lock()
		defer r.opening.Unlock()
		r.greeting = request
		return r.open(ctx, request, nil)
	}
	session := r.session.Load()
	response, err := session.exchange(ctx, request)
	if !errors.Is(err, errSessionLost) {
		return response, err
	}
	if err := r.renew(ctx, session); err != nil {
		return nil, err
	}
	return r.session.Load().exchange(ctx, request)
}

// renew greets a server that has forgotten a session, unless another call just has.
func (r *remote) renew(ctx context.Context, lost *httpSession) error {
	r.opening.Lock()
	defer r.opening.Unlock()
	if r.session.Load() != lost || r.greeting == nil {
		return nil
	}
	response, err := r.open(ctx, ownRequest("initialize", parseObject(r.greeting.Params)), &jsonrpc.Request{Method: "notifications/initialized"})
	if err != nil || response.Error != nil {
		return cmp.Or(err, errSessionLost)
	}
	// It may have come back as another version.
	r.receive(&jsonrpc.Request{Method: toolsChanged})
	return nil
}

// open starts a session, and takes it into use once the server has had the greeting and what follows that, if anything.
func (r *remote) open(ctx context.Context, greeting, follower *jsonrpc.Request) (*jsonrpc.Response, error) {
	session := r.newSession()
	response, err := session.greet(ctx, greeting)
	if err == nil && response.Error == nil && follower != nil {
		err = session.deliver(ctx, follower)
	}
	if err == nil && response.Error == nil {
		session = r.session.Swap(session)
	}
	session.end()
	return response, err
}

func (r *remote) Close() error {
	r.stop()
	r.session.Load().leave()
	return nil
}

func (*remote) SessionID() string { return "" }
