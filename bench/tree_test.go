package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/remit/internal/policy"
)

// BenchmarkLargeTree judges a search from the top of a project with 200,000 files under node_modules, beside ripgrep's own listing of it.
func BenchmarkLargeTree(b *testing.B) {
	m := newMachine(b, map[string]string{"package.json": "{}", ".env": ""})
	for i := range 200_000 {
		folder := filepath.Join(m.project, "node_modules", fmt.Sprint("package", i/200), fmt.Sprint("lib", i/20%10))
		if i%20 == 0 {
			check(b, os.MkdirAll(folder, 0o755))
		}
		check(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".js")), nil, 0o644))
	}
	// The starter for Codex has no sandbox, in which a read is not searched at all.
	m.run(m.command("remit", "init", "--agent", "dev", "--client", "codex"))
	judge := m.judging()
	for _, c := range []struct{ name, ignores string }{{"ignored", "node_modules\n"}, {"not-ignored", ""}} {
		check(b, os.WriteFile(filepath.Join(m.project, ".gitignore"), []byte(c.ignores), 0o644))
		b.Run(c.name, func(b *testing.B) {
			race(b, func() {
				if ruling := judge("dev", "rg x"); ruling.Verdict != policy.Allow {
					b.Fatal(ruling.Explain())
				}
			}, func() { check(b, m.command("rg", "--files").Run()) })
		})
	}
}
