//go:build integration

package daemon

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var revokeWithin = flag.Duration("revoke-within", 30*time.Second, "how soon every member must enforce a revoke; 1s on a quiet machine")

// testFleet is set up as docs/fleet.md says.
type testFleet struct {
	t       *testing.T
	admin   *machine
	servers []string
	nodes   []*process
	members []*machine
}

// serverConfig is what a test adds to each server's file: in its jetstream block, in the account, and at the end.
type serverConfig struct{ jetStream, account, more string }

func newFleet(t *testing.T, nodes, members int) *testFleet {
	t.Helper()
	return newFleetOn(t, serverConfig{}, nodes, members)
}

func newFleetOn(t *testing.T, server serverConfig, nodes, members int) *testFleet {
	t.Helper()
	f := &testFleet{t: t, admin: newMachine(t), nodes: make([]*process, nodes)}
	users := f.admin.result("fleet", "credentials", "--admin", "admin")
	for i := range members {
		users += f.admin.result("fleet", "credentials", fmt.Sprint("m", i))
	}
	f.admin.Write("users.conf", "users: [\n"+users+"]\n")
	var routes []string
	for range nodes {
		f.servers, routes = append(f.servers, "nats://"+freeAddress(t)), append(routes, "nats://"+freeAddress(t))
	}
	for i := range nodes {
		config := fmt.Sprintf("server_name: n%d\nlisten: %s\njetstream {store_dir: store%[1]d\n%[3]s\n}\naccounts {REMIT {%s\ninclude users.conf\n}}\n%s\n",
			i, strings.TrimPrefix(f.servers[i], "nats://"), server.jetStream, cmp.Or(server.account, "jetstream: enabled"), server.more)
		if nodes > 1 {
			config += fmt.Sprintf("cluster {name: remit, listen: %s, routes: [\"%s\"]}\n", strings.TrimPrefix(routes[i], "nats://"), strings.Join(routes, `", "`))
		}
		f.admin.Write(fmt.Sprintf("n%d.conf", i), config)
		f.startNode(i)
	}
	f.publish("TodoWrite, WebSearch, Task", "--server", strings.Join(f.servers, ","), "--creds", "admin.nk")
	for i := range members {
		m := newMachine(t)
		m.Remit("fleet", "join", "--server", strings.Join(f.servers, ","), "--creds", f.admin.Path(fmt.Sprintf("m%d.nk", i)))
		m.startDaemon()
		f.members = append(f.members, m)
	}
	return f
}

func (f *testFleet) startNode(i int) {
	f.nodes[i] = start(f.t, f.admin.Command("nats-server", "-c", fmt.Sprintf("n%d.conf", i)))
}

// publish waits out an election, and returns when the attempt that worked began.
func (f *testFleet) publish(tools string, flags ...string) (began time.Time) {
	f.t.Helper()
	f.admin.Write("fleet.yaml", `agents: {"*": {tools: [`+tools+`]}}`)
	eventually(f.t, "the policy to be published", func() bool {
		began = time.Now()
		output, err := f.admin.RemitCommand(append([]string{"fleet", "publish", "fleet.yaml"}, flags...)...).CombinedOutput()
		if err != nil {
			f.t.Logf("%s", output)
			time.Sleep(500 * time.Millisecond)
		}
		return err == nil
	})
	return began
}

// awaitRevoke returns how long after began the last member had denied a tool.
func (f *testFleet) awaitRevoke(tool string, began time.Time) time.Duration {
	f.t.Helper()
	for _, m := range f.members {
		eventually(f.t, "a member to deny "+tool, func() bool { return !m.mayUse(tool) })
	}
	return time.Since(began)
}

// work has each member log an allow and a denial, which need no fleet.
func (f *testFleet) work() {
	f.t.Helper()
	for i, m := range f.members {
		if !m.mayUse("TodoWrite") || m.mayUse("Skill") {
			f.t.Fatalf("m%d decides wrongly", i)
		}
	}
}

type status struct {
	Version uint64
	Members []memberStatus
}

type memberStatus struct{ Version, Lag, Unshipped uint64 }

func (f *testFleet) awaitCurrent() {
	f.t.Helper()
	eventually(f.t, "every member to be current", func() bool {
		time.Sleep(500 * time.Millisecond)
		output, err := f.admin.RemitCommand("fleet", "status", "--json").Output()
		if err != nil {
			return false
		}
		s := decode[status](f.t, string(output))
		isBehind := func(m memberStatus) bool { return m != memberStatus{Version: s.Version} }
		return len(s.Members) == len(f.members) && !slices.ContainsFunc(s.Members, isBehind)
	})
}

// awaitWholeLog waits until the fleet's log holds each member's lines, byte for byte and once each, and counts them.
func (f *testFleet) awaitWholeLog() int {
	f.t.Helper()
	var want []string
	for i, m := range f.members {
		for line := range strings.Lines(m.Read(m.RemitHome + "/audit.jsonl")) {
			want = append(want, fmt.Sprintf(`%s,"member":"m%d"}`, strings.TrimSuffix(line, "}\n"), i))
		}
	}
	slices.Sort(want)
	eventually(f.t, "the whole log", func() bool {
		time.Sleep(500 * time.Millisecond)
		output, err := f.admin.RemitCommand("audit", "list", "--fleet", "--json", "--limit", "0").Output()
		if err != nil {
			return false
		}
		var got []string
		for _, line := range decode[[]json.RawMessage](f.t, string(output)) {
			got = append(got, string(line))
		}
		slices.Sort(got)
		return slices.Equal(got, want)
	})
	return len(want)
}

func TestFleetOfFiftyUnderFaults(t *testing.T) {
	f := newFleet(t, 3, 50)
	f.awaitCurrent()
	took := f.awaitRevoke("Task", f.publish("TodoWrite, WebSearch"))
	t.Logf("a revoke was enforced by all 50 members after %v", took)
	if took > *revokeWithin {
		t.Errorf("that is more than %v", *revokeWithin)
	}

	// The node that leads the log's stream dies with lines on their way to it.
	info := f.admin.Run(f.admin.Command("nats", "stream", "info", "REMIT_AUDIT", "--json", "--server", f.servers[0], "--nkey", "admin.nk"))
	leader := int(decode[struct{ Cluster struct{ Leader string } }](t, info).Cluster.Leader[1] - '0')
	f.work()
	_ = f.nodes[leader].end(syscall.SIGKILL)
	f.work()
	t.Logf("with a node dead, after %v", f.awaitRevoke("WebSearch", f.publish("TodoWrite")))

	// Daemons die in the middle of shipping. The ceiling holds without them.
	batch := `{"evaluations":[` + strings.Repeat(useOf("TodoWrite")+",", 499) + useOf("Skill") + `]}`
	for i, m := range f.members[:5] {
		m.request(http.DefaultClient, http.MethodPost, "/access/v1/evaluations", m.token, batch)
		time.Sleep(time.Duration(i) * 10 * time.Millisecond)
		_ = m.daemon.end(syscall.SIGKILL)
		if said := m.hook("Task"); !strings.Contains(said, "fleet policy version") {
			t.Errorf("with its daemon dead, the hook said %s", said)
		}
		m.startDaemon()
	}

	for _, node := range f.nodes {
		_ = node.end(syscall.SIGKILL)
	}
	for outage := time.Now(); time.Since(outage) < 30*time.Second; time.Sleep(2 * time.Second) {
		f.work()
	}
	for i := range f.nodes {
		f.startNode(i)
	}
	f.work()
	f.awaitCurrent()
	t.Logf("the fleet's log holds all %d lines", f.awaitWholeLog())
}

func TestAMemberIsSeenAsSoonAsItJoins(t *testing.T) {
	f := newFleet(t, 1, 1)
	m := f.members[0]
	_ = m.daemon.end(syscall.SIGTERM)
	f.publish("TodoWrite")
	m.Remit("fleet", "join", "--server", f.servers[0], "--creds", f.admin.Path("m0.nk"))
	if s := decode[status](t, f.admin.result("fleet", "status", "--json")); len(s.Members) != 1 || s.Members[0].Version != s.Version {
		t.Errorf("the status is %+v", s)
	}
}

func TestMember(t *testing.T) {
	f := newFleetOn(t, serverConfig{more: "max_payload: 16K"}, 1, 2)
	m := f.members[0]
	f.awaitCurrent()

	// Its credentials let it write neither policy nor another's log, and read no log.
	m.Write("open.yaml", `agents: {"*": {tools: ["*"]}}`)
	asMember := []string{"--server", f.servers[0], "--nkey", f.admin.Path("m0.nk")}
	m.refuses("the key of an admin", m.RemitCommand("fleet", "publish", "open.yaml"))
	m.refuses("the key of an admin", m.RemitCommand("audit", "list", "--fleet"))
	m.refuses("not permitted", m.RemitCommand("fleet", "join", "--server", f.servers[0], "--creds", f.admin.Path("m0.nk"), "--name", "m1"))
	m.refuses("give --creds", m.RemitCommand("fleet", "status", "--server", f.servers[0]))
	for _, subject := range []string{"$KV.REMIT_POLICY.policy", "remit.fleet.audit.m1", "$KV.REMIT_MEMBERS.m1", "$JS.API.STREAM.PURGE.KV_REMIT_POLICY"} {
		m.refuses("permissions violation", m.Command("nats", append([]string{"pub", subject, "x"}, asMember...)...))
	}
	// Nor can it have the server's answer stored as policy, or learn where policy is written.
	m.Run(m.Command("nats", append([]string{"pub", "$JS.API.STREAM.MSG.GET.KV_REMIT_POLICY", `{"seq":1}`, "--reply", "$KV.REMIT_POLICY.policy"}, asMember...)...))
	m.refuses("permissions violation", m.Command("nats", append([]string{"pub", "$JS.API.STREAM.INFO.KV_REMIT_POLICY", "{}"}, asMember...)...))
	if history := f.admin.Run(f.admin.Command("nats", "kv", "history", "REMIT_POLICY", "policy", "--server", f.servers[0], "--nkey", "admin.nk")); strings.Count(history, "PUT") != 1 {
		t.Errorf("the bucket holds %s", history)
	}
	if said := m.Remit("fleet", "status"); !strings.Contains(said, "This machine is m0") || !strings.Contains(said, "holds version 1") {
		t.Errorf("its status: %s", said)
	}

	// A line longer than the server's largest message arrives whole.
	var command strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&command, "/%s%d ", strings.Repeat("x", 40), i)
	}
	hook := m.RemitCommand("hook", "claude-code", "--agent", "dev")
	hook.Stdin = strings.NewReader(fmt.Sprintf(`{"cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`, m.Project, "cat "+command.String()))
	_ = hook.Run()
	if size := len(m.Read(m.RemitHome + "/audit.jsonl")); size < 32<<10 {
		t.Fatalf("the log has only %d bytes", size)
	}
	f.awaitWholeLog()

	// Cut off, it denies once its policy is stale, and recovers by itself.
	f.awaitRevoke("Task", f.publish("TodoWrite", "--max-staleness", "2s"))
	_ = f.nodes[0].end(syscall.SIGKILL)
	eventually(t, "the hook to deny", func() bool { return strings.Contains(m.hook("TodoWrite"), "has not heard from its fleet") })
	f.startNode(0)
	eventually(t, "the member to recover", func() bool { return m.mayUse("TodoWrite") })

	m.Remit("fleet", "leave")
	if !m.mayUse("Task") {
		t.Error("the ceiling outlasts the membership")
	}
}
