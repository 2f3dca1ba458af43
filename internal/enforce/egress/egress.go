// Package egress is a filtering proxy that speaks HTTP, CONNECT and SOCKS5 on
// one port. It decides nothing: its Dial function does.
package egress

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"strconv"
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
	c.limit.N = math.MaxInt64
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
