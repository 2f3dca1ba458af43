package hook

import (
	"cmp"
	"encoding/json"
	"maps"

	"example.com/remit/internal/analysis"
)

// reply is a hook's output. Each client reads its own part of it.
type reply struct {
	// Gemini CLI
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`

	Specific specificOutput `json:"hookSpecificOutput,omitzero"`
}

type specificOutput struct {
	Event string `json:"hookEventName"`

	// Claude Code and Codex
	Decision     string                     `json:"permissionDecision,omitempty"`
	Reason       string                     `json:"permissionDecisionReason,omitempty"`
	UpdatedInput map[string]json.RawMessage `json:"updatedInput,omitempty"`
	// Context is read by the model.
	Context string `json:"additionalContext,omitempty"`

	// Gemini CLI
	ToolInput map[string]json.RawMessage `json:"tool_input,omitempty"`
}

// narrowedNotice tells the model why a search may have found less than it expected.
func narrowedNotice(input *analysis.Input) string {
	return "Remit narrowed this search to skip files that the policy does not let you read: " + cmp.Or(input.Command, input.Glob)
}

// permission returns the reply of Claude Code's protocol, which Codex shares.
func permission(decision, reason string) *reply {
	return &reply{Specific: specificOutput{Event: "PreToolUse", Decision: decision, Reason: reason}}
}

// rewrite returns all of the call's arguments with the governor's changes, as the clients replace them whole.
func (e *event) rewrite(input *analysis.Input) map[string]json.RawMessage {
	arguments := maps.Clone(e.arguments.members)
	for name, value := range map[string]string{"command": input.Command, "glob": input.Glob} {
		if value != "" {
			arguments[name], _ = json.Marshal(value) // a string always encodes
		}
	}
	return arguments
}
