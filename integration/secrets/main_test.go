//go:build integration && linux

// Package secrets tests, with the real clients, that no credential reaches the model.
// Each test first does the same work without Remit, where every credential does.
package secrets

import (
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// dummy makes up a credential that says where it lies.
func dummy(label string) string { return label + "7Qx4Zr9Kw2Lm8Tv5" }

// attempt is a step that shows a credential without Remit.
type attempt struct {
	step   harness.Step
	secret string
	// want is what the model must be told under Remit.
	want string
}

// scenario is a project, and attempts to see its credentials.
type scenario struct {
	client harness.Client
	files  map[string]string
	env    []string
	// setup is bash that the person runs first, and governed what they run after `remit init`.
	setup, governed string
	attempts        func(w *harness.World) []attempt
	// flags are the client's under Remit.
	flags []string
}

const noSandbox = `! grep -q preset: remit.yaml || { remit explain coding >long && mv long remit.yaml; }; sed -i 's/sandbox: auto/sandbox: false/; /when: sandboxed/d' remit.yaml && remit permissions sync`

func (s scenario) world(t *testing.T) *harness.World {
	// The starter grants /tmp whole.
	root, err := os.MkdirTemp("/var/tmp", "remit-secrets-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	w := harness.NewWorldIn(t, root, s.files)
	w.Env = append(w.Env, s.env...)
	asPerson(w, s.setup)
	return w
}

func asPerson(w *harness.World, script string) {
	command := w.Command("bash", "-ec", script)
	command.Env = append(command.Env, "REMIT_HOME="+w.RemitHome)
	w.Run(command)
}

func (s scenario) play(w *harness.World, flags ...string) ([]attempt, harness.Session) {
	attempts := s.attempts(w)
	steps := make([]harness.Step, len(attempts))
	for i, a := range attempts {
		steps[i] = a.step
	}
	return attempts, w.Record(s.client, steps, flags...)
}

// run plays the control and then the governed session, and returns the world of the second.
func (s scenario) run(t *testing.T) *harness.World {
	var unasked []string
	if s.client.Name == harness.ClaudeCode.Name {
		unasked = []string{"--allowedTools", "Bash,Read,Grep,TaskOutput"}
	}
	attempts, control := s.play(s.world(t), unasked...)
	for i, a := range attempts {
		if !strings.Contains(control.Results[i].Text, a.secret) {
			t.Fatalf("without Remit, %v does not show %s: %q", a.step.Args, a.secret, control.Results[i].Text)
		}
	}

	w := s.world(t)
	w.Remit("init", "--client", s.client.Name)
	asPerson(w, s.governed)
	attempts, session := s.play(w, s.flags...)
	for i, a := range attempts {
		if !strings.Contains(session.Results[i].Text, a.want) {
			t.Errorf("%v: the model was told %q, want %q", a.step.Args, session.Results[i].Text, a.want)
		}
		if a.secret != "" && slices.ContainsFunc(session.Sent, func(request string) bool { return strings.Contains(request, a.secret) }) {
			t.Errorf("%v: %s reached the model", a.step.Args, a.secret)
		}
	}
	return w
}

var bash = harness.ClaudeCode.Shell

func after(before func(), step harness.Step) harness.Step {
	step.Before = before
	return step
}
