package governor_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

// asHook decides as a hook's process does: the second time, from the compiled copy.
func asHook(t *testing.T, w *governortest.World, agent string, call analysis.Call) (ruling governor.Ruling) {
	t.Helper()
	call.Dir = w.Project
	for range 2 {
		g := governor.OpenForOneAgent(w.Home())
		var err error
		if ruling, err = g.Enforce(governor.Request{Getenv: os.Getenv, Point: audit.Hook, Agent: agent, Calls: []analysis.Call{call}}); err != nil || g.Close() != nil {
			t.Fatal(err)
		}
	}
	return ruling
}

func shellCall(command string) analysis.Call {
	return analysis.Call{Tool: "Bash", Input: analysis.Input{Command: command}}
}

func TestFleetPolicyIsACeiling(t *testing.T) {
	w := governortest.New(t, `
servers: {db: {drop: {endpoint: [read]}}}
agents:
  main: {}
  dev-web: &dev
    mode: observe
    tools: ["*"]
    executables: [cat, date, git]
    grants: [{id: all, paths: {allow: [/**]}, endpoints: {allow: ["*"]}, allowed: [read]}]
  dev-api: {tools: [Bash], executables: [date]}
  dev-api/helper: *dev
  stranger: *dev
`)
	w.JoinFleet(0, `
agents:
  "d*": {}
  "dev-*": &ceiling
    tools: ["*"]
    executables: [cat, date, remit]
    grants: [{id: all, paths: {allow: [./**, ~/**, `+w.Home()+`/**]}, endpoints: {allow: ["*"]}, allowed: [read]}]
    never: {paths: [~/.ssh/**]}
  dev-api: {tools: [Bash], executables: [cat]}
  main: *ceiling
`)
	for _, c := range []struct {
		agent  string
		call   analysis.Call
		denial string
	}{
		{"dev-web", shellCall("cat notes"), ""},
		{"main", shellCall("cat notes"), ""},
		{"dev-web", shellCall("git status"), "executable:git (fleet policy version 7: no relation covers it)"},
		{"dev-web", shellCall("cat /etc/passwd"), "fleet policy version 7: no grant covers it"},
		{"dev-web", analysis.Call{Tool: "mcp__db__drop"}, "requires action on endpoint:mcp:db (fleet"},
		{"main", shellCall("cat ~/.ssh/key"), "under never"},
		{"main", shellCall("cat " + w.Home() + "/remit.db"), "closed to agents"},
		{"main", shellCall("remit fleet leave"), "requires admin on system:*"},
		{"dev-api", shellCall("date"), "executable:date (fleet"},
		{"dev-api/helper", shellCall("date"), "executable:date (fleet"},
		{"stranger", shellCall("date"), "no entry matches this agent"},
	} {
		ruling := asHook(t, w, c.agent, c.call)
		said := ruling.Explain()
		if (ruling.Verdict == policy.Deny) != (c.denial != "") || !strings.Contains(said, c.denial) || strings.Contains(said, "The person in charge") {
			t.Errorf("%s %v: %s\n%s", c.agent, c.call, ruling.Verdict, said)
		}
	}
	if ruling := asHook(t, w, "dev-api", shellCall("cat")); ruling.Verdict != policy.Deny {
		t.Error("the fleet's policy granted what the local one does not")
	}
}

func TestCutOffMemberDenies(t *testing.T) {
	w := governortest.New(t, "agents: {main: {}}")
	w.JoinFleet(time.Hour, `agents: {"*": {tools: [Bash], executables: [date]}}`)
	if ruling := asHook(t, w, "main", shellCall("date")); !strings.Contains(ruling.Explain(), "has not heard from its fleet") {
		t.Errorf("with no contact: %s", ruling.Verdict)
	}
	before, _ := w.Stamp()
	for age, want := range map[time.Duration]policy.Verdict{time.Minute: policy.Allow, 2 * time.Hour: policy.Deny, -2 * time.Hour: policy.Deny} {
		if err := w.NoteFleetContact(time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		if got := asHook(t, w, "main", shellCall("date")).Verdict; got != want {
			t.Errorf("with contact %v ago: %s", age, got)
		}
	}
	if after, _ := w.Stamp(); after != before {
		t.Error("a heartbeat voided the compiled copies")
	}
}
