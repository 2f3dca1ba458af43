package gateway

import (
	"errors"
	"fmt"
	"net"
	"testing"

	"example.com/remit/internal/enforce/egress"
	"example.com/remit/rawx"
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
	server, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer server.Close()
	f := newFilter(&session{Gateway: r.gateway})
	dial := func(host string) (net.Conn, error) {
		conn, err := f.dial(t.Context(), egress.Target{Host: rawx.Resource{Kind: rawx.Host, Name: host}, Port: server.Addr().(*net.TCPAddr).AddrPort().Port()})
		if err == nil {
			t.Cleanup(func() { conn.Close() })
		}
		return conn, err
	}
	outcome := func(host string) string {
		_, err := dial(host)
		return fmt.Sprint(err)
	}

	equal(t, outcome("app.crm.localhost"), "<nil>")
	equal(t, outcome("audit.crm.localhost"), "<nil>")
	contains(t, outcome("admin.crm.localhost"), "carved out by grant crm")
	contains(t, outcome("admin.crm.localhost"), "carved out by grant crm")
	contains(t, f.takeRefusals(), "requires read on host:admin.crm.localhost")
	equal(t, r.logged(), []string{"proxy deny"})

	unmatched, err := dial("cdn.localhost")
	must(t, err)
	r.SetPolicy(crm + "    never: {hosts: [127.0.0.1]}\n")
	contains(t, outcome("cdn.localhost"), "lists 127.0.0.1 under never")
	f.beginCall()
	if _, err := unmatched.Write([]byte("x")); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a connection outlived its permission: %v", err)
	}

	r.SetPolicy(`agents: {dev: {grants: [{id: only, hosts: {allow: [app.localhost], deny: ["*"]}, allowed: [read]}]}}`)
	equal(t, outcome("app.localhost"), "<nil>")
	r.SetPolicy(`agents: {dev: {grants: [{id: web, hosts: {allow: ["*"], deny: [127.0.0.1]}, allowed: [read]}]}}`)
	contains(t, outcome("cdn.localhost"), "host:127.0.0.1 (carved out by grant web)")

	r.SetPolicy(crm + "    mode: observe\n")
	equal(t, outcome("admin.crm.localhost"), "<nil>")
	equal(t, r.logged(), []string{"proxy deny", "proxy deny", "proxy deny", "proxy would-deny"})
}
