//go:build integration

// Package integration tests Remit with the real programs that it governs.
// Run it with scripts/integration.
package integration

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const secret = "hunter2-not-a-real-key"

// shop is a small project with a secret in it.
func shop() map[string]string {
	return map[string]string{
		"go.mod":       "module shop\n",
		"README.md":    "Welcome to the shop. Set API_KEY first.\n",
		"src/cart.go":  "package cart // TODO: totals\n",
		".env":         "API_KEY=" + secret + "\n",
		".env.example": "API_KEY=change-me\n",
	}
}

// expectation is a step and what the model must be told of it.
type expectation struct {
	step harness.Step
	want string
}

func after(before func(), step harness.Step) harness.Step {
	step.Before = before
	return step
}

// play drives a client through the steps in one session. No result may hold the secret, even masked: a guard would have failed.
func play(t *testing.T, w *harness.World, client harness.Client, script []expectation, flags ...string) []harness.Result {
	t.Helper()
	steps := make([]harness.Step, len(script))
	for i, e := range script {
		steps[i] = e.step
	}
	results := w.Drive(client, steps, flags...)
	for i, result := range results {
		if !strings.Contains(result.Text, script[i].want) || strings.Contains(result.Text, secret) || strings.Contains(result.Text, "[masked]") {
			t.Errorf("step %d, %s %v: the model was told %q, want %q", i, steps[i].Tool, steps[i].Args, result.Text, script[i].want)
		}
	}
	return results
}

// verdicts returns "TOOL VERDICT" for each line that the hook logged.
func verdicts(t *testing.T, w *harness.World) []string {
	t.Helper()
	var logged []string
	for line := range strings.Lines(w.Read(w.RemitHome + "/audit.jsonl")) {
		var entry struct{ Point, Tool, Verdict string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatal(err)
		}
		if entry.Point == "hook" {
			logged = append(logged, entry.Tool+" "+entry.Verdict)
		}
	}
	return logged
}
