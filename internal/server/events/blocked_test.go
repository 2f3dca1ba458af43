package events_test

import (
	"os"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/server/events"
	"example.com/remit/internal/state/audit"
)

func TestAPromptWithNoYesMakesOneEvent(t *testing.T) {
	w := governortest.New(t, "agents: {dev: {mode: ask}}")
	asked, err := w.Enforce(governor.Request{Point: audit.Hook, Agent: "dev", Getenv: os.Getenv, CanPrompt: true, Calls: []analysis.Call{{Tool: "Task"}}})
	if err != nil || w.LogBlocked(asked.ID) != nil {
		t.Fatal("the call was not logged", err)
	}
	var got []events.Denial
	for record, err := range w.Log().Forward(1, events.Denials("").Filter) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, events.FromEntry(&record.Entry))
	}
	if len(got) != 1 || got[0].Denied != "tool:Task" || got[0].ID == asked.ID {
		t.Errorf("got %+v", got)
	}
}
