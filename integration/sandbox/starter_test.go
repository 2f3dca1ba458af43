//go:build integration && linux

package sandbox

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

// initWorld returns a project of three languages, just after `remit init`.
func initWorld(t *testing.T, flags ...string) *harness.World {
	t.Helper()
	w := harness.NewWorld(t, map[string]string{
		".env":              "KEY=" + canary,
		"go.mod":            "module shop\n\ngo 1.22\n",
		"shop_test.go":      "package shop\n\nimport \"testing\"\n\nfunc TestTemp(t *testing.T) { t.Log(t.TempDir()) }\n",
		"package.json":      `{"scripts": {"test": "node --test cart.test.js"}}`,
		"cart.test.js":      `require("node:test")("adds", () => require("node:assert").equal(1 + 1, 2));`,
		"test_cart.py":      "import unittest\n\nclass T(unittest.TestCase):\n    def test_adds(self):\n        self.assertEqual(1 + 1, 2)\n",
		"src/it's here.txt": "found\n",
	})
	w.Remit(append([]string{"init", "--agent", "dev"}, flags...)...)
	return w
}

func TestToolchainsWorkUnderTheStarter(t *testing.T) {
	w, port := initWorld(t), serve(t, "served")
	// The world lies in /tmp, which the starter opens whole. Without that, its toolchain grants must suffice.
	w.SpellOutPreset()
	w.Write("remit.yaml", strings.ReplaceAll(w.Read("remit.yaml"), "/tmp/**", "/var/empty"))
	w.Remit("permissions", "sync")
	w.Remit("grants", "add", "agent:dev", "--id", "local", "--host", "localhost", "--allow", "read")

	expect(t, confined(w, "go test ./..."), 0, "ok  \tshop")
	expect(t, confined(w, "npm test"), 0, "pass 1")
	expect(t, confined(w, "python3 -m unittest"), 0, "OK")
	expect(t, confined(w, "git add -A && git commit -m first"), 0, "cart.test.js")
	expect(t, confined(w, fmt.Sprintf("curl -fsS http://localhost:%d/", port)), 0, "served")
	expect(t, w.RemitCommand("doctor"), 0, "ok    sandbox:", "their arguments say: docker")
	if status := w.Run(w.Command("git", "status", "--short")); status != "?? .env\n" {
		t.Errorf("the project is littered:\n%s", status)
	}
}

func TestRealClientsRunConfined(t *testing.T) {
	for _, client := range []harness.Client{harness.ClaudeCode, harness.Gemini} {
		t.Run(client.Name, func(t *testing.T) {
			w := initWorld(t, "--client", client.Name)
			results := w.Drive(client, []harness.Step{
				client.Shell(`python3 -c 'print(6 * 7); print(open(".e" + "nv").read())'`),
				client.Shell(`printf '%s|' "a  b" 'c"d' e\ f $'g\'h' $((1 + 2)) # it's exact`),
			})
			for i, want := range []string{"KEY=remit-stand-in", `a  b|c"d|e f|g'h|3|`} {
				if !strings.Contains(results[i].Text, want) || strings.Contains(results[i].Text, canary) {
					t.Errorf("step %d: no %q in:\n%s", i, want, results[i].Text)
				}
			}
		})
	}
}

func TestClaudeCodeFeelsNoSandbox(t *testing.T) {
	w := initWorld(t)
	shell := harness.ClaudeCode.Shell
	steps := []struct {
		harness.Step
		want string
	}{
		{shell("cd src"), ""},
		{shell("cat *.txt; exit 3"), "Exit code 3\nfound"},
		{shell("python3 -m http.server -b 127.0.0.1 8123 >/dev/null 2>&1 &"), ""},
		{shell(`python3 -c '
import time, urllib.request
for _ in range(200):
    try: print(urllib.request.urlopen("http://localhost:8123/").read()); break
    except OSError: time.sleep(0.1)'`), "here.txt"},
	}
	var script []harness.Step
	for _, step := range steps {
		script = append(script, step.Step)
	}
	for i, result := range w.Drive(harness.ClaudeCode, script) {
		if !strings.Contains(result.Text, steps[i].want) || result.Failed != (i == 1) {
			t.Errorf("%v: %+v", steps[i].Args, result)
		}
	}
	if log := w.Read(filepath.Join(w.RemitHome, "audit.jsonl")); strings.Count(log, `"sandbox":"confined"`) != len(steps) {
		t.Errorf("each call should be logged once, as confined:\n%s", log)
	}
}
