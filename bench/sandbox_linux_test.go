package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// newShop returns a small Go project just after `remit init`.
func newShop(b *testing.B) machine {
	// The starter grants /tmp. A home inside it would be writable, as no real one is, and need placeholders of its own.
	b.Setenv("TMPDIR", "/var/tmp")
	m := newMachine(b, map[string]string{
		".env": "KEY=1\n", "go.mod": "module shop\n\ngo 1.22\n",
		"main.go": "package main\n\nimport \"encoding/json\"\n\nfunc main() { println(json.Valid(nil)) }\n",
	})
	m.run(m.command("remit", "init", "--agent", "dev"))
	return m
}

func (m machine) bare(command ...string) func() {
	return func() { m.run(m.command(command[0], command[1:]...)) }
}

func (m machine) confined(command ...string) func() {
	return m.bare(append([]string{"remit", "run", "--agent", "dev", "--"}, command...)...)
}

// BenchmarkSandboxStart compares `remit run` under the starter policy with its peers.
func BenchmarkSandboxStart(b *testing.B) {
	m := newShop(b)
	// Remit cannot know what a script does, so it takes the whole set-up, placeholders included.
	const script = "./nothing"
	check(b, os.WriteFile(filepath.Join(m.project, script), []byte("#!/bin/sh\n"), 0o755))

	bubblewrap := m.bare("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--bind", m.project, m.project, "--dev", "/dev", "--proc", "/proc", script)

	b.Run("bubblewrap", func(b *testing.B) { race(b, m.confined(script), bubblewrap) })
	b.Run("bubblewrap, a session's later call", func(b *testing.B) {
		race(b, m.bare("remit", "run", "--agent", "dev", "--session", "s", "--idle", "1s", "--", script), bubblewrap)
	})
	b.Run("sandbox-runtime", func(b *testing.B) {
		peer, settings := m.npmInstall("@anthropic-ai/sandbox-runtime", "srt"), filepath.Join(b.TempDir(), "settings.json")
		check(b, os.WriteFile(settings, fmt.Appendf(nil, `{"network": {"allowedDomains": ["example.com"], "deniedDomains": []},
			"filesystem": {"denyRead": [".env"], "allowWrite": [%q], "denyWrite": []}}`, m.project), 0o644))
		race(b, m.confined(script), m.bare(peer, "--settings", settings, script))
	})
}

// BenchmarkSandboxBuild compiles a program and the standard packages that it uses, inside and outside.
func BenchmarkSandboxBuild(b *testing.B) {
	m, build := newShop(b), []string{"go", "build", "-a", "-o", "/dev/null", "."}
	race(b, m.confined(build...), m.bare(build...))
}
