package egress

import (
	"context"
	"crypto/tls"
	"net"
	"slices"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	// serverFirstDelay is how long a client may be silent before the server is given the first word, as in SMTP or MySQL.
	serverFirstDelay = 200 * time.Millisecond
	// refusalDelay is how long a client that has no right to such a tunnel is waited for.
	refusalDelay = 5 * time.Second
)

// serveTunnel answers a request for a tunnel by reply, and then carries it.
func (p *Proxy) serveTunnel(ctx context.Context, c *client, target Target, reply func(error)) {
	c.target = &target
	dial, err := p.own(target)
	if err == nil && dial == nil && p.isOpaque(c, target) {
		dial = func(ctx context.Context) (net.Conn, error) { return p.connect(ctx, c, target, rawx.All) }
	}
	if err == nil && dial == nil {
		err = p.admitHost(c, target)
	}
	var server net.Conn
	if err == nil && dial != nil {
		server, err = dial(ctx)
	}
	if reply(err); server != nil {
		defer closeWith(ctx, server)()
		Splice(c.stream, server)
	} else if err == nil {
		p.inspect(ctx, c, c.stream, func(ctx context.Context) (net.Conn, error) { return p.connect(ctx, c, target, rawx.Action) })
	}
}

func (p *Proxy) own(target Target) (Dial, error) {
	if p.Own == nil {
		return nil, nil
	}
	return p.Own(target)
}

// isOpaque reports whether nothing that passes could be refused or given a key, so that the client may have its own TLS.
func (p *Proxy) isOpaque(c *client, target Target) bool {
	return !p.IsBrowsers && p.permits(c, p.NeedOn(target, rawx.All)) && !p.hasKeysFor(target)
}

// inspect finds out what a tunnel carries. What is not HTTP goes to the server that dial reaches, if the policy lets it.
func (p *Proxy) inspect(ctx context.Context, c *client, from *stream, dial Dial) {
	sniffed := make(chan protocol, 1)
	go func() { sniffed <- from.sniff() }()
	var server *stream
	var spoke chan bool
	delay := refusalDelay
	if p.permits(c, p.NeedOn(*c.target, rawx.Action)) {
		if delay = serverFirstDelay; c.isDirect {
			delay /= 10
		}
	}
	found := silent
	patience := time.After(delay)
	if p.IsBrowsers {
		patience = nil
	}
	select {
	case found = <-sniffed:
	case <-patience:
		conn, err := dial(ctx)
		if err != nil {
			return
		}
		server, spoke = newStream(conn, c), make(chan bool, 1)
		defer closeWith(ctx, server)()
		go func() {
			_, err := server.reader.Peek(1)
			spoke <- err == nil
		}()
		select {
		case found = <-sniffed:
		case hasSpoken := <-spoke:
			if hasSpoken {
				Splice(&awaiting[protocol]{stream: from, peeked: sniffed}, server)
			}
			return
		}
	}
	if server != nil && found != speaksOther {
		server.Close()
	}
	switch {
	case found == speaksHTTP:
		p.serveHTTP(ctx, from, from)
	case found == speaksTLS && !c.isTLS:
		p.endTLS(ctx, c, dial)
	case found == speaksOther && server != nil:
		Splice(from, &awaiting[bool]{stream: server, peeked: spoke})
	case found != silent:
		if conn, err := dial(ctx); err == nil {
			defer closeWith(ctx, conn)()
			Splice(from, conn)
		}
	}
}

// awaiting is a stream at which another goroutine is still looking, until that sends what it saw.
type awaiting[T any] struct {
	*stream
	peeked <-chan T
}

func (a *awaiting[T]) Read(p []byte) (int, error) {
	if a.peeked != nil {
		<-a.peeked
		a.peeked = nil
	}
	return a.stream.Read(p)
}

// endTLS answers a client's handshake in the server's name.
func (p *Proxy) endTLS(ctx context.Context, c *client, dial Dial) {
	web := []string{"h2", "http/1.1"}
	conn := tls.Server(c.stream, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		config := &tls.Config{NextProtos: slices.Concat(web, hello.SupportedProtos), MinVersion: tls.VersionTLS12}
		certificate, err := p.Network.Authority.certify(c.target.Host)
		config.Certificates = []tls.Certificate{certificate}
		return config, err
	}})
	handshake, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	if err := conn.HandshakeContext(handshake); err != nil {
		p.tellOfDistrust(*c.target, err)
		return
	}
	c.isTLS = true
	agreed := conn.ConnectionState().NegotiatedProtocol
	if slices.Contains(web, agreed) {
		p.serveHTTP(ctx, conn, c.stream)
		return
	}
	p.inspect(ctx, c, newStream(conn, c), func(ctx context.Context) (net.Conn, error) {
		server, err := dial(ctx)
		if err != nil {
			return nil, err
		}
		return p.Network.secure(ctx, server, c.target.Host, agreed)
	})
}

// tellOfDistrust explains the failure of a program that has its own list of certificates.
func (p *Proxy) tellOfDistrust(target Target, err error) {
	if alert, isAlert := err.(*net.OpError); isAlert && alert.Op == "remote error" { //nolint:errorlint // TLS returns it as it is.
		p.Judge.Tell("a program did not trust the certificate with which Remit's proxy answers for " + target.Host.Name +
			". Have it trust the file that SSL_CERT_FILE names. If it cannot, a grant of all four capabilities on the host leaves its TLS alone")
	}
}

// connect decides and logs a connection whose content is not judged, and makes it if it is allowed.
func (p *Proxy) connect(ctx context.Context, c *client, target Target, capabilities rawx.Capabilities) (net.Conn, error) {
	need := p.NeedOn(target, capabilities)
	if capabilities == rawx.Action {
		need.Note = "what it sends is not HTTP"
	}
	// The name is judged before it is looked up, since a look-up is itself a message to the outside.
	question := Question{Tool: "connect", URL: "tcp://" + target.String(), Needs: []policy.Need{need}}
	way := route{target: target, parent: p.Network.parentFor("https", target)}
	if p.permits(c, need) {
		var err error
		if question.Needs, err = p.resolve(ctx, c, &way, need); err != nil {
			return nil, err
		}
	}
	if err := p.enforce(c, question); err != nil {
		return nil, err
	}
	if way.addresses == nil && way.parent == nil {
		// A one-time approval has let it through.
		if err := p.resolveOrRefuse(ctx, c, &way, need); err != nil {
			return nil, err
		}
	}
	conn, err := p.Network.tunnel(ctx, way)
	if err != nil {
		return nil, err
	}
	return &leasedConn{conn, p.lease(c, question.Needs, func() { conn.Close() })}, nil
}

type leasedConn struct {
	net.Conn
	release func()
}

func (c *leasedConn) CloseWrite() error { return closeWrite(c.Conn) }

func (c *leasedConn) Close() error {
	c.release()
	return c.Conn.Close()
}
