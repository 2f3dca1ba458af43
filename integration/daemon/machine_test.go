//go:build integration

package daemon

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/remit/integration/harness"
)

const devPolicy = "agents: {dev: {tools: [TodoWrite, WebSearch, Task]}}"

// machine is a world with a daemon.
type machine struct {
	*harness.World
	t          *testing.T
	daemon     *process
	nats       string
	url, token string
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	m := &machine{World: harness.NewWorld(t, map[string]string{"remit.yaml": devPolicy}), t: t, nats: freeAddress(t)}
	m.Remit("permissions", "sync", "remit.yaml")
	m.token = strings.TrimSpace(m.Remit("daemon", "token"))
	return m
}

func (m *machine) startDaemon(flags ...string) {
	m.t.Helper()
	m.daemon = start(m.t, m.RemitCommand(append([]string{"daemon", "run", "--http", "127.0.0.1:0", "--nats", m.nats}, flags...)...))
	eventually(m.t, "the daemon to start", func() bool {
		said := m.daemon.said()
		if strings.Contains(said, "remit: ") {
			m.t.Fatal(said)
		}
		return strings.Contains(said, "msg=started")
	})
	m.url = decode[struct{ URL string }](m.t, m.Remit("daemon", "status", "--json")).URL
}

// result runs remit, which must succeed, and returns its standard output.
func (m *machine) result(arguments ...string) string {
	m.t.Helper()
	command := m.RemitCommand(arguments...)
	var hints strings.Builder
	command.Stderr = &hints
	output, err := command.Output()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", command, err, &hints)
	}
	return string(output)
}

// refuses runs a command that must fail, and say this.
func (m *machine) refuses(want string, command *exec.Cmd) {
	m.t.Helper()
	if output, err := command.CombinedOutput(); err == nil || !strings.Contains(strings.ToLower(string(output)), strings.ToLower(want)) {
		m.t.Errorf("%s: %v, %s; want %q", command, err, output, want)
	}
}

// hook has the agent dev use a tool, and returns all that the hook said.
func (m *machine) hook(tool string) string {
	command := m.Command(filepath.Join(m.Bin, "remit-hook"), "claude-code", "--agent", "dev")
	command.Env = append(command.Env, "REMIT_HOME="+m.RemitHome)
	command.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"s","cwd":%q,"tool_name":%q,"tool_input":{}}`, m.Project, tool))
	output, _ := command.CombinedOutput()
	return string(output)
}

func (m *machine) request(client *http.Client, method, path, token, body string) (header http.Header, answer string) {
	m.t.Helper()
	request, _ := http.NewRequestWithContext(m.t.Context(), method, m.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("X-Request-ID", "r1")
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		m.t.Fatal(err)
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.Header, fmt.Sprintf("%d %s", response.StatusCode, content)
}

func useOf(tool string) string {
	return `{"subject":{"type":"agent","id":"dev"},"action":{"name":"use"},"resource":{"type":"tool","id":"` + tool + `"}}`
}

// mayUse asks the HTTP API whether the agent dev may use a tool.
func (m *machine) mayUse(tool string) bool {
	m.t.Helper()
	_, answer := m.request(http.DefaultClient, http.MethodPost, "/access/v1/evaluation", m.token, useOf(tool))
	return decode[struct{ Decision bool }](m.t, strings.TrimPrefix(answer, "200 ")).Decision
}

// natsCommand prepares a run of the nats command against the machine's own server.
func (m *machine) natsCommand(arguments ...string) *exec.Cmd {
	return m.Command("nats", append(arguments, "--server", "nats://"+m.nats)...)
}

func (m *machine) withToken(arguments ...string) *exec.Cmd {
	return m.natsCommand(append(arguments, "--user", "remit", "--password", m.token)...)
}

// subscriber is a run of `nats sub`.
type subscriber struct{ *process }

func (m *machine) subscribe(command *exec.Cmd) subscriber {
	m.t.Helper()
	s := subscriber{start(m.t, command)}
	eventually(m.t, "nats to subscribe", func() bool { return strings.Contains(s.said(), "Subscribing on") })
	// It says so just before the server knows.
	time.Sleep(300 * time.Millisecond)
	return s
}

// await returns the JSON messages received, once one of them holds this text.
func (s subscriber) await(t *testing.T, text string) (messages []string) {
	t.Helper()
	eventually(t, "a message with "+text, func() bool { return strings.Contains(s.said(), text) })
	for line := range strings.Lines(s.said()) {
		if strings.HasPrefix(line, "{") {
			messages = append(messages, line)
		}
	}
	return messages
}
