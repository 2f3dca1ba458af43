package gateway

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestTheBrowsersProxy(t *testing.T) {
	const crm = `
agents:
  dev:
    grants:
      - {id: crm, hosts: {allow: ["*.crm.localhost"], deny: [admin.crm.localhost, audit.crm.localhost]}, allowed: [read]}
      - {id: audit, hosts: {allow: [audit.crm.localhost]}, allowed: [read]}
`
	r := newRig(t, crm)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, "served")
		if request.URL.Path == "/endless" {
			w.(http.Flusher).Flush()
			<-request.Context().Done()
		}
	}))
	defer server.Close()
	f := newFilter(&session{Gateway: r.gateway, ctx: t.Context()})
	proxy, err := f.start(false)
	must(t, err)
	browser := http.Client{Transport: &http.Transport{Proxy: func(*http.Request) (*url.URL, error) { return url.Parse(proxy.url) }}}
	open := func(method, host, path string) io.ReadCloser {
		request, err := http.NewRequestWithContext(t.Context(), method, strings.Replace(server.URL, "127.0.0.1", host, 1)+path, nil)
		must(t, err)
		if path != "/update" {
			request.Header.Set("Accept", "*/*")
		}
		response, err := browser.Do(request)
		must(t, err)
		t.Cleanup(func() { response.Body.Close() })
		return response.Body
	}
	outcome := func(method, host string) string {
		body, err := io.ReadAll(open(method, host, "/"))
		must(t, err)
		return string(body)
	}

	equal(t, outcome("GET", "app.crm.localhost"), "served")
	equal(t, outcome("GET", "audit.crm.localhost"), "served")
	contains(t, outcome("GET", "admin.crm.localhost"), "carved out by grant crm")
	contains(t, outcome("GET", "admin.crm.localhost"), "carved out by grant crm")
	contains(t, f.takeRefusals(), "requires read on host:admin.crm.localhost")
	equal(t, r.logged(), []string{"proxy deny"})

	contains(t, outcome("POST", "app.crm.localhost"), "requires action on host:app.crm.localhost")
	contains(t, outcome("GET", "fonts.localhost"), "no grant covers it")
	contains(t, outcome("GET", "cdn.localhost"), "no grant covers it")
	open("GET", "maker.localhost", "/update")
	told := f.takeRefusals()
	contains(t, told, " --host cdn.localhost --host fonts.localhost --allow read\n")
	contains(t, told, " --host app.crm.localhost --allow action")
	equal(t, len(r.logged()), 4)

	endless := open("GET", "app.crm.localhost", "/endless")
	r.SetPolicy(crm + "    never: {hosts: [app.crm.localhost]}\n")
	f.beginCall()
	if _, err := io.ReadAll(endless); err == nil {
		t.Error("a response outlived its permission")
	}

	r.SetPolicy(crm + "    never: {hosts: [127.0.0.1]}\n")
	contains(t, outcome("GET", "new.crm.localhost"), "lists 127.0.0.1 under never")
	r.SetPolicy(`agents: {dev: {grants: [{id: only, hosts: {allow: [app.localhost], deny: ["*"]}, allowed: [read]}]}}`)
	equal(t, outcome("GET", "app.localhost"), "served")
	r.SetPolicy(`agents: {dev: {grants: [{id: web, hosts: {allow: ["*"], deny: [127.0.0.1]}, allowed: [read]}]}}`)
	contains(t, outcome("GET", "cdn.localhost"), "host:127.0.0.1 (carved out by grant web)")

	r.SetPolicy(crm + "    mode: observe\n")
	f.beginCall()
	equal(t, outcome("GET", "admin.crm.localhost"), "served")
	equal(t, r.logged()[len(r.logged())-1], "proxy would-deny")
}
