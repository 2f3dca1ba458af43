package analysis_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
)

// world is the project that the cases in testdata are about.
type world struct {
	*governortest.World
	outside string
}

func newWorld(t testing.TB, policyFile string) world {
	t.Helper()
	w := world{World: governortest.New(t, readFile(t, policyFile))}
	w.outside = filepath.Join(w.Root, "outside")
	t.Setenv("TMPDIR", "")
	t.Setenv("SHELL", "/bin/bash")
	t.Setenv("CLAUDE_CODE_SHELL", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_SYSTEM", os.DevNull)
	for _, name := range []string{"README.md", "Makefile", "src/main.go", "src/util.go", "docs/guide.md", "docs/my notes.md", "build/out.txt"} {
		w.Write(name, "old text\n")
	}
	for _, name := range []string{".env", "secrets/key.pem", "../outside/private.txt"} {
		w.Write(name, "KEY=canary\n")
	}
	w.Write("package.json", "{}\n")
	w.Write(".git/HEAD", "ref: refs/heads/main\n")
	w.Write(".git/objects/info/packs", "")
	w.Write(".git/refs/tags/.keep", "")
	w.Write(".git/config", "[core]\n\tbare = false\n")
	w.Write("../home/.profile", "")
	w.Link("docs/link-env", "../.env")
	w.Link("link-out", w.outside)
	return w
}

// place fills in the folders that a case writes as @P@ and @O@.
func (w world) place(text string) string {
	return strings.NewReplacer("@P@", w.Project, "@O@", w.outside).Replace(text)
}

func (w world) check(t testing.TB, agent, tool string, input analysis.Input) governor.Ruling {
	t.Helper()
	ruling, err := w.Check(governor.Request{Getenv: os.Getenv, Agent: agent, Calls: []analysis.Call{{Tool: tool, Input: input, Dir: w.Project}}})
	if err != nil {
		t.Fatal(err)
	}
	return ruling
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
