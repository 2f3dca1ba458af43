// Package egress is the proxy through which a sandbox or a browser reaches the network. It speaks HTTP, CONNECT
// and SOCKS5 on one port, ends TLS, puts each request to the policy, and adds the keys that the policy lends.
package egress

import (
	"bufio"
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/remit/rawx"
)

// Target is where a client wants to connect.
type Target struct {
	Host rawx.Resource
	Port uint16
}

func (t Target) String() string { return fmt.Sprint(t.Host.Name, ":", t.Port) }

// Refusal is the error for what the policy forbids. Its text is shown to the client.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Dial makes one connection.
type Dial func(context.Context) (net.Conn, error)

// Proxy serves clients that all have the same rights. Set its fields, of which only Judge and Network are required, and call Start.
type Proxy struct {
	Judge   Judge
	Network *Network
	// Keys holds the credentials that may be added to requests.
	Keys Keys
	// Loan, if set, names more requests that carry the person's login.
	Loan Loan
	// Token, if set, is the password that a client must give, so that a loan serves one program alone.
	Token string
	// Own returns the way to a server that is the client's own, which needs no grant, or nil.
	Own func(Target) (Dial, error)
	// Pushes works out what a git push needs. Without it each push counts as forced.
	Pushes PushReader
	// TrustsNames lets a granted name lead to a private address that no grant names.
	TrustsNames bool
	// IsBrowsers has every tunnel opened and read. A browser opens some that it never uses, and leaves the checking of certificates to the proxy.
	IsBrowsers bool

	ctx       context.Context
	transport func() *http.Transport
	// handed takes the connections that speak HTTP.
	handed chan net.Conn

	mutex sync.Mutex
	open  map[*lease]struct{}
}

const (
	greetingTimeout = 30 * time.Second
	maxHeaderSize   = 1 << 20
)

// Start makes the proxy ready to serve, until ctx ends. It then closes every connection.
func (p *Proxy) Start(ctx context.Context) {
	p.ctx, p.handed = ctx, make(chan net.Conn)
	p.transport = sync.OnceValue(func() *http.Transport {
		transport := p.Network.newTransport()
		context.AfterFunc(ctx, transport.CloseIdleConnections)
		return transport
	})
	server := &http.Server{
		Handler: http.HandlerFunc(p.serveRequest), ReadHeaderTimeout: greetingTimeout, MaxHeaderBytes: maxHeaderSize, DisableGeneralOptionsHandler: true,
		BaseContext: func(net.Listener) context.Context { return ctx }, ConnContext: withClient, ErrorLog: log.New(io.Discard, "", 0),
	}
	go server.Serve(handedListener{ctx, p.handed}) //nolint:errcheck // It ends with ctx.
}

// Serve answers the clients of a listener until the proxy ends or the listener fails, and then closes it.
func (p *Proxy) Serve(listener net.Listener) error { return Accept(p.ctx, listener, p.serveClient) }

// ServeDirect carries a connection that a client has made to what it takes for a server on its own machine.
func (p *Proxy) ServeDirect(ctx context.Context, conn net.Conn, target Target) {
	c := &client{isDirect: true}
	c.stream = newStream(conn, c)
	p.serveTunnel(ctx, c, target, func(error) {})
}

// ProxyURL returns what HTTPS_PROXY is to hold for a proxy at an address.
func (p *Proxy) ProxyURL(address string) string {
	proxy := url.URL{Scheme: "http", Host: address}
	if p.Token != "" {
		proxy.User = url.UserPassword("remit", p.Token)
	}
	return proxy.String()
}

func (p *Proxy) admits(request *http.Request) bool {
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte("remit:"+p.Token))
	return p.Token == "" || subtle.ConstantTimeCompare([]byte(request.Header.Get("Proxy-Authorization")), []byte(want)) == 1
}

func (p *Proxy) serveClient(ctx context.Context, conn net.Conn) {
	_ = conn.SetReadDeadline(time.Now().Add(greetingTimeout))
	limit := &io.LimitedReader{R: conn, N: maxHeaderSize}
	c := &client{stream: &stream{Conn: conn, reader: bufio.NewReader(limit), closed: make(chan struct{})}}
	c.stream.client = c
	greeted := func() {
		limit.N = math.MaxInt64
		_ = conn.SetReadDeadline(time.Time{})
	}
	first, err := c.stream.reader.Peek(1)
	switch {
	case err != nil:
	case first[0] == socksVersion:
		if target, reply, isGreeted := greetSOCKS(c.stream); isGreeted && p.Token == "" {
			greeted()
			p.serveTunnel(ctx, c, target, reply)
		}
	case c.stream.startsWith("CONNECT "):
		request, err := http.ReadRequest(c.stream.reader)
		var target Target
		if greeted(); err == nil {
			target, err = parseTarget(request.URL.Hostname(), request.URL.Port())
		}
		switch {
		case err != nil:
			answerConnect(c.stream, badRequest{err})
		case !p.admits(request):
			answerConnect(c.stream, errNoToken)
		default:
			p.serveTunnel(ctx, c, target, func(err error) { answerConnect(c.stream, err) })
		}
	default:
		greeted()
		p.serveHTTP(ctx, c.stream, c.stream)
	}
}

// serveHTTP has the HTTP server take a connection, which lies over a stream, until that is closed.
func (p *Proxy) serveHTTP(ctx context.Context, conn net.Conn, under *stream) {
	select {
	case p.handed <- conn:
		select {
		case <-under.closed:
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
}

// handedListener gives an HTTP server the connections that have been found to be for it.
type handedListener struct {
	ctx   context.Context
	conns <-chan net.Conn
}

func (l handedListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (handedListener) Close() error { return nil }

func (handedListener) Addr() net.Addr { return new(net.TCPAddr) }

type badRequest struct{ error }

var errNoToken = errors.New("this proxy serves one program, and takes its token")

// statusOf returns the status that tells a client of an error, and sets the headers that go with it.
func statusOf(err error, header http.Header) int {
	header.Set("Content-Type", "text/plain; charset=utf-8")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	_, isRefusal := errors.AsType[Refusal](err)
	_, isBad := errors.AsType[badRequest](err)
	switch {
	case isRefusal:
		return http.StatusForbidden
	case isBad:
		return http.StatusBadRequest
	case errors.Is(err, errNoToken):
		header.Set("Proxy-Authenticate", `Basic realm="remit"`)
		return http.StatusProxyAuthRequired
	default:
		return http.StatusBadGateway
	}
}

func answerConnect(to io.Writer, err error) {
	if err == nil {
		_, _ = io.WriteString(to, "HTTP/1.1 200 OK\r\n\r\n") // The next read finds a client that has left.
	} else if !isDown(err) {
		body := err.Error() + "\n"
		response := http.Response{ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{}, Close: true, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body))}
		response.StatusCode = statusOf(err, response.Header)
		_ = response.Write(to) // The connection ends anyway.
	}
}

func parseTarget(host, port string) (Target, error) {
	resource, err := rawx.ParseHost(host)
	if err != nil {
		return Target{}, err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return Target{}, fmt.Errorf("%q is not a port", port)
	}
	return Target{resource, uint16(number)}, nil
}
