//go:build integration

package daemon

import (
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestAddressInUse(t *testing.T) {
	m := newMachine(t)
	taken, err := net.Listen("tcp", m.nats)
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	m.refuses("choose another address with --nats", m.RemitCommand("daemon", "start", "--http", "127.0.0.1:0", "--nats", m.nats))
	m.refuses("choose another address with --http", m.RemitCommand("daemon", "start", "--http", m.nats, "--nats", "127.0.0.1:0"))
}

func TestHTTPOverTLS(t *testing.T) {
	m := newMachine(t)
	client := m.WriteCertificate("cert.pem", "key.pem")
	m.startDaemon("--tls-cert", "cert.pem", "--tls-key", "key.pem")
	for _, c := range []struct{ method, path, token, status, want string }{
		{http.MethodGet, "/healthz", "", "200", `"ok"`},
		{http.MethodGet, "/.well-known/authzen-configuration", "", "200", `"policy_decision_point":"https://` + strings.TrimPrefix(m.url, "https://")},
		{http.MethodPost, "/access/v1/evaluation", "", "401", "remit daemon token"},
		{http.MethodPost, "/access/v1/evaluations", m.token + "x", "401", "remit daemon token"},
		{http.MethodGet, "/metrics", "", "401", "remit daemon token"},
		{http.MethodPost, "/access/v1/evaluation", m.token, "200", `"decision":true`},
		{http.MethodGet, "/metrics", m.token, "200", `remit_api_decisions_total{decision="allow"} 1` + "\n"},
		{http.MethodGet, "/metrics", m.token, "200", `remit_api_request_duration_seconds_bucket{le="0.00025"} `},
		{http.MethodGet, "/metrics", m.token, "200", "\nremit_nats_connected 1\n"},
	} {
		header, answer := m.request(client, c.method, c.path, c.token, useOf("Task"))
		if !strings.HasPrefix(answer, c.status) || !strings.Contains(answer, c.want) || c.method == http.MethodPost && header.Get("X-Request-ID") != "r1" {
			t.Errorf("%s: %s %v", c.path, answer, header)
		}
	}
}
