package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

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
				if bytes.Count(body.Bytes(), []byte(":true"))-bytes.Count(body.Bytes(), []byte(`"approvable":true`)) != allowed {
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
