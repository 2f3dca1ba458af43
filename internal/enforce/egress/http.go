package egress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
)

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
	defer closeWith(ctx, server)()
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
		request.Header.Set("User-Agent", "") // or Go would add its own
	}
	if request.Header.Get("Upgrade") == "" {
		request.Header.Set("Connection", "close")
	}
	switched := make(chan struct{}, 1)
	defer close(switched)
	go func() {
		defer closeWrite(server) //nolint:errcheck // Nothing more is sent.
		if request.Write(server) != nil {
			return
		}
		// This also notices a client that leaves while the response still streams.
		if _, err := c.reader.Peek(1); err != nil {
			return
		}
		if _, ok := <-switched; ok {
			_, _ = io.Copy(server, c)
		}
	}()
	responses := bufio.NewReader(server)
	for {
		response, err := http.ReadResponse(responses, request) //nolint:bodyclose // It ends with the connection.
		if err != nil {
			c.respond(http.StatusBadGateway, err)
			return
		}
		response.Close = response.StatusCode >= http.StatusOK
		if !request.ProtoAtLeast(1, 1) {
			response.TransferEncoding = nil
		}
		// Closing the body would read it to its end, which a stream never reaches. The caller closes the connection.
		response.Body = io.NopCloser(response.Body)
		if response.Write(c) != nil || response.Close {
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
