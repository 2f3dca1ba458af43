package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// echoMachine has the starter policy, with the echo server granted besides.
func echoMachine(b *testing.B) (direct, governed *exec.Cmd) {
	m := newMachine(b, nil)
	m.run(exec.Command("go", "build", "-o", m.bin, "./testdata/echo"))
	m.run(m.command("remit", "init", "--agent", "dev"))
	m.run(m.command("remit", "permissions", "grant", "agent:dev", "use", "tool:mcp__echo__*"))
	m.run(m.command("remit", "grants", "add", "agent:dev", "--id", "echo", "--endpoint", "mcp:echo", "--allow", "action"))
	return m.command("echo"), m.command("remit", "mcp", "--agent", "dev", "--", filepath.Join(m.bin, "echo"))
}

// sdkClient starts a server, and returns what makes one call to it.
func sdkClient(b *testing.B, server *exec.Cmd) (call func()) {
	// Both sides speak the revision that the gateway does.
	options := &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), &mcp.CommandTransport{Command: server}, options)
	check(b, err)
	b.Cleanup(func() { session.Close() })
	params := &mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"text": "hello"}}
	return func() {
		result, err := session.CallTool(b.Context(), params)
		check(b, err)
		if text := result.Content[0].(*mcp.TextContent).Text; text != "hello" {
			b.Fatal(text)
		}
	}
}

// bareClient is sdkClient with next to no cost of its own, which makes the gateway's count for more.
func bareClient(b *testing.B, server *exec.Cmd) (call func()) {
	in, err := server.StdinPipe()
	check(b, err)
	out, err := server.StdoutPipe()
	check(b, err)
	check(b, server.Start())
	b.Cleanup(func() {
		in.Close()
		check(b, server.Wait())
	})
	replies, id := bufio.NewReader(out), 0
	request := func(method, params, want string) {
		id++
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		if reply, err := replies.ReadSlice('\n'); !bytes.Contains(reply, []byte(want)) {
			b.Fatal(string(reply), err)
		}
	}
	request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`, "serverInfo")
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return func() { request("tools/call", `{"name":"echo","arguments":{"text":"hello"}}`, `"text":"hello"`) }
}

// BenchmarkGateway times a judged and logged call over stdio, beside the same call made directly.
func BenchmarkGateway(b *testing.B) {
	for name, client := range map[string]func(*testing.B, *exec.Cmd) func(){"sdk": sdkClient, "bare": bareClient} {
		b.Run("client="+name, func(b *testing.B) {
			direct, governed := echoMachine(b)
			race(b, client(b, governed), client(b, direct))
		})
	}
}

// BenchmarkGatewayMemory compares the gateway's resident memory after 100,000 calls with that after the first 10,000.
func BenchmarkGatewayMemory(b *testing.B) {
	for b.Loop() {
		_, governed := echoMachine(b)
		call := bareClient(b, governed)
		after := func(calls int) float64 {
			for range calls {
				call()
			}
			ps := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(governed.Process.Pid))
			ps.Stderr = os.Stderr
			output, err := ps.Output()
			check(b, err)
			kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
			check(b, err)
			return kibibytes / 1024
		}
		early, late := after(10_000), after(90_000)
		b.ReportMetric(early, "early-MiB")
		b.ReportMetric(late, "late-MiB")
		b.ReportMetric(late/early, "ratio")
	}
	b.ReportMetric(0, "ns/op")
}
