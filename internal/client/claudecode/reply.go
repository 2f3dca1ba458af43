package claudecode

import (
	"encoding/json"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/policy"
)

func reply(e *protocol.Event, decision protocol.Decision) protocol.Reply {
	var answer protocol.Permission
	switch decision.Verdict {
	case policy.WouldDeny:
		// The client's own rules decide, but another layer of the policy may still want the call confined.
	case policy.Prompt:
		answer.Decision, answer.Reason = "ask", decision.Reason
	case policy.Allow:
		if !decision.Deferred && !isForThePerson(e, decision) {
			answer.Decision, answer.Reason = "allow", "Permitted by Remit"
		}
	default:
		return protocol.Permission{Decision: "deny", Reason: decision.Reason}.Reply()
	}
	if decision.Rewritten != nil {
		answer.UpdatedInput, answer.Context = e.Rewrite(decision.Rewritten), decision.Notice
	} else if answer.Decision == "" {
		return nil
	}
	return answer.Reply()
}

func replaceResult(result json.RawMessage, notice string) protocol.Reply {
	type output struct {
		Event   string          `json:"hookEventName"`
		Result  json.RawMessage `json:"updatedToolOutput"`
		Context string          `json:"additionalContext"`
	}
	return struct {
		Output output `json:"hookSpecificOutput"`
	}{output{"PostToolUse", result, notice}}
}

// isForThePerson reports whether an "allow" would answer a question that Claude Code means to put to its user.
func isForThePerson(e *protocol.Event, decision protocol.Decision) bool {
	switch e.Tool {
	case "EnterPlanMode", "ExitPlanMode", "AskUserQuestion", "ExitWorktree", "ProposeGoal", "ProposeSkills":
		return true
	}
	if e.Arguments.Flag("dangerouslyDisableSandbox") {
		return true
	}
	return e.Fields.Optional("permission_mode") == "plan" && decision.MayChange
}
