package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"slices"
	"sync"

	"example.com/remit/internal/policy"
)

// client is one connection to the proxy.
type client struct {
	stream *stream
	// target is where its tunnel leads, if it has asked for one.
	target *Target
	isTLS  bool
	// isDirect is set if it knows of no proxy, and so may call its target by any name.
	isDirect bool

	mutex sync.Mutex
	// approved is what one-time approvals have opened for it. One piece of work is often several requests.
	approved policy.Approval
	// reads are the hosts and repositories of which a read has been logged.
	reads []string
}

type clientKey struct{}

func withClient(ctx context.Context, conn net.Conn) context.Context {
	if secure, isTLS := conn.(*tls.Conn); isTLS {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, clientKey{}, conn.(*stream).client)
}

func (c *client) approvals() policy.Approval {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.approved)
}

func (c *client) approve(more policy.Approval) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.approved = append(c.approved, more...)
}

// isFirstRead notes a read, and reports whether it is the connection's first of that place.
func (c *client) isFirstRead(place string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	isFirst := !slices.Contains(c.reads, place)
	if isFirst {
		c.reads = append(c.reads, place)
	}
	return isFirst
}

// stream is a connection whose first bytes can be looked at before they are read.
type stream struct {
	net.Conn
	client *client
	reader *bufio.Reader
	// closed is closed with it.
	closed  chan struct{}
	closing sync.Once
}

func newStream(conn net.Conn, of *client) *stream {
	return &stream{Conn: conn, client: of, reader: bufio.NewReader(conn), closed: make(chan struct{})}
}

func (s *stream) Read(p []byte) (int, error) { return s.reader.Read(p) }

func (s *stream) CloseWrite() error { return closeWrite(s.Conn) }

func (s *stream) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return s.Conn.Close()
}

// startsWith waits for no more bytes than it takes to tell.
func (s *stream) startsWith(prefix string) bool {
	for i := range len(prefix) {
		if start, err := s.reader.Peek(i + 1); err != nil || start[i] != prefix[i] {
			return false
		}
	}
	return true
}

// protocol is what a stream's first bytes show it to speak.
type protocol uint8

const (
	silent protocol = iota
	speaksTLS
	speaksHTTP
	speaksOther
)

// sniff waits for a stream's first bytes. A request line is a method in capitals, a space and a path or URL.
func (s *stream) sniff() protocol {
	const tlsHandshake, longestMethod = 0x16, 32
	letters := 0
	for i := 0; ; i++ {
		start, err := s.reader.Peek(i + 1)
		switch {
		case err != nil && i == 0:
			return silent
		case err != nil || letters > longestMethod:
			return speaksOther
		case start[0] == tlsHandshake:
			return speaksTLS
		case letters > 0 && start[i-1] == ' ':
			if start[i] == '/' || s.startsWith(string(start[:i])+"http") {
				return speaksHTTP
			}
			return speaksOther
		case start[i] >= 'A' && start[i] <= 'Z':
			letters++
		case letters > 0 && start[i] == ' ', letters == 0 && (start[i] == '\r' || start[i] == '\n'):
		default:
			return speaksOther
		}
	}
}
