package protocol

import (
	"fmt"

	"example.com/remit/internal/policy"
)

// sender names the client that an event's fields give away, or returns "". Other clients
// run the entries in Claude Code's settings, with its tools' names and their own arguments.
func (e *Event) sender() string {
	has := func(name string) bool { return e.Fields.Members[name] != nil }
	switch {
	case has("cursor_version"):
		return "Cursor"
	case has("turn_id") && has("model"):
		return "Codex"
	case has("prompt_id") && has("permission_mode"):
		return "Claude Code"
	case has("timestamp") && !has("permission_mode") && e.Fields.Optional("hook_event_name") == "PreToolUse":
		return "Copilot (its CLI, or VS Code)"
	default:
		return ""
	}
}

// RefuseUnlessFrom reports whether it has refused the event as another client's. That is
// a denial and no failure, since Copilot CLI shows the model nothing that a failed hook prints.
func (e *Event) RefuseUnlessFrom(title string) bool {
	sender := e.sender()
	if sender == "" || sender == title {
		return false
	}
	e.Needs = append(e.Needs, policy.Refuse(fmt.Errorf(
		"this hook entry is for %s, but the call comes from %s, whose arguments it would misread: use %[1]s in this project", title, sender)))
	return true
}
