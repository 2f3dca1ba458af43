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
	"time"

	"example.com/remit/internal/policy/secret"
)

// sourceWith returns some megabytes of source code, with one of the credentials in every 64 KiB.
func sourceWith(known []string) (output []byte) {
	for _, name := range must(filepath.Glob("../internal/*/*/*.go")) {
		output = append(output, must(os.ReadFile(name))...)
	}
	for at := 0; at+64 < len(output); at += 64 << 10 {
		copy(output[at:], known[at>>16%len(known)])
	}
	return output
}

func thousandCredentials() (known []string) {
	for i := range 1000 {
		known = append(known, []string{"", "sk_live_", "ghp_", "AKIA"}[i%4]+rand.Text())
	}
	return known
}

// BenchmarkMasker passes source code by a masker that knows 1,000 credentials.
func BenchmarkMasker(b *testing.B) {
	values := thousandCredentials()
	known, output := make([]secret.Credential, len(values)), sourceWith(values)
	for i, value := range values {
		known[i].Value = value
	}
	w := secret.Writer{Masker: secret.NewMasker(known), Out: io.Discard}
	must(w.Write(output))
	b.SetBytes(int64(len(output)))
	b.ReportAllocs()
	for b.Loop() {
		must(w.Write(output))
	}
	if w.Count < b.N {
		b.Fatal("nothing was masked")
	}
}

// masked is inSession for a call that the launcher starts, whose output the session server masks.
func (m machine) masked(command ...string) []string {
	return append([]string{"run", "--agent", "dev", "--session", "s", "--idle", "20s", "--judged", strings.Join(command, " "), "--"}, command...)
}

// BenchmarkMaskedStream has a call in the sandbox print a gigabyte, and compares the session's memory with that after a megabyte.
func BenchmarkMaskedStream(b *testing.B) {
	known := thousandCredentials()
	source, m := sourceWith(known), newShop(b)
	check(b, os.WriteFile(filepath.Join(m.project, ".env"), []byte("API_KEY="+strings.Join(known, "\nAPI_KEY=")), 0o644))
	check(b, os.WriteFile(filepath.Join(m.project, "log"), source, 0o644))
	if output := m.run(m.command("remit", m.masked("cat", "log")...)); bytes.Count(output, []byte(secret.Masked)) < len(source)>>16 {
		b.Fatal("the output was not masked")
	}
	_, before := m.sessionUse()
	copies := 1 << 30 / len(source)
	b.SetBytes(int64(copies * len(source)))
	for b.Loop() {
		check(b, m.command("remit", m.masked(append([]string{"cat"}, strings.Fields(strings.Repeat("log ", copies))...)...)...).Run())
	}
	_, after := m.sessionUse()
	b.ReportMetric(float64(after-before)/1024, "MB-more-memory")
}

const committedKey = "Hj5t8Ru2Ew7Qa4Sd"

// newSecretShop returns a project whose .env is in the first of so many commits.
func newSecretShop(b *testing.B, commits int) machine {
	m := newShop(b)
	var history bytes.Buffer
	for i := range commits {
		name, content := fmt.Sprintf("src/%d/%d.go", i%50, i%1000), fmt.Sprint(i)
		if i == 0 {
			name, content = ".env", "API_KEY="+committedKey
		}
		fmt.Fprintf(&history, "commit refs/heads/main\ncommitter t <t@example.com> %d +0000\ndata 0\nM 644 inline %s\ndata %d\n%s\n", i, name, len(content), content)
	}
	load := m.command("git", "fast-import", "--quiet")
	load.Stdin = &history
	m.run(load)
	return m
}

// printsMasked returns a call that prints the committed key. As it names git, it waits for the history to be searched.
func (m machine) printsMasked(arguments func(command ...string) []string) func() {
	return func() {
		if output := m.run(m.command("remit", arguments("echo", "git", committedKey)...)); !bytes.HasPrefix(output, []byte("git "+secret.Masked)) {
			m.b.Fatalf("not masked: %s", output)
		}
	}
}

// maskedOutside is masked for a call with no sandbox, whose output the launcher masks.
func (m machine) maskedOutside(command ...string) []string {
	return append([]string{"--mask", "run", filepath.Join(filepath.Dir(m.project), "state"), "dev", "", "", "s", m.project, "0s"}, command...)
}

// BenchmarkMaskedHistory compares a session's later call in a repository of 100,000 commits with that in one of a single commit.
func BenchmarkMaskedHistory(b *testing.B) {
	long, short := newSecretShop(b, 100_000), newSecretShop(b, 1)
	start := time.Now()
	long.printsMasked(long.masked)()
	first := time.Since(start)
	b.Run("in the sandbox", func(b *testing.B) {
		race(b, long.printsMasked(long.masked), short.printsMasked(short.masked))
		b.ReportMetric(first.Seconds()*1000, "first-call-ms")
	})
	b.Run("with no sandbox", func(b *testing.B) {
		race(b, long.printsMasked(long.maskedOutside), short.printsMasked(short.maskedOutside))
	})
}

// BenchmarkMaskedLargeProject shows what masking adds to a later call among 300,000 files, of which 2,000 are secret.
func BenchmarkMaskedLargeProject(b *testing.B) {
	m := newSecretShop(b, 1)
	m.fill(300_000, 2000)
	b.Run("unmasked", func(b *testing.B) { race(b, m.printsMasked(m.masked), m.inSession("echo", "git", committedKey)) })
	b.Run("bubblewrap", func(b *testing.B) { race(b, m.printsMasked(m.masked), m.bubblewrap()) })
	b.Run("another tool's result", func(b *testing.B) {
		race(b, func() {
			hook := m.command("remit-hook", "claude-code")
			hook.Stdin = strings.NewReader(fmt.Sprintf(
				`{"session_id":"s","cwd":%q,"hook_event_name":"PostToolUse","tool_name":"Read","tool_input":{},"tool_response":%q}`, m.project, committedKey))
			if reply := m.run(hook); !bytes.Contains(reply, []byte(`"`+secret.Masked+`"`)) {
				b.Fatalf("not masked: %s", reply)
			}
		}, m.bare("empty"))
	})
}

// BenchmarkLargeGrep has the hook judge Claude Code's Grep over 300,000 files, of which five are secret, beside ripgrep's own listing of them.
func BenchmarkLargeGrep(b *testing.B) {
	m := newShop(b)
	m.fill(300_000, 5)
	race(b, func() {
		hook := m.command("remit-hook", "claude-code")
		hook.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"s","cwd":%q,"hook_event_name":"PreToolUse","tool_name":"Grep","tool_input":{"pattern":"x"}}`, m.project))
		if reply := m.run(hook); !bytes.Contains(reply, []byte(`"permissionDecision":"allow"`)) || !bytes.Contains(reply, []byte(".env")) {
			b.Fatalf("not narrowed: %s", reply)
		}
	}, func() { check(b, m.command("rg", "--files").Run()) })
}
