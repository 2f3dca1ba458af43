package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkSandbox compares `remit run` under the starter policy with its
// peers. It needs Debian's bubblewrap, socat and ripgrep, and npm.
func BenchmarkSandbox(b *testing.B) {
	m := newMachine(b, map[string]string{
		".env": "KEY=1\n", "go.mod": "module shop\n\ngo 1.22\n",
		"main.go": "package main\n\nimport \"encoding/json\"\n\nfunc main() { println(json.Valid(nil)) }\n",
	})
	m.run(m.command("remit", "init", "--agent", "dev"))
	confined := func(command ...string) func() {
		return func() { m.run(m.command("remit", append([]string{"run", "--agent", "dev", "--"}, command...)...)) }
	}
	bare := func(program string, arguments ...string) func() {
		return func() { m.run(m.command(program, arguments...)) }
	}
	// Remit cannot see through this command, so it takes the whole set-up, placeholders included.
	opaque := []string{"sh", "-c", "exec $0", "true"}

	b.Run("start/bubblewrap", func(b *testing.B) {
		race(b, confined(opaque...), bare("bwrap", append([]string{
			"--unshare-all", "--ro-bind", "/", "/", "--bind", m.project, m.project, "--dev", "/dev", "--proc", "/proc",
		}, opaque...)...))
	})
	b.Run("start/sandbox-runtime", func(b *testing.B) {
		peer, settings := m.npmInstall("@anthropic-ai/sandbox-runtime", "srt"), filepath.Join(b.TempDir(), "settings.json")
		check(b, os.WriteFile(settings, fmt.Appendf(nil, `{"network": {"allowedDomains": ["example.com"], "deniedDomains": []},
			"filesystem": {"denyRead": [".env"], "allowWrite": [%q], "denyWrite": []}}`, m.project), 0o644))
		race(b, confined(opaque...), bare(peer, "--settings", settings, "true"))
	})
	b.Run("go-build", func(b *testing.B) {
		race(b, confined("go", "build", "-a", "-o", "/dev/null", "."), bare("go", "build", "-a", "-o", "/dev/null", "."))
	})
}
