package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"example.com/remit/internal/text"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	eventStream   = "text/event-stream"
	leavingWait   = 2 * time.Second
)

// errSessionLost means that the server did not act on a request, so it may be sent again.
var errSessionLost = errors.New("it has ended the session")

// httpSession is one session with a remote server. Before a handshake, and in a revision that has none, it has no id.
type httpSession struct {
	remote *remote
	ctx    context.Context
	end    context.CancelFunc
	// These are settled by the handshake. Only a server with the older transport, HTTP with SSE, has an inbox.
	id, version string
	inbox       *url.URL
	// awaiting holds, by id, what takes each call's response, which may come on any stream.
	awaiting sync.Map
	leaving  sync.Once
}

func (r *remote) newSession() *httpSession {
	s := &httpSession{remote: r}
	s.ctx, s.end = context.WithCancel(r.ctx)
	return s
}

// greet makes the handshake by streamable HTTP, or else by the older transport, as MCP advises.
func (s *httpSession) greet(ctx context.Context, greeting *jsonrpc.Request) (*jsonrpc.Response, error) {
	response, err := s.exchange(ctx, greeting)
	status, _ := errors.AsType[statusError](err)
	if slices.Contains([]statusError{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status) && s.findInbox(ctx) {
		return s.exchange(ctx, greeting)
	}
	if err == nil && response.Error == nil {
		s.version = parseObject(response.Result).text("protocolVersion")
		s.startListening()
	}
	return response, err
}

// exchange sends a call, and returns its response.
func (s *httpSession) exchange(ctx context.Context, request *jsonrpc.Request) (*jsonrpc.Response, error) {
	if s.ctx.Err() != nil {
		return nil, errSessionLost
	}
	ctx, answered := context.WithCancel(ctx)
	defer answered()
	responses := make(chan *jsonrpc.Response, 1)
	s.awaiting.Store(request.ID, func(response *jsonrpc.Response) {
		responses <- response
		answered()
	})
	defer s.awaiting.Delete(request.ID)

	reply, err := s.post(ctx, request)
	if err == nil {
		defer reply.Body.Close()
		err = s.readReply(ctx, request, reply)
	}
	select {
	case response := <-responses:
		return response, nil
	default:
		return nil, err
	}
}

// readReply returns when ctx ends or no response can come any more.
func (s *httpSession) readReply(ctx context.Context, request *jsonrpc.Request, reply *http.Response) error {
	isAccepted := reply.StatusCode < http.StatusMultipleChoices
	if request.Method == "initialize" && isAccepted && s.inbox == nil {
		s.id = reply.Header.Get(sessionHeader)
	}
	switch {
	case isAccepted && s.inbox != nil:
		select {
		case <-ctx.Done():
		case <-s.ctx.Done():
		}
		return errUnanswered
	case isAccepted && isEventStream(reply):
		return s.follow(ctx, reply.Body)
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxMessage+1))
	switch {
	case err != nil:
		return err
	case len(body) > maxMessage:
		return errTooLarge
	case isAccepted:
		s.take(body)
		return errors.New("its reply is no answer in JSON-RPC")
	case (s.id != "" || s.inbox != nil) && meansLostSession(reply.StatusCode, body):
		return errSessionLost
	}
	// The revisions with no handshake give errors a status, and a client chooses its revision by their codes.
	if refusal := parseObject(body); refusal["jsonrpc"] != nil && refusal["error"] != nil && reply.StatusCode != http.StatusUnauthorized {
		refusal["id"] = encode(request.ID.Raw())
		s.take(encode(refusal))
	}
	return statusError(reply.StatusCode)
}

var unknownSession = text.LazyRegexp(`(?i)session|not initialized`)

// meansLostSession allows for the many servers that answer 400 where MCP says 404.
func meansLostSession(status int, body []byte) bool {
	return status == http.StatusNotFound || status == http.StatusBadRequest && unknownSession().Match(body)
}

// take passes on one message of the server's.
func (s *httpSession) take(data []byte) {
	switch message := s.remote.parse(bytes.TrimSpace(data)).(type) {
	case *jsonrpc.Request:
		s.remote.receive(message)
	case *jsonrpc.Response:
		if respond, isAwaited := s.awaiting.LoadAndDelete(message.ID); isAwaited {
			respond.(func(*jsonrpc.Response))(message)
		}
	}
}

// deliver sends a message that has no answer.
func (s *httpSession) deliver(ctx context.Context, message jsonrpc.Message) error {
	reply, err := s.post(ctx, message)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

// leave tells the server that it may forget the session.
func (s *httpSession) leave() {
	s.leaving.Do(func() {
		if s.id == "" {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), leavingWait)
		defer cancel()
		if reply, err := s.send(ctx, http.MethodDelete, nil, http.Header{}); err == nil {
			reply.Body.Close()
		}
	})
}

func (s *httpSession) post(ctx context.Context, message jsonrpc.Message) (*http.Response, error) {
	body, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, " + eventStream}}
	if request, isRequest := message.(*jsonrpc.Request); isRequest && isStateless(request) {
		s.remote.schemas.mirror(request, header)
	}
	return s.send(ctx, http.MethodPost, body, header)
}

func (s *httpSession) send(ctx context.Context, method string, body []byte, header http.Header) (*http.Response, error) {
	target := s.remote.endpoint
	if s.inbox != nil {
		target = s.inbox
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	for name, value := range map[string]string{sessionHeader: s.id, versionHeader: s.version} {
		if value != "" {
			header.Set(name, value)
		}
	}
	return (&http.Client{Transport: s.remote}).Do(request)
}

// RoundTrip keeps the person's headers from a host that the server redirects to, and also the URL, which may hold a key.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if request.Header.Del("Referer"); r.isOwnOrigin(request.URL) {
		maps.Copy(request.Header, r.Header)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func (r *remote) isOwnOrigin(address *url.URL) bool {
	return address.Scheme == r.endpoint.Scheme && address.Host == r.endpoint.Host
}

func isEventStream(reply *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type")) // What is unsound is of no kind.
	return kind == eventStream
}

// statusError is the status of a reply that holds no message.
type statusError int

func (status statusError) Error() string {
	said := fmt.Sprintf("it answered %d %s", int(status), http.StatusText(int(status)))
	if status == http.StatusUnauthorized {
		return said + ". If it now uses OAuth, `remit install` hands it back to the client"
	}
	return said
}
