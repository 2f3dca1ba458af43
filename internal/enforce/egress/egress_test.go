package egress

import (
	"bufio"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

const (
	grants = `
agents:
  dev:
    templates: [full-access]
    grants:
      - {id: project, paths: {allow: [./**]}, allowed: [read, write, action]}
      - {id: read, hosts: {allow: [read.localhost]}, allowed: [read]}
      - {id: act, hosts: {allow: [act.localhost, keyed.localhost]}, allowed: [read, action]}
      - {id: all, hosts: {allow: [all.localhost]}, allowed: [read, write, action, execute]}
      - {id: search, hosts: {allow: [api.localhost]}, routes: [/v1/search/**], allowed: [read, action]}
      - {id: forge, hosts: {allow: [forge.localhost]}, allowed: [read]}
      - {id: own, hosts: {allow: [forge.localhost]}, repos: [acme/app], branches: [agent/*], login: true, allowed: [read, write, action]}
`
	apiKey, standIn, password = "sk-Zq83LmX0vB7nR2tY5wKd", "sk-remit-stand-in-00000", "pW4nT8xQ1zL6vC3m"
)

// rig is a proxy under a real policy, with a server for each name below localhost.
type rig struct {
	*governortest.World
	t       *testing.T
	proxy   *Proxy
	address string
	// far certifies the servers.
	far *Authority
}

func newRig(t *testing.T) *rig {
	t.Helper()
	far, err := newAuthority()
	must(t, err)
	network, err := NewNetwork(func(string) string { return "" }, far.PEM)
	must(t, err)
	listener := listen(t)
	r := &rig{World: governortest.New(t, grants), t: t, address: listener.Addr().String(), far: far}
	r.proxy = &Proxy{Judge: r, Keys: r, Network: network, TrustsNames: true}
	r.proxy.Start(t.Context())
	go r.proxy.Serve(listener) //nolint:errcheck // It ends with the test.
	return r
}

func (r *rig) rule(q Question) governor.Ruling {
	ruling, _ := r.Check(governor.Request{Agent: "dev", Needs: q.Needs, Confined: true}) // The zero ruling passes nothing.
	return ruling
}

func (r *rig) Decide(q Question) policy.Decision { return r.rule(q).Decision }

func (r *rig) Enforce(q Question) (policy.Approval, error) {
	if ruling := r.rule(q); ruling.Verdict != policy.Allow {
		return nil, Refusal(ruling.Explain())
	}
	return nil, nil
}

func (*rig) Tell(string) {}

func (*rig) Sent(host rawx.Resource) map[string]Key {
	return map[string]map[string]Key{"keyed.localhost": {standIn: {Value: apiKey}}}[host.Name]
}

func (*rig) Login(context.Context, *url.URL, bool) Login { return "token " + password }

func (*rig) Reject(Login) {}

func (*rig) Lent(host rawx.Resource) []string {
	return map[string][]string{"forge.localhost": {password}}[host.Name]
}

// serve returns the port of a server that speaks HTTP/2 with a certificate from an authority, or with none plain HTTP.
func (r *rig) serve(authority *Authority, handle http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handle)
	r.t.Cleanup(server.Close)
	if authority == nil {
		server.Start()
	} else {
		server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			certificate, err := authority.certify(rawx.Resource{Name: hello.ServerName})
			return &certificate, err
		}}
		server.StartTLS()
	}
	return strings.TrimPrefix(server.Listener.Addr().String(), "127.0.0.1")
}

func (r *rig) trust() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(r.proxy.Network.Authority.Certificate)
	roots.AddCert(r.far.Certificate)
	return &tls.Config{RootCAs: roots}
}

func (r *rig) client(scheme string) *http.Client {
	transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: scheme, Host: r.address}), TLSClientConfig: r.trust(), ForceAttemptHTTP2: true}
	r.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

// send returns the whole response, or the error. Headers are "Name: value".
func (r *rig) send(client *http.Client, method, address, body string, headers ...string) string {
	request, err := http.NewRequestWithContext(r.t.Context(), method, address, strings.NewReader(body))
	must(r.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(r.t, err)
	issuer := ""
	if response.TLS != nil && response.TLS.PeerCertificates[0].CheckSignatureFrom(r.far.Certificate) == nil {
		issuer = "opaque "
	}
	return fmt.Sprint(issuer, response.Proto, " ", response.StatusCode, " ", string(content), " ", response.Header, response.Trailer)
}

// tunnel returns a connection through the proxy.
func (r *rig) tunnel(target string) net.Conn {
	conn, err := r.proxy.Network.tunnel(r.t.Context(), route{target: r.target(target), parent: &url.URL{Scheme: "http", Host: r.address}})
	must(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

func (r *rig) target(address string) Target {
	host, port, _ := strings.Cut(address, ":")
	target, err := parseTarget(host, port)
	must(r.t, err)
	return target
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "served %s %s %s %s%s.", r.Proto, r.Method, r.RequestURI, body, r.Header.Get("Proxy-Authorization"))
}

func expect(t *testing.T, what, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if unwanted, isUnwanted := strings.CutPrefix(want, "!"); strings.Contains(got, unwanted) == isUnwanted {
			t.Errorf("%s: want %q, got %s", what, want, got)
		}
	}
}

func TestCapabilitiesBindEachRequest(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ proxy, scheme, port, served, refused string }{
		{"http", "http", r.serve(nil, echo), "HTTP/1.1 200 served HTTP/1.1", "403 Permission denied"},
		{"http", "https", r.serve(r.far, echo), "HTTP/2.0 200 served HTTP/2.0", "Forbidden"},
		{"socks5", "https", r.serve(r.far, echo), "HTTP/2.0 200 served HTTP/2.0", "not allowed"},
	} {
		client, at := r.client(c.proxy), func(host string) string { return c.scheme + "://" + host + c.port }
		expect(t, "GET", r.send(client, "GET", at("READ.localhost.")+"/a%2fb?x=1;y", ""), c.served+" GET /a%2fb?x=1;y .", "!opaque")
		expect(t, "POST", r.send(client, "POST", at("read.localhost"), "data"), " 403 ", "--host read.localhost --allow action")
		expect(t, "granted POST", r.send(client, "POST", at("act.localhost"), "data"), c.served+" POST / data.")
		expect(t, "no grant", r.send(client, "GET", at("other.localhost"), ""), c.refused)
	}
}

func TestOnlyAHostWithEveryCapabilityKeepsItsOwnTLS(t *testing.T) {
	r := newRig(t)
	stranger, err := newAuthority()
	must(t, err)
	expect(t, "all four", r.send(r.client("http"), "GET", "https://all.localhost"+r.serve(r.far, echo), ""), "opaque HTTP/2.0 200")
	expect(t, "untrusted", r.send(r.client("http"), "GET", "https://read.localhost"+r.serve(stranger, echo), ""), " 502 ", "not trusted", "!served")
	expect(t, "other Host", r.send(r.client("http"), "GET", "https://read.localhost"+r.serve(r.far, echo), "", "Host: act.localhost"), "!served")
	conn := tls.Client(r.tunnel("read.localhost"+r.serve(r.far, echo)), &tls.Config{RootCAs: r.trust().RootCAs, ServerName: "read.localhost"})
	fmt.Fprint(conn, "POST / HTTP/1.0\r\nHost: act.localhost\r\n\r\n")
	all, _ := io.ReadAll(conn)
	expect(t, "other Host with no ALPN", string(all), " 403 ", "came through a tunnel")
}

func TestTheProxyAndTheHookAgree(t *testing.T) {
	r := newRig(t)
	port, client, allowed := r.serve(r.far, echo), r.client("http"), 0
	for _, host := range []string{"read", "act", "api", "forge", "other"} {
		for _, path := range []string{"/", "/v1/search/a", "/v1/search/../b", "/graphql", "/repos/acme/app/issues", "/repos/acme/app/git/refs", "/repos/acme/other/issues"} {
			for _, request := range [][2]string{{"GET", ""}, {"DELETE", ""}, {"GET", "x"}, {"POST", `{"query":"{a}"}`}, {"POST", `{"query":"mutation{a}"}`}} {
				address, command := "https://"+host+".localhost"+port+path, "curl -X "+request[0]
				if request[1] != "" {
					command += " -d '" + request[1] + "'"
				}
				hook, err := r.Check(governor.Request{Agent: "dev", Getenv: os.Getenv, Calls: []analysis.Call{{Tool: "Bash", Dir: r.Project, Input: analysis.Input{Command: command + " " + address}}}})
				must(t, err)
				got := r.send(client, request[0], address, request[1])
				if isServed := strings.Contains(got, "served"); isServed != (hook.Verdict == policy.Allow) {
					t.Errorf("%s %s: the hook says %s, and the proxy %s", command, address, hook.Verdict, got)
				} else if isServed {
					allowed++
				}
			}
		}
	}
	if allowed != 60 {
		t.Errorf("%d were allowed", allowed)
	}
}

func TestAWebSocketNeedsAction(t *testing.T) {
	r := newRig(t)
	port := r.serve(r.far, func(w http.ResponseWriter, request *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n")
		line, _ := buffered.ReadString('\n')
		fmt.Fprint(conn, "heard ", request.Header.Get("X-Key") == apiKey, " ", request.Header.Get("X-Key"), " ", line)
	})
	for host, want := range map[string]string{"act": "heard false " + standIn + " ping", "keyed": "heard true remit-stand-in", "read": "requires action"} {
		conn := tls.Client(r.tunnel(host+".localhost"+port), &tls.Config{RootCAs: r.trust().RootCAs, ServerName: host + ".localhost"})
		fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: %s.localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nX-Key: %s\r\n\r\n", host, standIn)
		reader := bufio.NewReader(conn)
		response, err := http.ReadResponse(reader, nil)
		must(t, err)
		fmt.Fprintln(conn, "ping")
		line, _ := reader.ReadString('\n')
		expect(t, host, line, want, "!"+apiKey)
		_ = response.Body.Close()
	}
}

func TestWhatIsNotHTTPNeedsAction(t *testing.T) {
	r := newRig(t)
	serve := func(listener net.Listener, greeting string) string {
		go Accept(t.Context(), listener, func(_ context.Context, conn net.Conn) { //nolint:errcheck // It ends with the test.
			fmt.Fprint(conn, greeting)
			line, _ := bufio.NewReader(conn).ReadString('\n')
			fmt.Fprint(conn, "heard "+line)
		})
		return strings.TrimPrefix(listener.Addr().String(), "127.0.0.1")
	}
	talk := func(conn net.Conn) string {
		fmt.Fprintln(conn, "GET key")
		all, _ := io.ReadAll(conn)
		return string(all)
	}
	expect(t, "action", talk(r.tunnel("act.localhost"+serve(listen(t), ""))), "heard GET key")
	expect(t, "read", talk(r.tunnel("read.localhost"+serve(listen(t), ""))), "!heard")

	greeted := r.tunnel("act.localhost" + serve(listen(t), "!"))
	_, err := greeted.Read(make([]byte, 1))
	must(t, err)
	expect(t, "the server speaks first", talk(greeted), "heard GET key")

	certificate, err := r.far.certify(rawx.Resource{Name: "act.localhost"})
	must(t, err)
	port := serve(tls.NewListener(listen(t), &tls.Config{Certificates: []tls.Certificate{certificate}}), "")
	expect(t, "TLS", talk(tls.Client(r.tunnel("act.localhost"+port), &tls.Config{RootCAs: r.trust().RootCAs, ServerName: "act.localhost"})), "heard GET key")
}

func TestAKeyReachesOnlyItsHostAndNeverComesBack(t *testing.T) {
	r := newRig(t)
	port := r.serve(r.far, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		got := request.Header.Get("X-Key") + request.Header.Get("Authorization")
		_, basic, _ := request.BasicAuth()
		w.Header().Set("Trailer", "X-Late")
		w.Header().Set("X-Echo", got)
		w.Header().Set("X-"+request.Header.Get("X-Key"), "name")
		w.WriteHeader(http.StatusEarlyHints)
		var out io.Writer = w
		if strings.Contains(request.Header.Get("Accept-Encoding"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			compressed := gzip.NewWriter(w)
			defer compressed.Close()
			out = compressed
		}
		fmt.Fprintf(out, "key=%t login=%t body=%t range=%q ", got == apiKey || basic == apiKey, got == "token "+password, string(body) == apiKey, request.Header.Get("Range"))
		fmt.Fprint(out, got, basic, base64.StdEncoding.EncodeToString([]byte("x"+got)))
		w.Header().Set("X-Late", got)
	})
	client := r.client("http")
	send := func(method, address string, headers ...string) string {
		got := r.send(client, method, strings.Replace(address, ".localhost", ".localhost"+port, 1), map[string]string{"POST": standIn}[method], headers...)
		expect(t, address, strings.ToLower(got), "!"+strings.ToLower(apiKey), "!"+strings.ToLower(password), "!"+strings.ToLower(base64.StdEncoding.EncodeToString([]byte("x" + apiKey))[4:24]))
		return got
	}
	expect(t, "header", send("POST", "https://keyed.localhost/", "X-Key: "+standIn), "key=true", "body=false")
	expect(t, "range", send("GET", "https://keyed.localhost/", "X-Key: "+standIn, "Range: bytes=0-3", "Accept-Encoding: br"), "key=true", `range=""`)
	expect(t, "basic", send("GET", "https://keyed.localhost/", "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("api:"+standIn))), "key=true")
	expect(t, "other host", send("GET", "https://act.localhost/", "X-Key: "+standIn), "key=false")
	expect(t, "login", send("GET", "https://forge.localhost/repos/acme/app"), "login=true")
	expect(t, "login for a stand-in", send("GET", "https://forge.localhost/user", "Authorization: token "+standIn), "login=true")
	expect(t, "the program's own", send("GET", "https://forge.localhost/user", "Authorization: token own"), "login=false", "token own")
	expect(t, "other repository", send("GET", "https://forge.localhost/repos/acme/other"), "login=false")
	expect(t, "way round", send("GET", "https://forge.localhost/repos/acme/app/../other"), "login=false")
}

func TestScrubbingFindsAKeyInAnyPieces(t *testing.T) {
	response := &http.Response{Body: io.NopCloser(iotest.OneByteReader(strings.NewReader("a" + apiKey + apiKey[:5] + apiKey + apiKey[:9]))), ContentLength: -1}
	must(t, newScrubber([]string{apiKey}).response(response))
	const hidden = "remit-stand-inxxxxxxxxx"
	must(t, iotest.TestReader(response.Body, []byte("a"+hidden+apiKey[:5]+hidden+apiKey[:9])))
}

func TestABodyStreamsBothWaysUntilARevoke(t *testing.T) {
	r := newRig(t)
	port := r.serve(r.far, func(w http.ResponseWriter, request *http.Request) {
		for lines := bufio.NewScanner(request.Body); lines.Scan(); w.(http.Flusher).Flush() {
			fmt.Fprintln(w, "heard", lines.Text())
		}
	})
	body, send := io.Pipe()
	defer send.Close()
	go fmt.Fprintln(send, "one")
	response, err := r.client("http").Post("https://keyed.localhost"+port, "text/plain", body)
	must(t, err)
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	line, _ := lines.ReadString('\n')
	expect(t, "before the body ends", line, "heard one")
	r.SetPolicy("agents: {dev: {}}")
	r.proxy.ApplyRevokes()
	if line, err := lines.ReadString('\n'); err == nil {
		t.Errorf("after a revoke: %q", line)
	}
}
