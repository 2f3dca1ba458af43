package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"example.com/remit/rawx"
)

const dialTimeout = 10 * time.Second

// Network is what the proxies of one session share: the way out, whom to trust there, and what responses have told.
type Network struct {
	// Authority certifies the proxy to its clients.
	Authority *Authority
	// SkipsVerifying is set where the person has told the client to ignore the errors of certificates.
	SkipsVerifying bool

	parent func(*url.URL) (*url.URL, error)
	roots  func() *x509.CertPool
	links  links
	nodes  nodes
}

// NewNetwork returns the network of a person with some variables, who trusts the certificates that roots returns as PEM.
func NewNetwork(getenv func(name string) string, roots func() string) (*Network, error) {
	either := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToUpper(name))) }
	settings := httpproxy.Config{
		HTTPProxy: cmp.Or(either("http_proxy"), either("all_proxy")), HTTPSProxy: cmp.Or(either("https_proxy"), either("all_proxy")), NoProxy: either("no_proxy"),
	}
	authority, err := newAuthority()
	return &Network{Authority: authority, parent: settings.ProxyFunc(), roots: sync.OnceValue(func() *x509.CertPool {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		pool.AppendCertsFromPEM([]byte(roots()))
		return pool
	})}, err
}

// route is how a target is reached: through the person's own proxy, or at addresses that have been judged.
type route struct {
	target    Target
	parent    *url.URL
	addresses []netip.Addr
	// isVerified is set if the server must show a certificate for the target's name.
	isVerified bool
}

func (n *Network) parentFor(scheme string, target Target) *url.URL {
	parent, _ := n.parent(&url.URL{Scheme: scheme, Host: target.String()}) // It fails only in a CGI program.
	if IsLocalhost(target.Host) {
		return nil
	}
	return parent
}

// Resolve returns the addresses of a host. The name localhost, and those
// below it, are loopback without a look-up, as RFC 6761 has it.
func Resolve(ctx context.Context, host rawx.Resource) ([]netip.Addr, error) {
	if IsLocalhost(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", strings.Trim(host.Name, "[]"))
	for i, address := range addresses {
		addresses[i] = address.Unmap()
	}
	return addresses, err
}

// dial connects to the parent, or to the first address that answers. Those are the very ones that were judged, so a name cannot be rebound in between.
func (r route) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	if r.parent != nil {
		port := cmp.Or(r.parent.Port(), map[string]string{"http": "80", "https": "443"}[r.parent.Scheme], "1080")
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(r.parent.Hostname(), port))
		if err != nil {
			return nil, errors.New("your own proxy does not answer: " + err.Error())
		}
		return conn, nil
	}
	var firstErr error
	for _, address := range r.addresses {
		conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address, r.target.Port).String())
		if err == nil {
			return conn, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, cmp.Or[error](firstErr, Refusal("there is no address to connect to"))
}

// isDown reports whether nothing listens at a target. To a script that waits for a server to come up, any response would mean that it has.
func isDown(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

// tunnel returns a connection to the target itself.
func (n *Network) tunnel(ctx context.Context, way route) (net.Conn, error) {
	if way.parent != nil && strings.HasPrefix(way.parent.Scheme, "socks") {
		socks, err := proxy.FromURL(way.parent, &net.Dialer{Timeout: dialTimeout})
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", way.target.String())
	}
	conn, err := way.dial(ctx)
	if err == nil && way.parent != nil && way.parent.Scheme == "https" {
		conn, err = n.secure(ctx, conn, rawx.Resource{Name: way.parent.Hostname()}, "")
	}
	if err != nil || way.parent == nil {
		return conn, err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: way.target.String()}, Host: way.target.String(), Header: http.Header{}}
	if password, _ := way.parent.User.Password(); way.parent.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(way.parent.User.Username()+":"+password)))
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	through := &stream{Conn: conn, reader: bufio.NewReader(conn), closed: make(chan struct{})}
	_ = request.Write(conn)                                     // The read fails too.
	response, err := http.ReadResponse(through.reader, request) //nolint:bodyclose // Its body is the tunnel.
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("your own proxy gives no tunnel to %s: %w", way.target, err), conn.Close())
	}
	return through, nil
}

func (n *Network) tlsConfig() *tls.Config {
	return &tls.Config{RootCAs: n.roots(), InsecureSkipVerify: n.SkipsVerifying, MinVersion: tls.VersionTLS12} //nolint:gosec // Only at the person's word.
}

// secure starts TLS with a host, under the name of a protocol unless that is "".
func (n *Network) secure(ctx context.Context, conn net.Conn, host rawx.Resource, protocol string) (net.Conn, error) {
	config := n.tlsConfig()
	config.ServerName, config.NextProtos = strings.Trim(host.Name, "[]"), strings.Fields(protocol)
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return secured, nil
}

// way tells a transport how a request's server is reached.
type way struct {
	parent *url.URL
	dial   Dial
}

type wayKey struct{}

func wayOf(ctx context.Context) way { return ctx.Value(wayKey{}).(way) }

func dialByWay(ctx context.Context, _, _ string) (net.Conn, error) { return wayOf(ctx).dial(ctx) }

func (n *Network) newTransport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return wayOf(r.Context()).parent, nil }, DialContext: dialByWay,
		TLSClientConfig: n.tlsConfig(), TLSHandshakeTimeout: greetingTimeout, ForceAttemptHTTP2: true, DisableCompression: true,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: 30 * time.Second,
	}
}

// ownTransport keeps no connection, since a client's own servers come and go.
var ownTransport = &http.Transport{DialContext: dialByWay, DisableKeepAlives: true, DisableCompression: true}
