package hook

import (
	"bytes"
	"encoding/json"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/audit"
)

// ClaudeRequest returns what the hook would ask about a call that Claude Code made in the past.
func ClaudeRequest(tool string, input json.RawMessage, dir string) (governor.Request, error) {
	sent, err := json.Marshal(struct {
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
		Dir   string          `json:"cwd"`
	}{tool, input, dir})
	if err != nil {
		return governor.Request{}, err
	}
	e := readEvent(bytes.NewReader(sent), client{translate: translateClaude})
	return governor.Request{Point: audit.Hook, Calls: e.calls, Needs: e.needs}, e.err
}
