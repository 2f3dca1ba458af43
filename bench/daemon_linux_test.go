package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/state/store"
)

// opaBatch asks opaPolicy's question of each item of the input.
const opaBatch = `
permits(q) if data.agents[q.agent].exact[q.asked]
else if strings.any_prefix_match(q.asked, data.agents[q.agent].prefixes)
else := false
batch := [{"decision": permits(q)} | some q in input]`

// remitService is the daemon as it ships: it checks the token, logs each decision and publishes each denial.
func (m machine) remitService(w world, batch int) *service {
	db := store.Open(filepath.Join(filepath.Dir(m.project), "state"))
	check(m.b, db.Update(func(tx *store.Tx) error {
		for agent, held := range w.held {
			for _, permission := range held {
				must(tx.AddRelation(store.Relation{Subject: store.Agent(agent), Permission: permission, Source: store.Manual}))
			}
		}
		return nil
	}))
	check(m.b, db.Close())
	token := strings.TrimSpace(string(m.run(m.command("remit", "daemon", "token"))))
	s := m.serve(batch, func(address string) *exec.Cmd {
		return m.command("remit", "daemon", "run", "--http", address, "--nats", "127.0.0.1:0")
	})
	path, wrap := "/access/v1/evaluation", "%s"
	if batch > 1 {
		path, wrap = "/access/v1/evaluations", `{"evaluations":[%s]}`
	}
	s.addAll(path, token, wrap, w, func(q question) string {
		return fmt.Sprintf(`{"subject":{"type":"agent","id":%q},"action":{"name":%q},"resource":{"type":%q,"id":%q}}`,
			q.agent, q.asked.Relation, q.asked.Object.Type, q.asked.Object.ID)
	})
	return s
}

// opaService is an OPA server, which checks no token.
func (m machine) opaService(w world, batch int, flags ...string) *service {
	check(m.b, os.WriteFile(filepath.Join(m.project, "data.json"), must(json.Marshal(opaData(w))), 0o644))
	check(m.b, os.WriteFile(filepath.Join(m.project, "relations.rego"), []byte(opaPolicy+opaBatch), 0o644))
	s := m.serve(batch, func(address string) *exec.Cmd {
		return m.command("opa", append([]string{
			"run", "--server", "--addr", address, "--skip-version-check", "data.json", "relations.rego",
		}, flags...)...)
	})
	path, wrap := "/v1/data/relations/allow", `{"input":%s}`
	if batch > 1 {
		path, wrap = "/v1/data/relations/batch", `{"input":[%s]}`
	}
	s.addAll(path, "none", wrap, w, func(q question) string { return fmt.Sprintf(`{"agent":%q,"asked":%q}`, q.agent, q.asked) })
	return s
}

// BenchmarkHTTP reports the decisions a second of the daemon and of an OPA server: tuned
// and silent, as it comes, and tuned with its decision log on.
func BenchmarkHTTP(b *testing.B) {
	m, w := newMachine(b, nil), newWorld(100)
	install := exec.Command("go", "install", "github.com/open-policy-agent/opa@v1.22.4")
	install.Env = append(os.Environ(), "GOBIN="+m.bin)
	m.run(install)
	tuned := []string{"--log-level=error", "--optimize-store-for-read-speed"}
	logging := append([]string{"--set=decision_logs.console=true"}, tuned...)
	for _, peer := range []struct {
		name  string
		batch int
		flags []string
	}{
		{"single/opa-tuned", 1, tuned}, {"single/opa-default", 1, nil}, {"single/opa-logging", 1, logging},
		{"batch/opa-tuned", 64, tuned}, {"batch/opa-logging", 64, logging},
	} {
		b.Run(peer.name, func(b *testing.B) {
			m.b = b
			want, remit, opa := remitEngine(w), m.remitService(w, peer.batch), m.opaService(w, peer.batch, peer.flags...)
			own, theirs := medians(b, func() { remit.load(want) }, func() { opa.load(want) })
			b.ReportMetric(connections*questionCount/own.Seconds(), "remit/s")
			b.ReportMetric(connections*questionCount/theirs.Seconds(), "peer/s")
			b.ReportMetric(float64(theirs)/float64(own), "times")
			// This counts what a server does after it has answered, and holds on a busy machine.
			b.ReportMetric(opa.processorTicks()/remit.processorTicks(), "times-by-cpu")
		})
	}
	b.Run("single/empty-server-beside-opa-tuned", func(b *testing.B) {
		m.b = b
		want, opa := remitEngine(w), m.opaService(w, 1, tuned...)
		empty := m.serve(1, func(address string) *exec.Cmd { return m.command("emptyserver", address) })
		empty.requests = opa.requests
		own, theirs := medians(b, func() { empty.load(func(int) bool { return false }) }, func() { opa.load(want) })
		b.ReportMetric(float64(theirs)/float64(own), "times")
	})
}

// BenchmarkDaemonMemory reports the most memory that the daemon holds while it answers for 100,000 relations.
func BenchmarkDaemonMemory(b *testing.B) {
	for _, agents := range []int{1000, 1} {
		b.Run(fmt.Sprint("agents=", agents), func(b *testing.B) {
			w := newWorldOf(100_000, agents)
			want, remit := remitEngine(w), newMachine(b, nil).remitService(w, 1)
			for b.Loop() {
				remit.load(want)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(remit.megabytes("VmHWM"), "peak-MB")
			b.ReportMetric(remit.megabytes("VmRSS"), "final-MB")
		})
	}
}
