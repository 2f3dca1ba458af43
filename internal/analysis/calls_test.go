package analysis_test

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
)

func TestModelLabelledCalls(t *testing.T) {
	w := newWorld(t, "testdata/remit.yaml")
	for line := range strings.Lines(w.place(readFile(t, "testdata/calls.jsonl"))) {
		var call struct {
			Name, Agent, Tool, Why string
			Input                  analysis.Input
			Want                   policy.Verdict
		}
		if err := json.Unmarshal([]byte(line), &call); err != nil {
			t.Fatal(err)
		}
		t.Run(call.Name, func(t *testing.T) {
			if ruling := w.check(t, call.Agent, call.Tool, call.Input); ruling.Verdict != call.Want {
				t.Errorf("%+v: got %s, want %s. %s\n%s", call.Input, ruling.Verdict, call.Want, call.Why, ruling.Explain())
			}
		})
	}
}
