// Package protocol holds what the clients' pre-tool hooks have in common: the
// event that a client sends, and the decision that its reply is made from.
package protocol

import (
	"encoding/json"
	"strings"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/analysis/memory"
	"example.com/remit/internal/policy"
)

// Protocol is one client's side of the pre-tool hook.
type Protocol struct {
	// Event is the name of the hook event that comes before a tool runs.
	Event string
	// ShellTool is the name by which the hook knows a shell command.
	ShellTool string
	// ProjectVariable, if set, tells a hook the folder that the session was started in.
	ProjectVariable string
	// SessionStart and SubagentStop are the names of those hook events, where the client has them.
	SessionStart, SubagentStop string
	// Prompt is the name of the hook event that can keep a prompt from the model.
	Prompt string
	// After holds the names of the hook events that come when a tool has run.
	After []string
	// AfterBatch is the name of the hook event that lists the calls of one message once each has run or been stopped.
	AfterBatch string
	// ReplaceResult is the reply to such an event that gives the model another result, if the event has one.
	ReplaceResult func(result json.RawMessage, notice string) Reply
	// Prefix is nil if the client has no shell prefix.
	Prefix *Prefix
	// PrefixVariable, if set, names the program that the client starts each shell command through.
	PrefixVariable string
	// CanPrompt is set if a reply can have the client ask the person.
	CanPrompt bool
	// KeepsDir is set if a `cd` lasts from one shell call to the next.
	KeepsDir bool
	// KeepsNames and KeepsHyphens say how much of an MCP server's name is left in a call to it.
	KeepsNames, KeepsHyphens bool
	// Translate fills in the event's calls.
	Translate func(*Event)
	// Arguments returns, between blanks, the names of the arguments that Remit knows a tool to have.
	Arguments func(tool string) (names string, isKnown bool)
	// Memory is how the client finds the files that it loads into a session by itself.
	Memory *memory.Format
	// Attached, if set, returns the needs of the files that the client sends along with the person's prompt.
	Attached func(e *Event, getenv func(name string) string) []policy.Need
	// Reply puts a decision in the client's terms.
	Reply func(*Event, Decision) Reply
}

// IsCallTo reports whether a call is surely to the server of this name. In
// mcp__a__b__c, the server may as well be another that is named a__b.
func (p *Protocol) IsCallTo(name string, call mcptools.Call) bool {
	respelt := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' && p.KeepsHyphens {
			return r
		}
		return '_'
	}, name)
	return (call.Server == name || call.Server == respelt && !p.KeepsNames) && !strings.Contains("_"+call.Tool, "__")
}
