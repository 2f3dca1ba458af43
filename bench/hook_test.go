package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkHook times a whole remit-hook process under the starter policy, log
// line included, beside an empty Go program and another hook. All the relations are the agent's own.
func BenchmarkHook(b *testing.B) {
	for _, relations := range []int{100, 100_000} {
		m := newMachine(b, map[string]string{"go.mod": "module shop\n", "main.go": "package main\n"})
		m.run(m.command("remit", "init", "--agent", "dev"))
		var sessions strings.Builder
		for i := range relations {
			fmt.Fprintf(&sessions, "s%d, ", i)
		}
		file := filepath.Join(m.project, "remit.yaml")
		starter, err := os.ReadFile(file)
		check(b, err)
		check(b, os.WriteFile(file, fmt.Appendf(starter, "    allowedSessions: [%s]\n", sessions.String()), 0o644))
		m.run(m.command("remit", "permissions", "sync"))

		for _, call := range [][2]string{
			{"Read", fmt.Sprintf(`{"file_path":%q}`, filepath.Join(m.project, "main.go"))},
			{"Bash", `{"command":"git status --short && grep -n func main.go | head -5"}`},
		} {
			event := fmt.Sprintf(`{"session_id":"s","cwd":%q,"hook_event_name":"PreToolUse","tool_name":%q,"tool_input":%s}`, m.project, call[0], call[1])
			feed := func(program string, arguments ...string) []byte {
				command := m.command(program, arguments...)
				command.Stdin = strings.NewReader(event)
				return m.run(command)
			}
			remit := func() {
				if reply := feed("remit-hook", "claude-code"); !bytes.Contains(reply, []byte(`"permissionDecision":"allow"`)) {
					b.Fatalf("not allowed: %s", reply)
				}
			}
			b.Run(fmt.Sprintf("relations=%d/%s/empty", relations, call[0]), func(b *testing.B) { race(b, remit, func() { feed("empty") }) })
			if relations == 100 && call[0] == "Bash" {
				b.Run("relations=100/Bash/cc-safety-net", func(b *testing.B) {
					peer := m.npmInstall("cc-safety-net", "cc-safety-net")
					race(b, remit, func() { feed(peer, "hook", "--claude-code") })
				})
			}
		}
	}
}
