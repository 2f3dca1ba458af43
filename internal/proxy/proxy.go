// Package proxy is a filtering proxy that speaks HTTP, CONNECT and SOCKS5 on
// one port. It decides nothing: its Dial function does.
package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"example.com/remit/rawx"
)

// Target is where a client wants to connect.
type Target struct {
	Host rawx.Resource
	Port uint16
}

// Dial connects to a target. It returns a [Refusal] for one that the policy forbids.
type Dial func(ctx context.Context, target Target) (net.Conn, error)

// Refusal is the error for a forbidden target. Its text is shown to the client.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const (
	greetingTimeout = 30 * time.Second
	maxHeaderSize   = 1 << 20
)

// Serve answers clients until ctx ends or the listener fails, and then closes it and every connection.
func Serve(ctx context.Context, listener net.Listener, dial Dial) error {
	return Accept(ctx, listener, func(ctx context.Context, conn net.Conn) {
		_ = conn.SetReadDeadline(time.Now().Add(greetingTimeout))
		limit := &io.LimitedReader{R: conn, N: maxHeaderSize}
		c := &client{Conn: conn, limit: limit, reader: bufio.NewReader(limit)}
		switch first, err := c.reader.Peek(1); {
		case err != nil:
		case first[0] == socksVersion:
			c.serveSOCKS(ctx, dial)
		default:
			c.serveHTTP(ctx, dial)
		}
	})
}

// Accept handles each connection on a goroutine of its own, with the lifetime that Serve describes.
func Accept(ctx context.Context, listener net.Listener, handle func(context.Context, net.Conn)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return fmt.Errorf("accepting a connection: %w", err)
		}
		go func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			handle(ctx, conn)
		}()
	}
}

// client is a connection to the proxy. Reads go through the buffer that its greeting was parsed from.
type client struct {
	net.Conn
	limit  *io.LimitedReader
	reader *bufio.Reader
}

func (c *client) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c *client) CloseWrite() error { return closeWrite(c.Conn) }

// greeted lifts the limits that hold until a client has said what it wants.
func (c *client) greeted() {
	c.limit.N = 1<<63 - 1
	_ = c.SetReadDeadline(time.Time{})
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

func (c *client) serveHTTP(ctx context.Context, dial Dial) {
	request, err := http.ReadRequest(c.reader)
	if err != nil {
		c.respond(http.StatusBadRequest, err)
		return
	}
	c.greeted()
	isTunnel, port := request.Method == http.MethodConnect, request.URL.Port()
	if !isTunnel && request.URL.Scheme != "http" {
		c.respond(http.StatusBadRequest, errors.New("this is a proxy: ask for an http:// URL, or use CONNECT"))
		return
	}
	if port == "" && !isTunnel {
		port = "80"
	}
	target, err := parseTarget(request.URL.Hostname(), port)
	if err != nil {
		c.respond(http.StatusBadRequest, err)
		return
	}
	server, err := dial(ctx, target)
	if _, refused := errors.AsType[Refusal](err); refused {
		c.respond(http.StatusForbidden, err)
		return
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		// To a script that waits for a server to come up, any response would mean that it has.
		return
	} else if err != nil {
		c.respond(http.StatusBadGateway, err)
		return
	}
	defer server.Close()
	if !isTunnel {
		c.forward(request, server)
	} else if _, err := io.WriteString(c, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		Splice(c, server)
	}
}

// forward relays one request and its response. The connection ends with them,
// so that a later request for another host can never reach this server.
func (c *client) forward(request *http.Request, server net.Conn) {
	request.Header.Del("Proxy-Authorization")
	request.Header.Del("Proxy-Connection")
	if _, present := request.Header["User-Agent"]; !present {
		request.Header.Set("User-Agent", "")
	}
	if request.Header.Get("Upgrade") == "" {
		request.Header.Set("Connection", "close")
	}
	switched := make(chan struct{}, 1)
	defer close(switched)
	go func() {
		if request.Write(server) != nil {
			return
		}
		// This also notices a client that leaves while the response still streams.
		if _, err := c.reader.Peek(1); err != nil {
			_ = closeWrite(server)
		} else if _, ok := <-switched; ok {
			_, _ = io.Copy(server, c)
			_ = closeWrite(server)
		}
	}()
	responses := bufio.NewReader(server)
	for {
		response, err := http.ReadResponse(responses, request)
		if err != nil {
			c.respond(http.StatusBadGateway, err)
			return
		}
		response.Close = response.StatusCode >= http.StatusOK
		if err := errors.Join(response.Write(c), response.Body.Close()); err != nil || response.Close {
			return
		}
		if response.StatusCode == http.StatusSwitchingProtocols {
			switched <- struct{}{}
			_, _ = io.Copy(c, responses)
			return
		}
	}
}

func (c *client) respond(status int, cause error) {
	body := cause.Error() + "\n"
	fmt.Fprintf(c, "HTTP/1.1 %d %s\r\nContent-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n"+
		"Content-Length: %d\r\nConnection: close\r\n\r\n%s", status, http.StatusText(status), len(body), body)
}

// Splice copies between two connections until both directions have ended, or either fails.
func Splice(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
			to.Close()
			from.Close()
		}
	}
	done := make(chan struct{})
	go func() {
		pour(a, b)
		close(done)
	}()
	pour(b, a)
	<-done
}

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
