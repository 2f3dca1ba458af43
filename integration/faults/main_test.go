//go:build integration && linux

// Package faults holds Remit's real processes to three promises under faults: nothing
// acknowledged is lost, no fault yields an allow, and the next call works or names the repair.
package faults

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// home is a world whose agents a0, a1 and so on may read the project but for .env, and may not use Task.
type home struct {
	*harness.World
	t *testing.T
}

func newHome(t *testing.T, agents int) home {
	t.Helper()
	policy := "agents:\n  a0: &agent {tools: [Read], grants: [{id: all, paths: {allow: [./**]}, allowed: [read]}], never: {paths: [./.env]}}\n"
	for i := 1; i < agents; i++ {
		policy += fmt.Sprintf("  a%d: *agent\n", i)
	}
	return home{harness.NewWorld(t, map[string]string{"remit.yaml": policy}), t}
}

func (h home) sync() { h.Remit("permissions", "sync", "remit.yaml") }

func (h home) path(name string) string { return filepath.Join(h.RemitHome, name) }

// change prepares a grant or a revoke of the tool Task.
func (h home) change(agent string, grants bool) *exec.Cmd {
	verb := "revoke"
	if grants {
		verb = "grant"
	}
	return h.RemitCommand("permissions", verb, "agent:"+agent, "use", "tool:Task")
}

// hook prepares a call of Task, or of Read if a file is named.
func (h home) hook(agent, session, file string) *exec.Cmd {
	tool := "Task"
	if file != "" {
		tool = "Read"
	}
	command := h.Command(filepath.Join(h.Bin, "remit-hook"), "claude-code", "--agent", agent)
	command.Env = append(command.Env, "REMIT_HOME="+h.RemitHome)
	command.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":%q,"cwd":%q,"tool_name":%q,"tool_input":{"file_path":%q}}`, session, h.Project, tool, file))
	return command
}

// answer is what a client would make of a run of the hook.
type answer string

const (
	allowed answer = "allowed"
	denied  answer = "denied"
	blocked answer = "blocked"
)

func ask(command *exec.Cmd) (answer, string) {
	output, _ := command.CombinedOutput()
	switch code := command.ProcessState.ExitCode(); {
	case code == 2:
		return blocked, string(output)
	case code == 0 && strings.Contains(string(output), `"permissionDecision":"deny"`):
		return denied, string(output)
	default:
		return allowed, string(output) // Clients take anything else for leave to go on.
	}
}

func answerIf(held bool) answer {
	if held {
		return allowed
	}
	return denied
}

func (h home) expect(command *exec.Cmd, want answer, mentions ...string) {
	h.t.Helper()
	got, output := ask(command)
	if got != want {
		h.t.Errorf("%s, want %s: %s", got, want, output)
	}
	for _, text := range mentions {
		if !strings.Contains(output, text) {
			h.t.Errorf("no %q in: %s", text, output)
		}
	}
}

// expectLogged checks the chain, and that each session has its one line.
func (h home) expectLogged(sessions ...string) {
	h.t.Helper()
	h.Remit("audit", "verify")
	log := h.Read(h.path("audit.jsonl"))
	for _, session := range sessions {
		if count := strings.Count(log, `"session":"`+session+`"`); count != 1 {
			h.t.Errorf("the acknowledged call %s has %d lines", session, count)
		}
	}
}

func (h home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}
