package egress

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// largestJudged bounds the body of a request or response that is read in order to judge it. Any other is streamed.
const largestJudged = 8 << 20

// exchange is one request with its response.
type exchange struct {
	*Proxy
	client  *client
	request *http.Request
	target  Target
	// url is where the request goes.
	url *url.URL
	// isMisnamed is set if its Host header names another, for whom no key is meant.
	isMisnamed bool
	meaning    web.Meaning
	// need is that on the target, for what the request does.
	need policy.AccessNeed
	// login is the person's, if it is lent, and scrubber holds all that the host must not send back.
	login    Login
	scrubber scrubber
}

func (p *Proxy) serveRequest(w http.ResponseWriter, request *http.Request) {
	ctx, cut := context.WithCancel(request.Context())
	defer cut()
	e := &exchange{Proxy: p, client: ctx.Value(clientKey{}).(*client), request: request.WithContext(ctx)}
	var dial Dial
	err := e.locate()
	if err == nil && e.client.target == nil {
		dial, err = p.own(e.target)
	}
	if err == nil && dial != nil {
		e.forward(w, ownTransport, way{dial: dial})
	} else if err != nil {
		fail(w, err)
	} else if err := e.serve(w, cut); err != nil {
		fail(w, err)
	}
}

func fail(w http.ResponseWriter, err error) {
	if isDown(err) {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(statusOf(err, w.Header()))
	fmt.Fprintln(w, err)
}

// locate finds the request's target. In a tunnel that is the tunnel's, and a server must not be told of another.
func (e *exchange) locate() (err error) {
	r := e.request
	e.url = &url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery, ForceQuery: r.URL.ForceQuery}
	usualPort := "80"
	if e.client.isTLS {
		e.url.Scheme, usualPort = "https", "443"
	}
	switch {
	case r.Method == http.MethodConnect || r.URL.Opaque != "" || e.client.target == nil && r.URL.Scheme != "http":
		return badRequest{errors.New("this is a proxy: ask for an http:// URL, or use CONNECT")}
	case e.client.target == nil && !e.admits(r):
		return errNoToken
	case e.url.Host == "":
		e.url.Host = e.client.target.String()
	}
	if e.target, err = parseTarget(e.url.Hostname(), cmp.Or(e.url.Port(), usualPort)); err != nil {
		return badRequest{err}
	}
	tunnel := e.client.target
	e.isMisnamed = tunnel != nil && (tunnel.Host.Name != e.target.Host.Name || e.url.Port() != "" && tunnel.Port != e.target.Port)
	if e.isMisnamed && !e.client.isDirect {
		return Refusal(fmt.Sprintf("Remit refused a request for %s, which came through a tunnel to %s: connect to the host that the request names", e.target, tunnel))
	} else if tunnel != nil {
		e.target = *tunnel
	}
	if e.url.Host = e.target.String(); fmt.Sprint(e.target.Port) == usualPort {
		e.url.Host = e.target.Host.Name
	}
	return nil
}

// serve judges the request and forwards it. A revoke calls cut.
func (e *exchange) serve(w http.ResponseWriter, cut func()) error {
	r := e.request
	described := web.Request{Method: r.Method, URL: e.url, Header: r.Header, RepoOfNode: e.Network.nodes.on(e.target)}
	if r.ContentLength != 0 {
		described.Body = sync.OnceValue(e.readBody)
	}
	e.meaning = described.Meaning()
	// A direct connection is granted by action, since nothing shows beforehand what it will carry.
	if e.client.isDirect && e.meaning.Capability == rawx.Read && !e.permits(e.client, e.NeedOn(e.target, rawx.Read)) && e.permits(e.client, e.NeedOn(e.target, rawx.Action)) {
		e.meaning.Capability = rawx.Action
	}
	e.need = e.NeedOn(e.target, e.meaning.Capability)
	needs := e.meaning.Needs(e.need)
	if e.meaning.IsPush {
		// Its refs are judged once they have been read, which only a client with some right to push may have done.
		needs[0].Request.Branch = ""
	}
	question := Question{Tool: r.Method, URL: e.shownURL(), Header: r.Header}
	for _, need := range needs {
		question.Needs = append(question.Needs, e.asJudged(e.client, need)...)
	}
	if e.Network.links.hold(r.Method, e.url) && (r.Method != http.MethodGet || e.meaning.Capability == rawx.Read) {
		question.Needs = []policy.Need{policy.AccessNeed{Capabilities: e.need.Capabilities, Resource: e.target.Host, Incidental: true, Note: "a large file of a permitted repository"}}
	}
	isPermitted := e.permits(e.client, question.Needs...)
	if isPermitted {
		e.findLogin(needs, &question)
	} else {
		e.askForLoginToo(question.Needs)
	}
	// A build makes thousands of reads, and a push is logged with its refs.
	isNews := !e.meaning.IsPush && (e.need.Capabilities != rawx.Read || e.client.isFirstRead(e.target.String()+needs[0].Request.Repo))
	if !isPermitted || isNews {
		if err := e.enforce(e.client, question); err != nil {
			return err
		}
	}
	if !isPermitted {
		e.findLogin(needs, &question)
	}
	if e.meaning.IsPush {
		body, isAnswered, err := e.judgePush(w, needs[0])
		if isAnswered || err != nil {
			return err
		}
		defer body.Close()
		r.Body = body
	}
	defer e.lease(e.client, question.Needs, cut)()
	e.addKeys()
	path := route{target: e.target, parent: e.Network.parentFor(e.url.Scheme, e.target), isVerified: e.client.isTLS && !e.Network.SkipsVerifying}
	e.forward(w, roundTripper(e.roundTrip), way{parent: path.parent, dial: func(ctx context.Context) (net.Conn, error) {
		path := path
		if err := e.resolveOrRefuse(ctx, e.client, &path, e.need); err != nil {
			return nil, err
		}
		return path.dial(ctx)
	}})
	return nil
}

// shownURL leaves out the query, which often holds a key.
func (e *exchange) shownURL() string {
	return (&url.URL{Scheme: e.url.Scheme, Host: e.url.Host, Path: e.url.Path, RawPath: e.url.RawPath}).String()
}

// readBody returns the request's content, or nil if that is too large, and leaves the body to be read again.
func (e *exchange) readBody() []byte {
	r := e.request
	start, err := io.ReadAll(io.LimitReader(r.Body, largestJudged+1))
	r.Body = readCloser{io.MultiReader(bytes.NewReader(start), r.Body), r.Body}
	if err != nil || len(start) > largestJudged {
		return nil
	}
	return decoded(start, r.Header)
}

// decoded returns a body without its compression, or nil.
func decoded(body []byte, header http.Header) []byte {
	switch strings.Join(header.Values("Content-Encoding"), ",") {
	case "":
		return body
	case "gzip":
		if reader, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
			if plain, err := io.ReadAll(io.LimitReader(reader, largestJudged+1)); err == nil && len(plain) <= largestJudged {
				return plain
			}
		}
	}
	return nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// forward relays the request and its response as they are, but for the headers that concern one connection.
func (e *exchange) forward(w http.ResponseWriter, transport http.RoundTripper, by way) {
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 has it anyway.
	// Go would add its own.
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil
	relay := httputil.ReverseProxy{
		Transport: transport, BufferPool: buffers, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL = e.url
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				if values := r.In.Header[name]; values != nil {
					r.Out.Header[name] = values
				}
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, e.explained(err)) },
	}
	relay.ServeHTTP(withoutEarlyHints{w}, e.request.WithContext(context.WithValue(e.request.Context(), wayKey{}, by)))
}

// withoutEarlyHints drops the interim responses, whose headers are not scrubbed.
type withoutEarlyHints struct{ http.ResponseWriter }

func (w withoutEarlyHints) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w withoutEarlyHints) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// explained adds the remedy to an error that a client would have met itself, had it seen the server's certificate.
func (e *exchange) explained(err error) error {
	if _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); isUntrusted {
		err = fmt.Errorf("the certificate of %s is not trusted, so Remit sent nothing there (%w). "+
			"The person in charge can name its authority in SSL_CERT_FILE, and start the session again", e.target.Host.Name, err)
		e.Judge.Tell(err.Error())
	} else if text := e.scrubber.text(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}

func (e *exchange) roundTrip(out *http.Request) (*http.Response, error) {
	response, err := e.sendWithLogin(out)
	if err != nil {
		return nil, err
	}
	// HTTP/2 does not notice a revoke while it waits for more of the request's body.
	body := response.Body
	context.AfterFunc(out.Context(), func() { body.Close() })
	if err := e.scrubber.response(response); err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	if response.StatusCode == http.StatusOK && (e.meaning.IsLFSBatch || e.meaning.Nodes != nil) {
		start, _ := io.ReadAll(io.LimitReader(response.Body, largestJudged)) // The client meets the error in its turn.
		response.Body = readCloser{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
		if content := decoded(start, response.Header); e.meaning.IsLFSBatch {
			e.Network.links.learn(content, e.meaning.Capability)
		} else {
			e.Network.nodes.learn(e.target, e.meaning.Nodes(content))
		}
	}
	return response, nil
}

type bufferPool struct{ sync.Pool }

var buffers = &bufferPool{sync.Pool{New: func() any { return new([bufferSize]byte) }}}

const bufferSize = 64 << 10

func (p *bufferPool) Get() []byte { return p.Pool.Get().(*[bufferSize]byte)[:] }

func (p *bufferPool) Put(buffer []byte) { p.Pool.Put((*[bufferSize]byte)(buffer)) }
