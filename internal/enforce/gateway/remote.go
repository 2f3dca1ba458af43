package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	reconnectWait = time.Second
	// deliveryWait bounds the sending of a message that has no answer.
	deliveryWait = 2 * time.Minute
)

// remote is a server at a URL. The SDK's connection does two things only for the SDK's
// own client: it names the protocol version, and it listens for what the server says unasked.
type remote struct {
	mcp.Connection
	ctx      context.Context
	stop     context.CancelCauseFunc
	endpoint *url.URL
	header   http.Header
	timeout  time.Duration
	client   *http.Client
	version  atomic.Pointer[string]
	incoming chan jsonrpc.Message
}

func (g *Gateway) dialRemote(ctx context.Context) (_ mcp.Connection, err error) {
	r := &remote{header: g.Header, timeout: g.Timeout, incoming: make(chan jsonrpc.Message)}
	if r.endpoint, err = url.Parse(g.URL); err != nil {
		return nil, err
	}
	r.client = &http.Client{Transport: r}
	transport := &mcp.StreamableClientTransport{Endpoint: g.URL, HTTPClient: r.client, MaxEventSize: maxMessage}
	if r.Connection, err = transport.Connect(ctx); err != nil {
		return nil, err
	}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	go r.pump()
	return r, nil
}

// RoundTrip keeps the person's headers from a host that the server redirects to.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if request.URL.Scheme == r.endpoint.Scheme && request.URL.Host == r.endpoint.Host {
		maps.Copy(request.Header, r.header)
	}
	if version := r.version.Load(); version != nil {
		request.Header.Set(versionHeader, *version)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func (r *remote) pump() {
	for {
		message, err := r.Connection.Read(r.ctx)
		if err != nil {
			r.stop(r.discreet(err))
			return
		}
		if response, isResponse := message.(*jsonrpc.Response); isResponse && r.version.Load() == nil {
			if version := parseObject(response.Result).text("protocolVersion"); version != "" {
				r.version.Store(&version)
				r.startListening()
			}
		}
		r.receive(message)
	}
}

// discreet keeps the URL's path and query, which may hold a key, from an error that the model will read.
func (r *remote) discreet(err error) error {
	if failed, hasURL := errors.AsType[*url.Error](err); hasURL {
		err = failed.Err
	}
	return errors.New(r.endpoint.Host + ": " + strings.ReplaceAll(err.Error(), r.endpoint.String(), "…"))
}

func (r *remote) receive(message jsonrpc.Message) {
	// The SDK still reads a response after it has handed it over, and the gateway changes it.
	if response, isResponse := message.(*jsonrpc.Response); isResponse {
		message = new(*response)
	}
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
		return nil, context.Cause(r.ctx)
	}
}

// Write does not wait for a call's HTTP response, which may not start before the call ends.
func (r *remote) Write(_ context.Context, message jsonrpc.Message) error {
	request, isRequest := message.(*jsonrpc.Request)
	if !isRequest || !request.IsCall() {
		ctx, cancel := context.WithTimeout(r.ctx, cmp.Or(r.timeout, deliveryWait))
		defer cancel()
		return r.Connection.Write(ctx, message)
	}
	go func() {
		if err := r.Connection.Write(r.ctx, request); err != nil {
			r.receive(failure(request.ID, jsonrpc.CodeInternalError, "Remit: the MCP server did not take the request: %v", r.discreet(err)))
		}
	}()
	return nil
}

func (r *remote) Close() error {
	defer r.stop(io.EOF)
	return r.Connection.Close()
}

// startListening holds the handshake until the stream is open, but not long: some servers send no header before their first event.
func (r *remote) startListening() {
	opened := make(chan struct{}, 1)
	go func() {
		for r.listen(opened) {
			select {
			case <-time.After(reconnectWait):
			case <-r.ctx.Done():
				return
			}
		}
	}()
	select {
	case <-opened:
	case <-time.After(reconnectWait):
	}
}

// listen reads the server's own stream to its end, and reports whether to open another.
func (r *remote) listen(opened chan<- struct{}) (again bool) {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodGet, r.endpoint.String(), nil)
	if err != nil {
		return false
	}
	request.Header.Set("Accept", "text/event-stream")
	if id := r.SessionID(); id != "" {
		request.Header.Set(sessionHeader, id)
	}
	response, err := r.client.Do(request)
	select {
	case opened <- struct{}{}:
	default:
	}
	if err != nil {
		return !errors.Is(err, context.Canceled)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.StatusCode == http.StatusConflict || response.StatusCode >= http.StatusInternalServerError
	}
	readEvents(response.Body, func(data []byte) {
		if message, err := jsonrpc.DecodeMessage(data); err == nil {
			r.receive(message)
		}
	})
	return true
}

// readEvents passes on the data of each server-sent event.
func readEvents(stream io.Reader, handle func(data []byte)) {
	scanner := bufio.NewScanner(stream)
	scanner.Buffer(nil, maxMessage)
	var data []byte
	for scanner.Scan() && len(data) <= maxMessage {
		if more, isData := bytes.CutPrefix(scanner.Bytes(), []byte("data:")); isData {
			data = append(append(data, more...), '\n')
		} else if len(scanner.Bytes()) == 0 && data != nil {
			handle(data)
			data = nil
		}
	}
}
