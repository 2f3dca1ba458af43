package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/internal/enforce/egress"
)

// TokenVariable holds the token that HTTP clients must present, if it is not to be random.
const TokenVariable = "REMIT_MCP_TOKEN"

const (
	// Each session has a server of its own, and many clients leave without a word.
	maxSessions = 64
	sessionIdle = 30 * time.Minute
)

// Listen opens an address for [Gateway.ServeListener]. With no host it is 127.0.0.1.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not an address such as 127.0.0.1:8931", address)
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if !egress.IsLoopback(host) {
		return nil, fmt.Errorf("%s is not a loopback address: the gateway serves this machine only", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// ServeListener speaks streamable HTTP until ctx ends. When it returns, every session's server is gone.
func (g *Gateway) ServeListener(ctx context.Context, listener net.Listener, token string) error {
	ctx, cancel := context.WithCancel(ctx)
	f := &front{Gateway: g, ctx: ctx, token: token, sessions: map[string]*servedSession{}}
	server := &http.Server{Handler: f, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { server.Close() })
	err := server.Serve(listener)
	// Under the lock, so that no session starts after the waiting has.
	f.mutex.Lock()
	cancel()
	f.mutex.Unlock()
	f.running.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// front admits HTTP requests and hands each to its session.
type front struct {
	*Gateway
	ctx     context.Context
	token   string
	running sync.WaitGroup

	mutex    sync.Mutex
	sessions map[string]*servedSession
}

// servedSession is a session with a server of its own, which ends when no request has been open for a while.
type servedSession struct {
	serve func(http.ResponseWriter, *http.Request, *jsonrpc.Request)
	end   func()
	// open counts the requests, under the front's lock.
	open int
	idle *time.Timer
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !isLocalURL("http://"+r.Host) || r.Header.Get("Origin") != "" && !isLocalURL(r.Header.Get("Origin")):
		http.Error(w, "Remit answers only requests whose Host and Origin are on this machine", http.StatusForbidden)
		return
	case !f.hasToken(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the token that `remit mcp` printed, as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		return
	}
	var request *jsonrpc.Request
	if r.Method == http.MethodPost {
		var ok bool
		if request, ok = screenBody(w, r); !ok {
			return
		}
	}
	session, status, err := f.enter(r.Header.Get(sessionHeader), request)
	if err != nil {
		http.Error(w, err.Error(), status)
		return
	}
	defer f.leave(session)
	if r.Method == http.MethodDelete {
		session.end()
		w.WriteHeader(http.StatusNoContent)
		return
	}
	session.serve(w, r, request)
}

func isLocalURL(written string) bool {
	parsed, err := url.Parse(written)
	return err == nil && egress.IsLoopback(parsed.Hostname())
}

// hasToken also looks in the query, for clients that can be given nothing but a URL.
func (f *front) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = r.URL.Query().Get("token")
	}
	return token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(f.token)) == 1
}

// screenBody answers a bad message itself. It returns a sound one if it is a request, and leaves the body to be read again.
func screenBody(w http.ResponseWriter, r *http.Request) (request *jsonrpc.Request, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if err != nil {
		http.Error(w, fmt.Sprintf("the message is cut short, or over the limit of %d MiB", maxMessage>>20), http.StatusRequestEntityTooLarge)
		return nil, false
	}
	if rejection := screen(body); rejection != nil {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = w.Write(rejection)
		return nil, false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	message, _ := jsonrpc.DecodeMessage(body) // the transport reports what does not decode
	request, _ = message.(*jsonrpc.Request)
	return request, true
}

// enter returns the session that a request belongs to, and starts one if need be.
func (f *front) enter(id string, request *jsonrpc.Request) (session *servedSession, status int, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	isShared := request != nil && isStateless(request)
	if isShared {
		// Clients that are alike share a session. No header can hold this key.
		meta := parseObject(request.Params).object("_meta")
		id = fmt.Sprintf("\n%s%s", meta[mcp.MetaKeyProtocolVersion], meta[mcp.MetaKeyClientCapabilities])
	}
	switch session = f.sessions[id]; {
	case session != nil:
	case !isShared && id != "":
		return nil, http.StatusNotFound, errors.New("that session has ended: initialize a new one")
	case !isShared && (request == nil || request.Method != "initialize"):
		return nil, http.StatusBadRequest, errors.New("a session starts with initialize")
	case len(f.sessions) >= maxSessions || f.ctx.Err() != nil:
		return nil, http.StatusServiceUnavailable, fmt.Errorf("there are %d sessions already: end one", len(f.sessions))
	case isShared:
		// It outlasts the session, whose last act is to answer the open calls.
		ctx, gone := context.WithCancel(context.Background())
		client := &sharedClient{ctx: ctx, gone: gone, incoming: make(chan jsonrpc.Message)}
		session = f.start(id, client, client.serve)
		client.end = session.end
	default:
		transport := &mcp.StreamableServerTransport{SessionID: rand.Text()}
		connection, err := transport.Connect(f.ctx)
		if err != nil {
			return nil, http.StatusInternalServerError, err
		}
		client := &httpClient{Connection: connection, transport: transport}
		session = f.start(transport.SessionID, client, client.serve)
	}
	session.open++
	session.idle.Stop()
	return session, 0, nil
}

func (f *front) leave(session *servedSession) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if session.open--; session.open == 0 {
		session.idle.Reset(sessionIdle)
	}
}

func (f *front) start(id string, client mcp.Connection, serve func(http.ResponseWriter, *http.Request, *jsonrpc.Request)) *servedSession {
	ctx, cancel := context.WithCancel(f.ctx)
	session := &servedSession{serve: serve, idle: time.AfterFunc(sessionIdle, cancel)}
	session.end = sync.OnceFunc(func() {
		cancel()
		f.mutex.Lock()
		defer f.mutex.Unlock()
		delete(f.sessions, id)
	})
	f.sessions[id] = session
	f.running.Go(func() {
		defer session.end()
		if err := f.serve(ctx, client); err != nil {
			warn(f.Stderr, "%v", err)
		}
	})
	return session
}
