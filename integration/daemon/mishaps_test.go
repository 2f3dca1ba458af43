//go:build integration

package daemon

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestTheCeilingOutlastsADamagedStore(t *testing.T) {
	f := newFleet(t, 1, 1)
	m := f.members[0]
	f.awaitRevoke("Task", f.publish("TodoWrite, Skill"))
	m.Remit("permissions", "grant", "agent:dev", "use", "tool:Skill")
	m.Remit("grants", "add", "agent:dev", "--id", "docs", "--host", "docs.example", "--allow", "read")
	m.Remit("triggers", "add", "Alert", "--topic", "ravi.audit.denied", "--message", "Review it.")
	_ = m.daemon.end(syscall.SIGTERM)

	m.Write(m.RemitHome+"/remit.db", strings.Repeat("damage", 1000))
	m.refuses("remit permissions recover", m.RemitCommand("permissions", "list"))
	if err := os.Rename(m.RemitHome+"/remit.db", m.Path("damaged.db")); err != nil {
		t.Fatal(err)
	}
	m.Remit("permissions", "sync", "remit.yaml")
	if said := m.hook("Task"); !strings.Contains(said, "fleet policy version 2") {
		t.Errorf("after the store was moved away, the hook said %s", said)
	}
	m.refuses("DENIED", m.RemitCommand("permissions", "check", "agent:dev", "use", "tool:Skill"))

	m.Remit("grants", "add", "agent:dev", "--id", "wiki", "--host", "wiki.example", "--allow", "read")
	m.Remit("permissions", "recover")
	m.Remit("permissions", "check", "agent:dev", "use", "tool:Skill")
	m.Remit("triggers", "show", "Alert")
	if grants := m.Remit("grants", "list"); !strings.Contains(grants, "docs.example") || !strings.Contains(grants, "wiki.example") {
		t.Errorf("the grants are %s", grants)
	}
}

func TestAMemberRestartsItsDaemon(t *testing.T) {
	f := newFleet(t, 1, 1)
	m := f.members[0]
	_ = m.daemon.end(syscall.SIGKILL)
	f.publish("TodoWrite")
	m.Remit("install", "claude-code", "--agent", "dev")
	m.refuses("the daemon is not running, so this machine keeps version 1", m.RemitCommand("doctor"))

	longAgo := time.Now().Add(-time.Minute)
	if err := os.Chtimes(m.RemitHome+"/fleet.contact", longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	defer m.Remit("daemon", "stop")
	eventually(t, "the new ceiling", func() bool { return strings.Contains(m.hook("Task"), "fleet policy version 2") })
}

func TestAMemberShipsAgainToAClusterThatLostItsStore(t *testing.T) {
	f := newFleet(t, 1, 1)
	f.work()
	f.awaitWholeLog()
	_ = f.nodes[0].end(syscall.SIGKILL)
	if err := os.RemoveAll(f.admin.Path("store0")); err != nil {
		t.Fatal(err)
	}
	f.startNode(0)
	f.awaitRevoke("Task", f.publish("TodoWrite"))
	f.awaitWholeLog()
}

func TestPublishingOnServersWithLimits(t *testing.T) {
	for name, server := range map[string]serverConfig{
		"max_bytes_required": {account: "jetstream: {max_bytes_required: true, max_file: 100M}"},
		"a single leaf node": {more: `leafnodes {remotes: [{url: "nats://` + freeAddress(t) + `", account: REMIT}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleetOn(t, server, 1, 1)
			f.awaitRevoke("Task", f.publish("TodoWrite"))
			f.awaitWholeLog()
		})
	}
}

func TestAFullLogBlocksNoPolicy(t *testing.T) {
	f := newFleetOn(t, serverConfig{jetStream: "max_file_store: 8M"}, 1, 1)
	m := f.members[0]
	batch := `{"evaluations":[` + strings.Repeat(useOf(strings.Repeat("x", 200))+",", 999) + useOf("Skill") + `]}`
	for range 10 {
		m.request(http.DefaultClient, http.MethodPost, "/access/v1/evaluations", m.token, batch)
	}
	eventually(t, "the stream to be full", func() bool { return strings.Contains(m.daemon.said(), "cannot deliver") })
	f.awaitRevoke("Task", f.publish("TodoWrite"))
}

func TestAKilledDaemonNeitherLosesNorDoublesAFiring(t *testing.T) {
	const denials = 40
	m := newMachine(t)
	m.Remit("triggers", "add", "Save", "--topic", "ravi.audit.denied", "--message", "Kept.", "--cooldown", "0", "--exec", "cat >> events; sleep 0.05")
	for i := range denials {
		m.hook(fmt.Sprintf("Tool%dx", i))
	}
	m.Write("events", "")
	for _, seen := range []int{5, 15, 25} {
		m.startDaemon()
		eventually(t, "some firings", func() bool { return strings.Count(m.Read("events"), "\n") >= seen })
		_ = m.daemon.end(syscall.SIGKILL)
	}
	m.startDaemon()
	if firings := m.firings("Save", denials); len(firings) != denials {
		t.Errorf("%d firings are recorded", len(firings))
	}
	for i := range denials {
		if times := strings.Count(m.Read("events"), fmt.Sprintf(`"denied":"tool:Tool%dx"`, i)); times != 1 {
			t.Errorf("the command ran %d times for denial %d", times, i)
		}
	}
}

func TestDeliveriesThatAKillInterrupts(t *testing.T) {
	keys, release := make(chan string, 4), make(chan struct{})
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("Idempotency-Key")
		<-release
	}))
	defer webhook.Close()
	m := newMachine(t)
	add := func(name string, options ...string) {
		m.Remit(append([]string{"triggers", "add", name, "--topic", "ravi.audit.denied", "--message", "From " + name, "--cooldown", "0"}, options...)...)
	}
	add("Hook", "--webhook", webhook.URL)
	add("Command", "--exec", "echo started >> events; until [ -e go ]; do sleep 0.05; done; echo warning >&2; cat >> events")
	m.Write("events", "")
	m.startDaemon()
	m.hook("Skill")
	first := <-keys
	eventually(t, "the command to start", func() bool { return m.Read("events") != "" })
	_ = m.daemon.end(syscall.SIGKILL)
	close(release)
	m.Write("go", "")
	eventually(t, "the command to end", func() bool { return strings.Contains(m.Read("events"), "tool:Skill") })

	// A runtime that the kill cut off comes back only after the daemon.
	add("Runtime")
	m.hook("Later")
	m.startDaemon()
	if again := <-keys; first == "" || again != first || <-keys == first {
		t.Errorf("the webhook got the key %s, and then %s", first, again)
	}
	m.subscribe(m.withToken("sub", "remit.triggers.fired.*")).await(t, "From Runtime")
	if m.firings("Command", 2); strings.Count(m.Read("events"), "started") != 2 {
		t.Errorf("the command wrote %s", m.Read("events"))
	}
}
