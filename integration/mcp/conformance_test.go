//go:build integration

package mcp

import (
	"bufio"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"example.com/remit/integration/harness"
)

const everythingPolicy = `
agents:
  dev:
    tools: [mcp__everything__*]
    grants: [{id: all, endpoints: {allow: ["mcp:everything"]}, allowed: [read, action]}]
`

func background(t *testing.T, command *exec.Cmd) {
	command.Cancel, command.WaitDelay = nil, 0
	must(t, command.Start())
	t.Cleanup(func() {
		must(t, command.Process.Signal(syscall.SIGTERM))
		_ = command.Wait()
	})
}

// listening starts a gateway that serves HTTP, and returns a URL that holds its token.
func listening(t *testing.T, w *harness.World, server ...string) string {
	command := w.RemitCommand(append([]string{"mcp", "--json", "--name", "everything", "--listen", ":0"}, server...)...)
	command.Stderr = t.Output()
	stdout, err := command.StdoutPipe()
	must(t, err)
	background(t, command)
	var address struct{ URL, Token string }
	must(t, json.NewDecoder(bufio.NewReader(stdout)).Decode(&address))
	return address.URL + "?token=" + address.Token
}

// passed runs the suite, and returns the scenarios in which no check failed.
func passed(t *testing.T, w *harness.World, url string) (scenarios []string) {
	node := os.Getenv("INTEGRATION_NODE_22")
	if node == "" {
		t.Fatal("there is no Node 22: run these tests with scripts/integration")
	}
	// It exits with 1 if any scenario fails, as some may without the gateway.
	output, _ := w.Command(node, w.NodeModule(".bin/conformance"), "server", "--suite", "all", "--url", url).CombinedOutput()
	for _, line := range regexp.MustCompile(`(?m)^([✓✗]) (\S+): .*`).FindAllStringSubmatch(string(output), -1) {
		if line[1] == "✓" {
			scenarios = append(scenarios, line[2])
		} else {
			t.Log(line[0])
		}
	}
	if len(scenarios) == 0 {
		t.Fatalf("nothing passed:\n%s", output)
	}
	t.Logf("%d scenarios passed", len(scenarios))
	return scenarios
}

func TestConformance(t *testing.T) {
	w := newWorld(t, everythingPolicy)
	server := filepath.Join(t.TempDir(), "everything")
	w.Run(exec.Command("go", "build", "-o", server, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := free.Addr().String()
	must(t, free.Close())
	background(t, w.Command(server, "-http="+address, "-stateless=false"))
	eventually(t, "the server", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})

	url := "http://" + address + "/mcp"
	direct := strings.Join(passed(t, w, url), " ")
	for name, upstream := range map[string][]string{"http": {"--url", url}, "stdio": {"--", server}} {
		t.Run(name, func(t *testing.T) {
			if relayed := strings.Join(passed(t, w, listening(t, w, upstream...)), " "); relayed != direct {
				t.Errorf("through the gateway these pass:\n%s\nand without it:\n%s", relayed, direct)
			}
		})
	}
}
