package gemini

import (
	"encoding/json"

	"example.com/remit/internal/client/protocol"
)

const hookEvent = "BeforeTool"

type output struct {
	Decision string  `json:"decision,omitempty"`
	Reason   string  `json:"reason,omitempty"`
	Rewrite  rewrite `json:"hookSpecificOutput,omitzero"`
}

type rewrite struct {
	Event     string                     `json:"hookEventName"`
	ToolInput map[string]json.RawMessage `json:"tool_input"`
}

// reply never lifts Gemini CLI's own approvals, as it has no way to.
func reply(e *protocol.Event, decision protocol.Decision) protocol.Reply {
	switch {
	case decision.TooWide:
		// Its search takes one glob, which cannot also leave files out.
		return output{Decision: "deny", Reason: decision.Reason + "\nNarrow the search with dir_path, or with an include_pattern such as *.go."}
	case !decision.Verdict.Passes():
		return output{Decision: "deny", Reason: decision.Reason}
	case decision.Rewritten != nil:
		return output{Rewrite: rewrite{hookEvent, e.Rewrite(decision.Rewritten)}}
	default:
		return output{}
	}
}

// replaceResult keeps the part of a result that is for the model.
func replaceResult(result json.RawMessage, notice string) protocol.Reply {
	var parts map[string]json.RawMessage
	if json.Unmarshal(result, &parts) == nil && parts["llmContent"] != nil {
		result = parts["llmContent"]
	}
	return protocol.ResultAsFeedback("deny", result, notice)
}
