package install

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/enforce/egress"
)

const (
	usesOAuth     = "it uses OAuth"
	probeWait     = 4 * time.Second
	mostRedirects = 10
)

// prober follows redirects without naming the URL that it came from, which may hold a key.
var prober = http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	if next.Header.Del("Referer"); len(earlier) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}}

// Obstacle says why a server that is given by URL cannot be behind the gateway, or returns "".
// An entry seldom says that its server uses OAuth, whose tokens the client keeps to itself, so Obstacle asks the server.
func (s Server) Obstacle() string {
	switch {
	case s.Remote.UsesOAuth:
		return usesOAuth
	case s.Remote.Obstacle != "":
		return s.Remote.Obstacle
	case s.IsTracked():
		return "git tracks " + s.File
	}
	// No client starts OAuth for an entry that has this header.
	hasLogin := slices.ContainsFunc(s.Remote.Headers, func(header string) bool { return strings.EqualFold(header, "Authorization") })
	isOffered, err := offersOAuth(s.Remote)
	address, parseErr := url.Parse(s.Remote.URL)
	if failed, hasURL := errors.AsType[*url.Error](err); hasURL {
		err = failed.Err // The URL may hold a key.
	}
	switch _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case isOffered && !hasLogin:
		return usesOAuth
	case isUntrusted:
		return fmt.Sprintf("the gateway would not trust it (%v)", err)
	case err == nil, hasLogin, s.Gateway != nil:
		return ""
	case parseErr == nil && egress.IsLoopback(address.Hostname()):
		// One on this machine is often started later.
		return ""
	}
	return fmt.Sprintf("it could not be asked whether it uses OAuth (%v)", err)
}

// offersOAuth looks for what a client would need to start OAuth. It sends no header
// and fills in no variable, since the entry may be a stranger's that the person has yet to approve.
func offersOAuth(remote *settings.Remote) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), probeWait)
	defer cancel()
	ping, err := http.NewRequestWithContext(ctx, http.MethodPost, remote.URL, strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"ping"}`))
	if err != nil {
		return false, err
	}
	ping.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	reply, err := prober.Do(ping)
	if err != nil {
		return false, err
	}
	reply.Body.Close()
	mayHaveKey := len(remote.Headers) > 0 || strings.Contains(remote.URL, "$")
	if strings.Contains(strings.Join(reply.Header.Values("WWW-Authenticate"), " "), "resource_metadata") || reply.StatusCode == http.StatusUnauthorized && !mayHaveKey {
		return true, nil
	}
	// Some servers ask for a login only once a tool needs it.
	const ofResource, ofIssuer = "/.well-known/oauth-protected-resource", "/.well-known/oauth-authorization-server"
	for _, place := range slices.Compact([]string{path.Join(ofResource, path.Clean("/"+ping.URL.Path)), ofResource, ofIssuer}) {
		if isThere, err := hasMetadata(ctx, url.URL{Scheme: ping.URL.Scheme, Host: ping.URL.Host, Path: place}); isThere || err != nil {
			return isThere, err
		}
	}
	return false, nil
}

func hasMetadata(ctx context.Context, address url.URL) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return false, err
	}
	reply, err := prober.Do(request)
	if err != nil {
		return false, err
	}
	defer reply.Body.Close()
	var metadata struct {
		Servers  []string `json:"authorization_servers"`
		Endpoint string   `json:"authorization_endpoint"`
	}
	if !strings.Contains(reply.Header.Get("Content-Type"), "event-stream") {
		_ = json.NewDecoder(io.LimitReader(reply.Body, 1<<20)).Decode(&metadata) // Any other page is no metadata.
	}
	return len(metadata.Servers) > 0 || metadata.Endpoint != "", nil
}
