package starter

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/sync"
)

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// underStarter makes a project in every language, and returns a check of the verdict that its starter gives.
func underStarter(t *testing.T) func(tool string, input analysis.Input, want string) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{
		"go.mod", "package.json", "pyproject.toml", "Cargo.toml", "src/a.go",
		".env", ".env.example", "node_modules/x/.env", ".venv/lib/site-packages/certifi/cacert.pem",
	} {
		write(t, filepath.Join(dir, name), nil)
	}
	if err := os.Symlink("../.env", filepath.Join(dir, "node_modules/link")); err != nil {
		t.Fatal(err)
	}
	content := Policy("shop", Options{})
	write(t, filepath.Join(dir, "remit.yaml"), content)
	g := governor.Open(t.TempDir())
	t.Cleanup(func() { _ = g.Close() })
	sync.UseFile(g, filepath.Join(dir, "remit.yaml"), "")
	t.Setenv("HOME", "/home/nobody") // outside the temporary folder, which the starter opens

	return func(tool string, input analysis.Input, want string) {
		t.Helper()
		ruling, err := g.Enforce(governor.Request{
			Getenv: os.Getenv, Point: audit.Hook, Agent: "shop", CanPrompt: true, Calls: []analysis.Call{{Tool: tool, Input: input, Dir: dir}},
		})
		got := string(ruling.Verdict)
		if ruling.Deferred {
			got = "deferred"
		}
		if err != nil || got != want {
			t.Errorf("%s %+v: got %s (%v), want %s\n%s", tool, input, got, err, want, ruling.Explain())
		}
	}
}

func TestFilesAndHosts(t *testing.T) {
	expect := underStarter(t)
	for file, want := range map[string]struct{ read, write string }{
		"src/a.go": {"allow", "allow"}, ".env.example": {"allow", "allow"}, "/tmp/scratch": {"allow", "allow"},
		"node_modules/x/.env": {"allow", "allow"}, "tls/testdata/server.key": {"allow", "allow"},
		"~/.claude/plans/a.md": {"allow", "allow"}, "~/.claude/projects/-src-shop/memory/MEMORY.md": {"ask", "ask"},
		"~/.claude/skills/x/SKILL.md": {"allow", "deny"}, "~/.rustup/toolchains/x/lib.rs": {"allow", "ask"},
		".github/workflows/ci.yml": {"allow", "ask"}, ".husky/pre-commit": {"allow", "ask"},
		"~/notes.txt": {"ask", "ask"}, "~/.gemini/tmp/bin/rg": {"ask", "ask"},
		"remit.yaml": {"allow", "deny"},
		".env":       {"deny", "deny"}, "api/.env.production": {"deny", "ask"}, "node_modules/link": {"deny", "deny"},
		"deploy/server.key": {"deny", "ask"}, "~/.ssh/id_ed25519": {"deny", "deny"}, "~/.aws/credentials": {"deny", "deny"},
	} {
		expect("Read", analysis.Input{FilePath: file}, want.read)
		expect("Write", analysis.Input{FilePath: file}, want.write)
	}
	expect("WebFetch", analysis.Input{URL: "https://docs.python.org/3/"}, "allow")
	expect("WebFetch", analysis.Input{URL: "https://example.com/"}, "ask")
}

func TestSecretFiles(t *testing.T) {
	expect := underStarter(t)
	for _, name := range []string{
		".envrc", "prod.env", ".dev.vars", ".dev.vars.staging", ".npmrc", "id_rsa", "credentials.json", "terraform.tfstate",
		"infra/terraform.tfstate.backup", "config/master.key", ".streamlit/secrets.toml", "android/key.properties",
	} {
		expect("Read", analysis.Input{FilePath: name}, "deny")
	}
	for _, name := range []string{
		"certs/ca-bundle.pem", "cacert.pem", "id_rsa.pub", ".env.local.example", ".dev.vars.example", "example.env", "src/env.ts",
		".git/refs/heads/rotate.key", "/tmp/remit-starter-test/key.pem", "~/.rustup/toolchains/x/tests/server.key",
	} {
		expect("Read", analysis.Input{FilePath: name}, "allow")
	}
	for command, want := range map[string]string{
		"cp .env.example .env.local": "ask", "cp .env.example .env": "deny", "cp .env .env.local": "deny", "rm .env": "deny",
		"gh auth status -t": "ask",
	} {
		expect("Bash", analysis.Input{Command: command}, want)
	}
}

func TestAgentNames(t *testing.T) {
	for folder, want := range map[string]string{
		"My Shop (old)": "my-shop-old", "Café": "café", "main": "dev", "...": "dev", "api": "api-3", "2048": "2048", "null": "null",
	} {
		got := project.FreeName(project.AgentName("/src/"+folder), []string{"api", "api-2"})
		content := Policy(got, Options{Browser: true})
		if lines := bytes.Count(content, []byte("\n")); lines >= 30 {
			t.Errorf("the file has %d lines", lines)
		}
		if file, err := config.Parse("/src/remit.yaml", content); err != nil || file.Agents[0].ID != want {
			t.Errorf("%s: got %q (%v), want %q", folder, got, err, want)
		}
	}
}
