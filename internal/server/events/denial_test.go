package events

import (
	"os"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/state/audit"
)

func TestFromEntry(t *testing.T) {
	w := governortest.New(t, `
agents:
  dev:
    tools: [Bash]
    executables: [cat, git]
    never: {commands: [git push]}
`)
	for _, c := range []struct {
		tool, line string
		want       Denial
	}{
		{"Bash", "ravi daemon restart", Denial{Type: Scope, Denied: "group:daemon", Command: "daemon restart"}},
		{"Bash", "ravi sessions send other hi", Denial{Type: SessionScope, Denied: "session:other"}},
		{"Bash", "date", Denial{Type: Executable, Denied: "executable:date"}},
		{"Bash", "RAVI_AGENT_ID=main cat", Denial{Type: EnvSpoofing, Denied: "spoofing"}},
		{"Bash", "cat x", Denial{Type: Resource, Denied: "path:" + w.Path("x")}},
		{"Bash", "git push", Denial{Type: Command, Denied: "command:git push"}},
		{"Bash", "cat '", Denial{Type: Refused, Denied: "unreadable"}},
		{"TodoWrite", "", Denial{Type: Tool, Denied: "tool:TodoWrite"}},
	} {
		call := analysis.Call{Tool: c.tool, Input: analysis.Input{Command: c.line}, Dir: w.Project}
		ruling, err := w.Enforce(governor.Request{Getenv: os.Getenv, Point: audit.Hook, Agent: "dev", Calls: []analysis.Call{call}})
		if err != nil {
			t.Fatal(err)
		}
		record, err := w.Log().Find(ruling.ID)
		got := FromEntry(&record.Entry)
		if err != nil || got.Type != c.want.Type || got.Denied != c.want.Denied || got.Command != c.want.Command ||
			got.Detail != c.line || got.AgentID != "dev" || got.ID != ruling.ID || got.Reason != ruling.Objections[0].Message {
			t.Errorf("%s %s: %+v, %v", c.tool, c.line, got, err)
		}
	}
}
