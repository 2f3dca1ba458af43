package hook

import (
	"cmp"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// decisionOf returns the part of a ruling that a client is told.
func decisionOf(e *protocol.Event, ruling governor.Ruling) protocol.Decision {
	decision := protocol.Decision{
		Verdict: ruling.Verdict, Deferred: ruling.Deferred, Rewritten: ruling.Rewritten,
		MayChange: mayChangeSomething(ruling.Needs),
	}
	if ruling.Narrower != nil && !e.CanRewrite() {
		decision.TooWide, ruling.Narrower = true, nil
	}
	if ruling.Verdict == policy.Prompt {
		decision.Reason = ruling.Question()
	} else {
		decision.Reason = ruling.Explain()
	}
	if ruling.Rewritten != nil {
		decision.Notice = narrowedNotice(ruling.Rewritten)
	}
	return decision
}

// mayChangeSomething counts a refusal, since a superadmin passes even what Remit cannot read.
func mayChangeSomething(needs []policy.Need) bool {
	return policy.IsRefused(needs) || policy.Has(needs, func(need policy.AccessNeed) bool { return need.Capabilities&^rawx.Read != 0 })
}

// narrowedNotice tells the model why a search may have found less than it expected.
func narrowedNotice(input *analysis.Input) string {
	return "Remit narrowed this search to skip files that the policy does not let you read: " + cmp.Or(input.Command, input.Glob)
}
