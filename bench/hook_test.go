package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkHook times a whole remit-hook process under the starter policy, with its log
// line or its record for the launcher, beside an empty Go program and another hook. All the relations are the agent's own.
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

		launcher := filepath.Join(filepath.Dir(m.project), "state/launchers/claude-code")
		m.env = append(m.env, "CLAUDE_PROJECT_DIR="+m.project, "CLAUDE_CODE_SHELL_PREFIX="+launcher)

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

// BenchmarkHookElsewhere times what the user's entries add in a folder that no policy governs.
func BenchmarkHookElsewhere(b *testing.B) {
	m := newMachine(b, nil)
	m.run(m.command("remit", "init", "--agent", "dev"))
	launcher := filepath.Join(filepath.Dir(m.project), "state/launchers/claude-code")
	m.project = b.TempDir()
	m.env = append(m.env, "AI_AGENT=claude-code_agent", "SHELL=/bin/sh")
	run := func(program string, arguments ...string) func() {
		return func() {
			command := m.command(program, arguments...)
			command.Stdin = strings.NewReader(fmt.Sprintf(`{"cwd":%q,"tool_name":"Bash","tool_input":{"command":"ls"}}`, m.project))
			if output := m.run(command); len(output) > 0 {
				b.Fatalf("%s printed %s", program, output)
			}
		}
	}
	b.Run("hook/empty", func(b *testing.B) { race(b, run("remit-hook", "claude-code"), run("empty")) })
	// This includes the prefix's script, and a shell that does nothing.
	b.Run("launcher/empty", func(b *testing.B) { race(b, run(launcher, ":"), run("empty")) })
}
