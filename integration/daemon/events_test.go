//go:build integration

package daemon

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const devPolicy = "agents: {dev: {tools: [TodoWrite, WebSearch, Task]}}"

type denial struct{ Type, AgentID, Denied, Reason, Command string }

func deniedIn(t *testing.T, messages []string) (denied []string) {
	seen := map[string]bool{}
	for _, message := range messages {
		if event := decode[struct{ ID, Denied string }](t, message); !seen[event.ID] {
			seen[event.ID], denied = true, append(denied, event.Denied)
		}
	}
	return denied
}

func TestDenialsReachTheNATSCommand(t *testing.T) {
	m := newMachine(t)
	m.startDaemon()
	listener := m.subscribe(m.natsCommand("sub", "ravi.audit.denied"))

	asAgent := m.RemitCommand("daemon", "restart")
	asAgent.Env = append(asAgent.Env, "RAVI_AGENT_ID=dev")
	m.refuses("Permission denied", asAgent)
	want := denial{"scope", "dev", "group:daemon", "Permission denied: agent:dev requires execute on group:daemon", "daemon restart"}
	if got := decode[denial](t, listener.await(t, "group:daemon")[0]); got != want {
		t.Errorf("got %+v, want the specification's %+v", got, want)
	}

	// The same subscriber hears what was denied while the daemon was dead.
	_ = m.daemon.end(syscall.SIGKILL)
	m.hook("Skill")
	m.hook("TodoWrite")
	m.hook("TaskStop")
	m.startDaemon()
	m.mayUse("Later")
	if got := deniedIn(t, listener.await(t, "tool:Later")); !slices.Equal(got, []string{"group:daemon", "tool:Skill", "tool:TaskStop", "tool:Later"}) {
		t.Errorf("heard %v", got)
	}

	// With no credentials nothing else works. With the token, the stream can be read again.
	m.refuses("permissions violation", m.natsCommand("pub", "ravi.audit.denied", "forged"))
	m.refuses("permissions violation", m.natsCommand("sub", "remit.triggers.fired.*", "--wait", "1s"))
	if replay := m.Run(m.withToken("sub", "--stream", "REMIT_EVENTS", "--all", "--count", "4")); !strings.Contains(replay, "tool:Skill") {
		t.Errorf("replayed %s", replay)
	}
	if err := m.daemon.end(syscall.SIGTERM); err != nil {
		t.Errorf("shutting down: %v\n%s", err, m.daemon.said())
	}
}

func TestJoiningAServer(t *testing.T) {
	m := newMachine(t)
	m.Write("server.conf", "listen: "+m.nats+"\nauthorization {users: [\n"+m.result("fleet", "credentials", "--admin", "ops")+"]}")
	server := start(t, m.Command("nats-server", "-c", "server.conf"))
	eventually(t, "the server", func() bool { return strings.Contains(server.said(), "Server is ready") })
	listener := m.subscribe(m.natsCommand("sub", "ravi.audit.denied", "--nkey", "ops.nk"))

	m.refuses("--nats-creds", m.RemitCommand("daemon", "run", "--http", "127.0.0.1:0", "--nats", "nats://"+m.nats))
	m.nats = "nats://" + m.nats
	m.startDaemon("--nats-creds", "ops.nk")
	m.hook("Skill")
	listener.await(t, `"denied":"tool:Skill"`)
}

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
	// This server only lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	m.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	m.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	m.startDaemon("--tls-cert", "cert.pem", "--tls-key", "key.pem")
	for _, c := range []struct{ method, path, token, status, want string }{
		{http.MethodGet, "/healthz", "", "200", `"ok"`},
		{http.MethodGet, "/.well-known/authzen-configuration", "", "200", `"policy_decision_point":"https://` + strings.TrimPrefix(m.url, "https://")},
		{http.MethodPost, "/access/v1/evaluation", "", "401", "remit daemon token"},
		{http.MethodPost, "/access/v1/evaluations", m.token + "x", "401", "remit daemon token"},
		{http.MethodGet, "/metrics", "", "401", "remit daemon token"},
		{http.MethodPost, "/access/v1/evaluation", m.token, "200", `"decision":true`},
		{http.MethodGet, "/metrics", m.token, "200", `remit_api_decisions_total{decision="allow"} 1` + "\n"},
	} {
		header, answer := m.request(lender.Client(), c.method, c.path, c.token, useOf("Task"))
		if !strings.HasPrefix(answer, c.status) || !strings.Contains(answer, c.want) || c.method == http.MethodPost && header.Get("X-Request-ID") != "r1" {
			t.Errorf("%s: %s %v", c.path, answer, header)
		}
	}
}
