package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/remit/internal/store"
)

// opaBatch asks opaPolicy's question of each item of the input.
const opaBatch = `
permits(q) if data.agents[q.agent].exact[q.asked]
else if strings.any_prefix_match(q.asked, data.agents[q.agent].prefixes)
else := false
batch := [{"decision": permits(q)} | some q in input]`

// service is a server under load, and the world's questions as requests to it.
type service struct {
	b       *testing.B
	process *os.Process
	address string
	// batch is how many questions each request holds.
	batch    int
	requests [][]byte
}

func (m machine) serve(batch int, command func(address string) *exec.Cmd) *service {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s := &service{b: m.b, batch: batch, address: listener.Addr().String()}
	check(m.b, listener.Close())
	server := command(s.address)
	output := must(os.CreateTemp(m.b.TempDir(), "output"))
	defer output.Close()
	server.Stdout, server.Stderr = output, output
	check(m.b, server.Start())
	m.b.Cleanup(func() { _, _ = server.Process.Signal(syscall.SIGTERM), server.Wait() })
	s.process = server.Process
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", s.address); err == nil {
			check(m.b, conn.Close())
			return s
		}
	}
	m.b.Fatalf("%s did not start: %s", server, must(os.ReadFile(output.Name())))
	return nil
}

// addAll makes the requests: each question alone, or a batch of them, in the place of the %s in wrap.
func (s *service) addAll(path, token, wrap string, w world, spell func(question) string) {
	for questions := range slices.Chunk(w.questions, s.batch) {
		items := make([]string, len(questions))
		for i, q := range questions {
			items[i] = spell(q)
		}
		s.add(path, token, fmt.Sprintf(wrap, strings.Join(items, ",")))
	}
}

func (s *service) add(path, token, body string) {
	s.requests = append(s.requests, fmt.Appendf(nil,
		"POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		path, s.address, token, len(body), body))
}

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
	type holdings struct {
		Exact    map[string]bool `json:"exact"`
		Prefixes []string        `json:"prefixes"`
	}
	agents := map[string]holdings{}
	for agent, held := range w.held {
		exact, patterns := flatten(held)
		h := holdings{Exact: map[string]bool{}}
		for _, permission := range exact {
			h.Exact[permission] = true
		}
		for _, pattern := range patterns {
			h.Prefixes = append(h.Prefixes, strings.TrimSuffix(pattern, "*"))
		}
		agents[agent] = h
	}
	check(m.b, os.WriteFile(filepath.Join(m.project, "data.json"), must(json.Marshal(map[string]map[string]holdings{"agents": agents})), 0o644))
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

// load asks every question on each of several connections, and checks each answer.
// The client is as light as can be, since it shares the servers' processors.
func (s *service) load(want engine) {
	var clients sync.WaitGroup
	for range connections {
		clients.Go(func() {
			conn := must(net.Dial("tcp", s.address))
			defer conn.Close()
			reader := bufio.NewReader(conn)
			var body bytes.Buffer
			for i, request := range s.requests {
				must(conn.Write(request))
				readResponse(reader, &body)
				allowed := 0
				for index := range s.batch {
					if want(i*s.batch + index) {
						allowed++
					}
				}
				if bytes.Count(body.Bytes(), []byte(":true")) != allowed {
					s.b.Errorf("%s\nwas answered %s", request, &body)
					return
				}
			}
		})
	}
	clients.Wait()
}

const connections = 16

func readResponse(reader *bufio.Reader, body *bytes.Buffer) {
	length := int64(-1)
	for line := must(reader.ReadSlice('\n')); len(line) > len("\r\n"); line = must(reader.ReadSlice('\n')) {
		if digits, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			length = must(strconv.ParseInt(string(bytes.TrimSpace(digits)), 10, 64))
		}
	}
	if body.Reset(); length >= 0 {
		must(io.CopyN(body, reader, length))
		return
	}
	must(body.ReadFrom(httputil.NewChunkedReader(reader)))
	must(reader.Discard(len("\r\n")))
}

// megabytes returns a figure of the process's status: VmRSS, or its peak VmHWM.
func (s *service) megabytes(field string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Pid)))), field+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) * 1024 / 1e6
}

// processorTicks returns the time that the process has run for, in user and kernel mode.
func (s *service) processorTicks() float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.process.Pid)))), ") ")
	fields := strings.Fields(rest)
	return must(strconv.ParseFloat(fields[11], 64)) + must(strconv.ParseFloat(fields[12], 64))
}

// BenchmarkHTTP reports the decisions a second of the daemon and of an OPA server: tuned
// and silent, as it comes, and tuned with its decision log on. Try it with -benchtime 10x.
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
