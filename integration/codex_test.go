//go:build integration

package integration

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestCodexAfterInit(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Remit("init", "--client", "codex")
	apply := harness.Patch
	const denied = "Permission denied: agent:shop"
	play(t, w, harness.Codex, []expectation{
		{apply("*** Add File: notes.md", "+draft"), "Success"},
		{apply("*** Update File: notes.md", "*** Move to: docs/my notes.md", "@@", "-draft", "+final"), "Success"},
		{apply("*** Add File: half.md", "+x", "  *** Delete File: .env"), denied},
		{apply("*** Update File: README.md", "*** Move to: .codex/hooks.json", "@@", "+x"), denied},
		{harness.Step{Tool: "view_image", Args: harness.Args{"path": ".env"}}, denied},
	})
	for name, want := range map[string]string{
		"docs/my notes.md": "final\n", "half.md": "", ".env": shop()[".env"],
	} {
		if got := w.Read(name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestDoctorAgreesWithCodexOnTrust(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Remit("init", "--client", "codex")
	config := "features.plugins = false\n"
	w.Write(w.Home+"/.codex/config.toml", config)
	for _, hook := range listedHooks(t, w) {
		if output, err := w.RemitCommand("doctor").CombinedOutput(); err == nil || hook.TrustStatus != "untrusted" {
			t.Errorf("Codex finds the hook %s; doctor: %v\n%s", hook.TrustStatus, err, output)
		}
		config += fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	w.Write(w.Home+"/.codex/config.toml", config)
	for _, hook := range listedHooks(t, w) {
		if hook.TrustStatus != "trusted" {
			t.Errorf("Codex finds the hook %s", hook.TrustStatus)
		}
	}
	if output := w.Remit("doctor"); strings.Contains(output, "trusted") {
		t.Errorf("doctor:\n%s", output)
	}
}

func TestCodexInAWorktree(t *testing.T) {
	w := harness.NewWorld(t, shop())
	w.Remit("init", "--client", "codex")
	w.Run(w.Command("sh", "-c", "git add remit.yaml && git commit -qm policy && git worktree add -q ../topic"))
	w.Project = w.Path("../topic")
	play(t, w, harness.Codex, []expectation{
		{harness.Codex.Create("notes.md", "draft"), "Success"},
		{harness.Codex.Create(".env", "A=b"), "Permission denied"},
	})
}

type codexHook struct{ Key, CurrentHash, TrustStatus string }

// listedHooks asks Codex itself about Remit's four hooks.
func listedHooks(t *testing.T, w *harness.World) []codexHook {
	t.Helper()
	server := w.Command(harness.CodexProgram(w), "app-server")
	requests, err := server.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	replies, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()

	fmt.Fprintf(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}
{"id":2,"method":"hooks/list","params":{"cwds":[%q]}}
`, w.Project)
	for lines := bufio.NewScanner(replies); lines.Scan(); {
		var reply struct {
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		if json.Unmarshal(lines.Bytes(), &reply) == nil && len(reply.Result.Data) == 1 && len(reply.Result.Data[0].Hooks) == 4 {
			return reply.Result.Data[0].Hooks
		}
	}
	t.Fatal("Codex did not list four hooks")
	return nil
}
