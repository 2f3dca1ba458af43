//go:build integration

package daemon

import (
	"slices"
	"strings"
	"syscall"
	"testing"
)

type denial struct{ Type, AgentID, Denied, Reason, Command string }

// deniedIn returns what each event denied, without the events that came twice.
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
