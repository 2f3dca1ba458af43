package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/text"
)

const (
	// lastAnswers is how long a client that has closed its input is still sent the answers that it is owed.
	lastAnswers = 3 * time.Second
	// backlog is how many messages may wait their turn before the client is made to.
	backlog = 256
)

var errClientLeft = errors.New("the client has left")

// session is one client's conversation with one server.
type session struct {
	*Gateway
	ctx  context.Context
	stop context.CancelCauseFunc
	// id names the session in the log.
	id     string
	client *peer
	// server is replaced if a server turns out to be a browser, and must start again behind the proxy.
	server atomic.Pointer[peer]
	// heard is set by every message from the server.
	heard atomic.Bool
	// queued counts the client's messages that dispatch has yet to finish with.
	queued atomic.Int32

	// untilHandshake ends, by startHandshake, when the client sends initialize.
	untilHandshake context.Context
	startHandshake context.CancelFunc
	// stateless is nil in the revisions that have a handshake.
	stateless atomic.Pointer[stateless]

	// These are settled by the handshake, before any call is judged.
	name                     string
	greeted, canAsk, noTools bool
	browser                  *browser

	mutex sync.Mutex
	// owed holds the client's unanswered requests, each with what cancels the work on it.
	owed       map[jsonrpc.ID]context.CancelFunc
	inputEnded bool
	// listed says, of each tool that the client has asked about, whether it was shown.
	listed map[string]bool
	// held has the new definition of each tool that has changed since it was pinned.
	held map[string]string
	// root is the first of the client's roots that the server was given.
	root string
	// startFolders are those that the filesystem server had before any roots.
	startFolders func() ([]string, error)
}

func (g *Gateway) serve(parent context.Context, client mcp.Connection) error {
	s := &session{
		Gateway: g, id: "mcp-" + strings.ToLower(rand.Text()[:10]), name: g.Server,
		owed: map[jsonrpc.ID]context.CancelFunc{}, listed: map[string]bool{}, held: map[string]string{},
	}
	s.ctx, s.stop = context.WithCancelCause(parent)
	defer s.stop(nil)
	s.untilHandshake, s.startHandshake = context.WithCancel(s.ctx)
	defer s.startHandshake()
	s.client = newPeer(s.ctx, client)
	defer client.Close()
	s.startFolders = sync.OnceValues(func() ([]string, error) { return s.allowedFolders(s.ctx) })
	if err := s.connect(); err != nil {
		return err
	}
	requests := make(chan *jsonrpc.Request, backlog)
	go s.readClient(requests)
	go s.watch()
	dispatched := make(chan struct{})
	go func() {
		defer close(dispatched)
		s.dispatch(requests)
	}()

	<-s.ctx.Done()
	// The first closing frees a dispatcher that is stuck on the server; the second ends a server that it had just started.
	s.server.Load().Close()
	<-dispatched
	s.server.Load().Close()
	cause := context.Cause(s.ctx)
	s.failOwed(cause)
	if errors.Is(cause, errClientLeft) || parent.Err() != nil {
		return nil
	}
	return cause
}

// connect starts or dials the server, a browser behind the proxy.
func (s *session) connect() (err error) {
	command, variables := s.Command, []string(nil)
	s.browser = newBrowser(s)
	if s.browser != nil {
		if command, variables, err = s.browser.prepare(command); err != nil {
			return err
		}
	}
	var connection mcp.Connection
	if s.URL != "" {
		connection, err = s.dialRemote(s.ctx)
	} else {
		connection, err = s.startProcess(command, variables)
	}
	if err != nil {
		return err
	}
	server := newPeer(s.ctx, connection)
	if replaced := s.server.Swap(server); replaced != nil {
		replaced.Close()
	}
	go s.readServer(server)
	return nil
}

func (s *session) readClient(requests chan<- *jsonrpc.Request) {
	for {
		message, err := s.client.Read(s.ctx)
		if s.ctx.Err() != nil {
			return
		}
		switch message := message.(type) {
		case *jsonrpc.Response:
			s.client.deliver(message)
		case *jsonrpc.Request:
			if message.IsCall() && !s.owe(message.ID) {
				s.client.send(failure(message.ID, jsonrpc.CodeInvalidRequest, "Remit: a request with this id is still unanswered"))
				continue
			}
			if message.Method == "initialize" {
				s.startHandshake()
			}
			// Waking another thread costs as much as the decision. Only the handshake and
			// the filesystem server's calls wait for the server, which must not stop this loop.
			if s.queued.Load() == 0 && s.greeted && s.name != mcptools.Filesystem {
				s.route(message)
				continue
			}
			s.queued.Add(1)
			select {
			case requests <- message:
			case <-s.ctx.Done():
			}
		}
		if errors.Is(err, io.EOF) {
			close(requests)
			time.AfterFunc(lastAnswers, func() { s.stop(errClientLeft) })
			return
		} else if err != nil {
			s.stop(fmt.Errorf("the client: %w", err))
			return
		}
	}
}

// dispatch routes the queued messages in order. Whatever may wait on a person or a page goes on in a goroutine.
func (s *session) dispatch(requests <-chan *jsonrpc.Request) {
	for {
		select {
		case <-s.ctx.Done():
			return
		case request, more := <-requests:
			if !more {
				s.mutex.Lock()
				s.inputEnded = true
				s.mutex.Unlock()
				s.stopIfDone()
				return
			}
			s.route(request)
			s.queued.Add(-1)
		}
	}
}

func (s *session) readServer(server *peer) {
	for {
		message, err := server.Read(s.ctx)
		if err != nil {
			if server == s.server.Load() {
				s.stop(fmt.Errorf("the MCP server is gone: %w", err))
			}
			return
		}
		s.heard.Store(true)
		switch message := message.(type) {
		case *jsonrpc.Response:
			server.deliver(message)
		case *jsonrpc.Request:
			s.fromServer(server, message)
		}
	}
}

func (s *session) fromServer(server *peer, request *jsonrpc.Request) {
	switch {
	case request.Method == "roots/list":
		s.client.relay(request, func(response *jsonrpc.Response) { go func() { server.send(s.narrowRoots(response)) }() })
	case request.IsCall():
		s.client.relay(request, func(response *jsonrpc.Response) { server.send(response) })
	default:
		if request.Method == cancelled {
			s.client.forget(parseObject(request.Params).id("requestId"))
		}
		s.client.send(request)
	}
}

func warn(stderr io.Writer, format string, args ...any) {
	fmt.Fprintln(stderr, "remit: "+text.Printable(fmt.Sprintf(format, args...)))
}
