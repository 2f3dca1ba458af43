package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/remit/internal/store"
)

// service is a server under load, and the world's questions as requests to it.
type service struct {
	b        *testing.B
	process  *os.Process
	address  string
	requests [][]byte
}

func (m machine) serve(command func(address string) *exec.Cmd) *service {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s := &service{b: m.b, address: listener.Addr().String()}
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

func (s *service) add(path, token, body string) {
	s.requests = append(s.requests, fmt.Appendf(nil,
		"POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		path, s.address, token, len(body), body))
}

// remitService is the daemon as it ships: it checks the token, logs each decision and publishes each denial.
func (m machine) remitService(w world) *service {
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
	s := m.serve(func(address string) *exec.Cmd {
		return m.command("remit", "daemon", "run", "--http", address, "--nats", "127.0.0.1:0")
	})
	for _, q := range w.questions {
		s.add("/access/v1/evaluation", token, fmt.Sprintf(`{"subject":{"type":"agent","id":%q},"action":{"name":%q},"resource":{"type":%q,"id":%q}}`,
			q.agent, q.asked.Relation, q.asked.Object.Type, q.asked.Object.ID))
	}
	return s
}

// opaService is an OPA server tuned for speed, which checks no token.
func (m machine) opaService(w world, flags ...string) *service {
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
	check(m.b, os.WriteFile(filepath.Join(m.project, "relations.rego"), []byte(opaPolicy), 0o644))
	s := m.serve(func(address string) *exec.Cmd {
		return m.command("opa", append([]string{
			"run", "--server", "--addr", address, "--skip-version-check", "--log-level=error", "--optimize-store-for-read-speed", "data.json", "relations.rego",
		}, flags...)...)
	})
	for _, q := range w.questions {
		s.add("/v1/data/relations/allow", "none", fmt.Sprintf(`{"input":{"agent":%q,"asked":%q}}`, q.agent, q.asked))
	}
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
			reader, body := bufio.NewReader(conn), make([]byte, 4096)
			for i, request := range s.requests {
				must(conn.Write(request))
				length := 0
				for line := must(reader.ReadSlice('\n')); len(line) > len("\r\n"); line = must(reader.ReadSlice('\n')) {
					if digits, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
						length = must(strconv.Atoi(string(bytes.TrimSpace(digits))))
					}
				}
				must(io.ReadFull(reader, body[:length]))
				if bytes.Contains(body[:length], []byte(":true")) != want(i) {
					s.b.Errorf("%s\nwas answered %s", request, body[:length])
					return
				}
			}
		})
	}
	clients.Wait()
}

const connections = 16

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

// BenchmarkHTTP reports the decisions a second of the daemon and of an OPA server,
// which has its decision log off and then on. Try it with -benchtime 10x.
func BenchmarkHTTP(b *testing.B) {
	m, w := newMachine(b, nil), newWorld(100)
	install := exec.Command("go", "install", "github.com/open-policy-agent/opa@v1.22.4")
	install.Env = append(os.Environ(), "GOBIN="+m.bin)
	m.run(install)
	for _, peer := range []struct {
		name  string
		flags []string
	}{{"opa", nil}, {"opa-logging", []string{"--set=decision_logs.console=true"}}} {
		b.Run(peer.name, func(b *testing.B) {
			m.b = b
			want, remit, opa := remitEngine(w), m.remitService(w), m.opaService(w, peer.flags...)
			own, theirs := medians(b, func() { remit.load(want) }, func() { opa.load(want) })
			b.ReportMetric(connections*questionCount/own.Seconds(), "remit/s")
			b.ReportMetric(connections*questionCount/theirs.Seconds(), "peer/s")
			b.ReportMetric(float64(theirs)/float64(own), "times")
			// This counts what a server does after it has answered, and holds on a busy machine.
			b.ReportMetric(opa.processorTicks()/remit.processorTicks(), "times-by-cpu")
		})
	}
}

// BenchmarkDaemonMemory reports the most memory that the daemon holds while it answers for 100,000 relations.
func BenchmarkDaemonMemory(b *testing.B) {
	for _, agents := range []int{1000, 1} {
		b.Run(fmt.Sprint("agents=", agents), func(b *testing.B) {
			w := newWorldOf(100_000, agents)
			want, remit := remitEngine(w), newMachine(b, nil).remitService(w)
			for b.Loop() {
				remit.load(want)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(remit.megabytes("VmHWM"), "peak-MB")
			b.ReportMetric(remit.megabytes("VmRSS"), "final-MB")
		})
	}
}
