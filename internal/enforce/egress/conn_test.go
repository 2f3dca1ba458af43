package egress

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"
)

// link is one client of a proxy, and the server that the proxy connected it to.
type link struct {
	client, server net.Conn
	stopProxy      context.CancelFunc
	// released is closed when the proxy closes its connection to the server.
	released chan struct{}
}

type watchedConn struct {
	*net.TCPConn
	onClose func()
}

func (c watchedConn) Close() error {
	c.onClose()
	return c.TCPConn.Close()
}

func connect(t *testing.T, greeting string) link {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	l, front, back := link{stopProxy: cancel, released: make(chan struct{})}, listen(t), listen(t)
	proxy := &Proxy{Own: func(Target) (Dial, error) {
		return func(context.Context) (net.Conn, error) {
			conn, err := net.DialTCP("tcp", nil, back.Addr().(*net.TCPAddr))
			return watchedConn{conn, sync.OnceFunc(func() { close(l.released) })}, err
		}, nil
	}}
	proxy.Start(ctx)
	go proxy.Serve(front) //nolint:errcheck // It ends with the test.
	keep := func(conn net.Conn, err error) net.Conn {
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(patience))
		return conn
	}
	l.client = keep(net.Dial("tcp", front.Addr().String()))
	fmt.Fprint(l.client, greeting)
	l.server = keep(back.Accept())
	return l
}

const patience = 10 * time.Second

func (l link) awaitRequest() { _, _ = l.server.Read(make([]byte, 1)) }

func (l link) awaitRelease(t *testing.T) {
	t.Helper()
	select {
	case <-l.released:
	case <-time.After(patience):
		t.Error("the proxy still holds its connection to the server")
	}
}

const chunkedHeader = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

func TestAnEndlessResponseEndsWithItsClient(t *testing.T) {
	l := connect(t, "GET http://granted.test/ HTTP/1.1\r\nHost: granted.test\r\n\r\n")
	l.awaitRequest()
	l.client.Close()
	go func() {
		for _, err := fmt.Fprint(l.server, chunkedHeader); err == nil; time.Sleep(time.Millisecond) {
			_, err = fmt.Fprint(l.server, "4\r\ntick\r\n")
		}
	}()
	l.awaitRelease(t)
}

func TestTheServerHearsOfAnAbandonedUpload(t *testing.T) {
	l := connect(t, "POST http://granted.test/ HTTP/1.1\r\nHost: granted.test\r\nContent-Length: 100\r\n\r\npart")
	l.client.Close()
	if _, err := io.ReadAll(l.server); err != nil {
		t.Error(err)
	}
}

func TestStoppingClosesASilentServersConnection(t *testing.T) {
	for name, greeting := range map[string]string{
		"request": "GET http://granted.test/ HTTP/1.1\r\nHost: granted.test\r\n\r\n",
		"CONNECT": "CONNECT granted.test:443 HTTP/1.1\r\n\r\n",
		"SOCKS":   "\x05\x01\x00" + "\x05\x01\x00\x03\x0cgranted.test\x01\xbb",
	} {
		t.Run(name, func(t *testing.T) {
			l := connect(t, greeting)
			// Once the client has said all, the proxy waits on the server alone.
			_ = closeWrite(l.client)
			if _, err := io.ReadAll(l.server); err != nil {
				t.Fatal(err)
			}
			l.stopProxy()
			l.awaitRelease(t)
		})
	}
}

func TestAnOldClientGetsNoChunks(t *testing.T) {
	l := connect(t, "GET http://granted.test/ HTTP/1.0\r\n\r\n")
	l.awaitRequest()
	fmt.Fprint(l.server, chunkedHeader+"5\r\nhello\r\n0\r\n\r\n")
	if all, _ := io.ReadAll(l.client); !strings.HasSuffix(string(all), "\r\n\r\nhello") {
		t.Errorf("got %q", all)
	}
}
