package codex

import (
	"encoding/json"

	"example.com/remit/internal/client/protocol"
)

// reply never lifts Codex's own approvals: it takes "allow" only as the mark of a rewrite.
func reply(e *protocol.Event, decision protocol.Decision) protocol.Reply {
	switch {
	case !decision.Verdict.Passes():
		return protocol.Permission{Decision: "deny", Reason: decision.Reason}.Reply()
	case decision.Rewritten != nil:
		return protocol.Permission{Decision: "allow", UpdatedInput: e.Rewrite(decision.Rewritten), Context: decision.Notice}.Reply()
	default:
		return nil
	}
}

func replaceResult(result json.RawMessage, notice string) protocol.Reply {
	return protocol.ResultAsFeedback("block", result, notice)
}
