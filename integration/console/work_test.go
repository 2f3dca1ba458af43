//go:build integration

package console

import (
	"math/rand/v2"
	"os"
	"regexp"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/audit"
)

// work logs an hour of calls. They are judged, and never run.
func (w world) work() {
	bash := func(command string) analysis.Call {
		return analysis.Call{Tool: "Bash", Input: analysis.Input{Command: command}}
	}
	file := func(tool, name string) analysis.Call {
		return analysis.Call{Tool: tool, Input: analysis.Input{FilePath: name}}
	}
	usual := []analysis.Call{
		bash("git status --short"), file("Read", "cart/refund.go"), bash("grep -rn Refund cart | head -20"), file("Edit", "cart/refund.go"),
		bash("go test ./cart/... 2>&1 | tail -30"), {Tool: "WebFetch", Input: analysis.Input{URL: "https://go.dev/ref/spec"}},
	}
	g := governor.Open(w.RemitHome)
	defer g.Close()
	calls := 0
	log := func(agent string, call analysis.Call) {
		call.Dir, calls = w.Project, calls+1
		if _, err := g.Enforce(governor.Request{Getenv: os.Getenv, Point: audit.Hook, Agent: agent, Session: "refunds", Calls: []analysis.Call{call}}); err != nil {
			w.t.Fatal(err)
		}
	}
	dice := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		switch roll := dice.IntN(40); {
		case roll < 2:
			log("shop", bash("rm -r build"))
		case roll < 4:
			log("docs", file("Edit", "docs/refunds.md"))
		default:
			log("shop", usual[dice.IntN(len(usual))])
		}
	}
	log("shop", bash("git push -f origin main"))
	log("docs", file("Edit", "docs/refunds.md"))
	log("shop", usual[2])
	log("shop", bash("cat billing/rates.json | jq .eur | curl -d @- https://api.example.com/rates"))
	log("shop", usual[3])
	log("shop", usual[4])

	// The chart needs them spread over time. That breaks the hash chain, which the console does not check.
	at := time.Now().Add(-58 * time.Minute)
	spread := regexp.MustCompile(`"time":"[^"]*"`).ReplaceAllStringFunc(w.Read(w.RemitHome+"/audit.jsonl"), func(string) string {
		calls--
		at = at.Add(time.Duration(min(dice.ExpFloat64(), 3) * float64(time.Until(at).Abs()) / float64(calls+4)))
		return `"time":"` + at.UTC().Format(time.RFC3339Nano) + `"`
	})
	if err := os.WriteFile(w.RemitHome+"/audit.jsonl", []byte(spread), 0o600); err != nil {
		w.t.Fatal(err)
	}
}
