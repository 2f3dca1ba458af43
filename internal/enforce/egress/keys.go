package egress

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/rawx"
)

// Keys holds the credentials that a proxy may add to requests.
type Keys interface {
	// Sent returns the keys, by their stand-ins, that a host may be sent.
	Sent(host rawx.Resource) map[string]Key
	// Login returns the person's login for a URL, or the zero Login. Git's may differ from the one for an API.
	Login(ctx context.Context, address *url.URL, isGit bool) Login
	// Reject notes that a server did not take a login.
	Reject(Login)
	// Lent returns all that has been part of a login for a host.
	Lent(host rawx.Resource) []string
}

// Key is the real value of a stand-in.
type Key struct {
	Value string
	// IsForPlainHTTP marks a token that its host has issued for an http:// URL. No other crosses a network in the clear.
	IsForPlainHTTP bool
}

// Login is the value of an Authorization header.
type Login string

// Loan is the lending of the person's logins to one program. It widens no grant.
type Loan interface {
	// Lends reports whether a request to a target carries the login. With no request, it reports whether any may.
	Lends(target Target, request *policy.Request) bool
	// Covering returns the host whose grants cover another, or that one itself.
	Covering(host rawx.Resource) rawx.Resource
}

// grantsLogin reports whether a grant with `login` covers a need. A superadmin passes without one, and is lent nothing.
func (p *Proxy) grantsLogin(need policy.AccessNeed) bool {
	need.Login = true
	decision := p.Judge.Decide(Question{Needs: []policy.Need{need}})
	return decision.Verdict == policy.Allow && len(decision.Grants) > 0
}

// LendsLogin reports whether a permitted need carries the person's login, by a loan or by a grant.
func (p *Proxy) LendsLogin(need policy.AccessNeed) bool {
	return p.Loan != nil && p.Loan.Lends(Target{need.Resource, need.Port}, &need.Request) || p.grantsLogin(need)
}

func (p *Proxy) hasKeysFor(target Target) bool {
	if p.Keys == nil {
		return false
	}
	_, isLent := anyOf(p.NeedOn(target, rawx.Read), p.grantsLogin)
	return isLent || p.Loan != nil && p.Loan.Lends(target, nil) || len(p.Keys.Sent(target.Host)) > 0 || p.Keys.Lent(target.Host) != nil
}

// findLogin looks up the login if it is lent for all of a request's needs, and notes that in the question for the log.
// A request that has a credential of the program's own keeps it.
func (e *exchange) findLogin(needs []policy.AccessNeed, question *Question) {
	authorization := e.request.Header.Get("Authorization")
	isUnlent := func(need policy.AccessNeed) bool {
		approved := need
		approved.Login = true
		return !e.LendsLogin(need) && !e.client.approvals().Covers(approved)
	}
	if e.Keys == nil || e.isMisnamed || authorization != "" && !isStandIn(authorization) || e.request.Method == http.MethodTrace ||
		slices.ContainsFunc(needs, isUnlent) {
		return
	}
	if e.login = e.Keys.Login(e.request.Context(), e.url, e.meaning.IsGit); e.login != "" {
		need := question.Needs[0].(policy.AccessNeed)
		need.Note = "with your login"
		question.Needs[0] = need
	}
}

// askForLoginToo marks the needs of a refused change, such as publishing a package, where reading is done with the login.
// The change would fail without it, so the refusal names a grant that lends it, and a one-time approval does.
func (e *exchange) askForLoginToo(needs []policy.Need) {
	for i := range needs {
		change := needs[i].(policy.AccessNeed)
		read := change
		read.Capabilities = rawx.Read
		change.Login = e.Keys != nil && !e.LendsLogin(change) && e.grantsLogin(read)
		needs[i] = change
	}
}

func isStandIn(authorization string) bool {
	_, credential, _ := strings.Cut(authorization, " ")
	pair, _ := base64.StdEncoding.DecodeString(credential)
	_, password, _ := strings.Cut(string(pair), ":")
	return secret.IsStandIn(authorization) || secret.IsStandIn(credential) || secret.IsStandIn(password)
}

// addKeys puts real values in the place of their stand-ins, in the request's headers alone: a server would store a body, to be read back.
func (e *exchange) addKeys() {
	if e.Keys == nil {
		return
	}
	header, secrets := e.request.Header, e.Keys.Lent(e.target.Host)
	var pairs []string
	isPrivate := e.client.isTLS || IsLoopback(strings.Trim(e.target.Host.Name, "[]"))
	for standIn, key := range e.Keys.Sent(e.target.Host) {
		if secrets = append(secrets, key.Value); isPrivate || key.IsForPlainHTTP {
			pairs = append(pairs, standIn, key.Value)
		}
	}
	if pairs != nil && !e.isMisnamed {
		replacer := strings.NewReplacer(pairs...)
		if user, password, isBasic := e.request.BasicAuth(); isBasic && replacer.Replace(user+password) != user+password {
			e.request.SetBasicAuth(replacer.Replace(user), replacer.Replace(password))
			secrets = append(secrets, strings.TrimPrefix(header.Get("Authorization"), "Basic "))
		}
		for _, values := range header {
			for i := range values {
				values[i] = replacer.Replace(values[i])
			}
		}
	}
	if authorization := header.Get("Authorization"); authorization != "" && !isStandIn(authorization) {
		e.login = ""
	} else {
		// A server may refuse a stand-in where it would serve anyone.
		header.Del("Authorization")
	}
	if e.scrubber = newScrubber(secrets); e.scrubber != nil {
		// A value could not be found in a compressed or partial response.
		header.Del("Range")
		header.Del("Sec-Websocket-Extensions")
		if strings.Contains(header.Get("Accept-Encoding"), "gzip") {
			header.Set("Accept-Encoding", "gzip")
		} else {
			header.Del("Accept-Encoding")
		}
	}
}

// sendWithLogin tries again without the login if the server does not take it, since one that has expired would close what is public.
func (e *exchange) sendWithLogin(out *http.Request) (*http.Response, error) {
	if e.login == "" {
		response, err := e.transport().RoundTrip(out)
		if err == nil && response.StatusCode == http.StatusUnauthorized && e.Keys != nil && out.Header.Get("Authorization") == "" {
			e.tellOfLogin()
		}
		return response, err
	}
	lent := out.Clone(out.Context())
	lent.Header.Set("Authorization", string(e.login))
	response, err := e.transport().RoundTrip(lent)
	if err != nil || response.StatusCode != http.StatusUnauthorized || out.Body != nil || e.need.Capabilities != rawx.Read {
		return response, err
	}
	anonymous, err := e.transport().RoundTrip(out)
	if err != nil {
		return response, nil //nolint:nilerr // The first answer stands.
	}
	if anonymous.StatusCode >= http.StatusBadRequest {
		e.Judge.Tell(e.target.Host.Name + " did not take the login of the person in charge, who may need to renew it")
		return response, anonymous.Body.Close()
	}
	e.Keys.Reject(e.login)
	return anonymous, response.Body.Close()
}

// tellOfLogin says what would lend the login that a server has asked git or a forge's client for.
func (e *exchange) tellOfLogin() {
	need := e.meaning.Needs(e.need)[0]
	switch {
	case need.Request.Repo == "" && e.Loan == nil && e.Keys.Login(e.request.Context(), e.url, false) == "":
	case e.LendsLogin(need):
		e.Judge.Tell(e.target.Host.Name + " wants a login, and Remit found none for it. `remit doctor` lists those that it finds")
	default:
		need.Login, need.Request.Branch = true, ""
		if objections := e.Judge.Decide(Question{Needs: []policy.Need{need}}).Objections; len(objections) > 0 && objections[0].Fix != "" {
			e.Judge.Tell(e.target.Host.Name + " wants a login, which this program is not lent. The person in charge can lend it with:\n  " + objections[0].Fix)
		}
	}
}
