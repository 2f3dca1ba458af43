package bench

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/policy/secret"
)

// BenchmarkMasker passes source code, with a credential in every 64 KiB, by a masker that knows 1,000.
func BenchmarkMasker(b *testing.B) {
	var known []secret.Credential
	for i := range 1000 {
		known = append(known, secret.Credential{Value: []string{"", "sk_live_", "ghp_", "AKIA"}[i%4] + rand.Text()})
	}
	var output []byte
	for _, name := range must(filepath.Glob("../internal/*/*.go")) {
		output = append(output, must(os.ReadFile(name))...)
	}
	for at := 0; at+64 < len(output); at += 64 << 10 {
		copy(output[at:], known[at%len(known)].Value)
	}
	w := secret.Writer{Masker: secret.NewMasker(known), Out: io.Discard}
	b.SetBytes(int64(len(output)))
	b.ReportAllocs()
	for b.Loop() {
		must(w.Write(output))
	}
	if w.Count < b.N {
		b.Fatal("nothing was masked")
	}
}

// newSecretShop returns a project whose .env is in the first of so many commits.
func newSecretShop(b *testing.B, commits int) machine {
	b.Setenv("TMPDIR", "/var/tmp")
	m := newMachine(b, map[string]string{".env": "API_KEY=k9Xw2mQ7vB4nZ5r8\n"})
	var history bytes.Buffer
	for i := range commits {
		name, content := fmt.Sprintf("src/%d/%d.go", i%50, i%1000), fmt.Sprint(i)
		if i == 0 {
			name, content = ".env", "API_KEY=Hj5t8Ru2Ew7Qa4Sd"
		}
		fmt.Fprintf(&history, "commit refs/heads/main\ncommitter t <t@example.com> %d +0000\ndata 0\nM 644 inline %s\ndata %d\n%s\n", i, name, len(content), content)
	}
	load := m.command("git", "fast-import", "--quiet")
	load.Stdin = &history
	m.run(load)
	m.run(m.command("remit", "init", "--agent", "dev"))
	return m
}

// masked runs a command as the launcher does once it has judged it.
func (m machine) masked(command ...string) []byte {
	home := filepath.Join(filepath.Dir(m.project), "state")
	return m.run(m.command("remit-hook", append([]string{"--mask", "run", home, "dev", "", "", "s", m.project, "0s"}, command...)...))
}

// BenchmarkMaskedCall compares a session's later call in the sandbox with the same call through
// a launcher that only replaces itself, and then a history of 100,000 commits with one of a single commit.
func BenchmarkMaskedCall(b *testing.B) {
	call := func(m machine) string {
		return "exec " + filepath.Join(m.bin, "remit") + " run --agent dev --session s --idle 2s -- echo Hj5t8Ru2Ew7Qa4Sd"
	}
	masking := func(m machine) func() {
		return func() {
			if output := m.masked("/bin/sh", "-c", call(m)); !strings.HasPrefix(string(output), secret.Masked) {
				b.Fatalf("not masked: %s", output)
			}
		}
	}
	short := newSecretShop(b, 1)
	b.Run("unmasked", func(b *testing.B) {
		// With a home that governs nothing, the launcher starts the text as it is.
		noHome := b.TempDir()
		race(b, masking(short), func() {
			launch := short.command("remit-hook", "--launch", "claude-code", noHome, call(short))
			launch.Env = append(launch.Env, "AI_AGENT=x_harness")
			short.run(launch)
		})
	})
	b.Run("100,000 commits", func(b *testing.B) { race(b, masking(newSecretShop(b, 100_000)), masking(short)) })
}
