package hook

import (
	"cmp"
	"encoding/json"
	"errors"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/state/undo"
)

// callKey is the same in the events before and after a call. A client that gives no id makes one change at a time.
func callKey(e *protocol.Event) string {
	return cmp.Or(e.Fields.Optional("tool_use_id"), e.Fields.Optional("tool_name")+" "+string(e.Arguments.Members["file_path"]))
}

// settle notes how a call has left the files that were kept for it. Without that, undoing the call takes --force.
func settle(home string, e *protocol.Event) {
	if string(e.Arguments.Members["run_in_background"]) == "true" {
		return
	}
	var command string
	_ = json.Unmarshal(e.Arguments.Members["command"], &command) // Only a shell call has one.
	_ = errors.Join(undo.Resume(home, e.Session, callKey(e)), undo.Resume(home, e.Session, launcher.KeyOf(command)))
}
