package protocol

import (
	"encoding/json"
	"maps"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
)

// Decision is what a client is to be told of a call.
type Decision struct {
	Verdict policy.Verdict
	// Deferred is set if the call is permitted, but the client's own rules have the last word.
	Deferred bool
	// MayChange is set unless the call is known only to read.
	MayChange bool
	// TooWide is set for a search that would pass if narrower, and that the event has no way to narrow.
	TooWide bool
	// Reason says why the call is not allowed.
	Reason string
	// Rewritten is the input to run in place of the call's own, if any.
	Rewritten *analysis.Input
	// Notice tells the model of a rewrite that it could notice.
	Notice string
}

// Reply is a hook's output, to be encoded as JSON. A nil one says nothing.
type Reply any

// Permission answers a PreToolUse event, which more than one client sends.
type Permission struct {
	Decision     string                     `json:"permissionDecision,omitempty"`
	Reason       string                     `json:"permissionDecisionReason,omitempty"`
	UpdatedInput map[string]json.RawMessage `json:"updatedInput,omitempty"`
	// Context is read by the model.
	Context string `json:"additionalContext,omitempty"`
}

// Reply returns the hook's whole output.
func (p Permission) Reply() Reply {
	type output struct {
		Event string `json:"hookEventName"`
		Permission
	}
	return struct {
		Output output `json:"hookSpecificOutput"`
	}{output{"PreToolUse", p}}
}

// Rewrite returns all of the call's arguments with a decision's changes, as the clients replace them whole.
func (e *Event) Rewrite(input *analysis.Input) map[string]json.RawMessage {
	arguments := maps.Clone(e.Arguments.Members)
	for name, value := range map[string]string{"command": input.Command, "glob": input.Glob} {
		if value != "" {
			arguments[name], _ = json.Marshal(value) // a string always encodes
		}
	}
	return arguments
}

// ResultAsFeedback replaces a result for a client that can only put a text in its place, by objecting to it.
func ResultAsFeedback(decision string, result json.RawMessage, notice string) Reply {
	var text string
	if json.Unmarshal(result, &text) != nil {
		text = string(result)
	}
	return struct {
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	}{decision, "The call has run. " + notice + "\n" + text}
}

// Notice returns the reply to an event that tells the person and the model something.
func (p *Protocol) Notice(event, notice string) Reply {
	type output struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	}
	return struct {
		Message string `json:"systemMessage"`
		Output  output `json:"hookSpecificOutput"`
	}{notice, output{event, notice}}
}
