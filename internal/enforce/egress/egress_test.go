package egress

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// start returns a proxy that sends granted.test to server, and refuses the rest.
func start(t *testing.T, server *httptest.Server) string {
	t.Helper()
	t.Cleanup(server.Close)
	listener := listen(t)
	go Serve(t.Context(), listener, func(_ context.Context, target Target) (net.Conn, error) { //nolint:errcheck // It ends with the test.
		if target.Host.Name != "granted.test" {
			return nil, Refusal("no grant covers " + target.Host.Name)
		}
		return net.Dial("tcp", server.Listener.Addr().String())
	})
	return listener.Addr().String()
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s %s%s", r.Method, r.Host, body, r.Header.Get("Proxy-Authorization"))
}

func TestEachProtocolReachesOnlyWhatIsGranted(t *testing.T) {
	for _, c := range []struct{ proxyScheme, scheme, refusal string }{
		{"http", "http", "no grant covers other.test"},
		{"http", "https", "Forbidden"},
		{"socks5", "http", "not allowed"},
	} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(echo))
		if c.scheme == "https" {
			server.StartTLS()
		} else {
			server.Start()
		}
		transport := server.Client().Transport.(*http.Transport).Clone()
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: c.proxyScheme, Host: start(t, server), User: url.User("private")})
		if c.scheme == "https" {
			transport.TLSClientConfig.ServerName = "example.com"
		}
		post := func(host string) string {
			response, err := (&http.Client{Transport: transport}).Post(c.scheme+"://"+host+"/", "", strings.NewReader("hello"))
			if err != nil {
				return err.Error()
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			return string(body)
		}
		if got := post("GRANTED.test.:81"); got != "POST GRANTED.test.:81 hello" {
			t.Errorf("%v: granted host: %s", c, got)
		}
		// The client would gladly reuse its connection for this one.
		if got := post("other.test"); !strings.Contains(got, c.refusal) {
			t.Errorf("%v: other host: %s", c, got)
		}
	}
}

func TestUpgradeBecomesATunnel(t *testing.T) {
	address := start(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: echo\r\nConnection: Upgrade\r\n\r\n")
		line, _ := buffered.ReadString('\n')
		fmt.Fprint(conn, "heard "+line)
	})))
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, "GET http://granted.test/ HTTP/1.1\r\nHost: granted.test\r\nUpgrade: echo\r\nConnection: Upgrade\r\n\r\nping\n")
	if all, _ := io.ReadAll(conn); !bytes.HasPrefix(all, []byte("HTTP/1.1 101")) || !bytes.HasSuffix(all, []byte("heard ping\n")) {
		t.Errorf("got %q", all)
	}
}

func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "93.184.216.34 2606:4700::1 64:ff9b::5db8:d822",
		false: "127.0.0.1 127.9.9.9 ::1 0.0.0.0 :: 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 " +
			"fe80::1%eth0 fd00:ec2::254 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 224.0.0.1 255.255.255.255",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("IsPublic(%s) is not %v", address, want)
			}
		}
	}
}

func FuzzSOCKSTarget(f *testing.F) {
	f.Add(byte(addressName), []byte("\x09a.example\x00\x50"))
	f.Add(byte(addressIPv4), []byte{192, 0, 2, 1, 0, 80})
	f.Fuzz(func(t *testing.T, addressType byte, data []byte) {
		in := socksReader{from: bytes.NewReader(data)}
		target, err := in.target(addressType)
		if err == nil && (target.Host.Name == "" || strings.ContainsAny(target.Host.Name, "/@ \x00\r\n")) {
			t.Errorf("%q became %+v", data, target)
		}
	})
}
