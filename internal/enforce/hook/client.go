package hook

import (
	"fmt"
	"strings"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/governor"
)

// client is one client's side of the protocol.
type client struct {
	// event is the name of the hook event that comes before a tool runs.
	event     string
	canPrompt bool
	// keepsDir is set if a `cd` lasts from one shell call to the next.
	keepsDir bool
	// takesNotices is set if a reply that lets a call run can tell the model something.
	takesNotices bool
	// keepsNames and keepsHyphens say how much of an MCP server's name is left in a call to it.
	keepsNames, keepsHyphens bool
	// translate fills in the event's calls.
	translate func(*event)
	// reply returns nil to say nothing.
	reply func(*event, governor.Ruling) *reply
}

func clientNamed(name string) (client, error) {
	switch name {
	case "claude-code":
		return client{
			event: "PreToolUse", canPrompt: true, keepsHyphens: true, keepsDir: true, takesNotices: true, translate: translateClaude, reply: replyToClaude,
		}, nil
	case "codex":
		return client{event: "PreToolUse", takesNotices: true, translate: translateCodex, reply: replyToCodex}, nil
	case "gemini":
		// Gemini CLI has an undocumented "ask", but it overrides the user's own deny rules and hangs a headless run.
		return client{event: "BeforeTool", keepsNames: true, translate: translateGemini, reply: replyToGemini}, nil
	default:
		return client{}, fmt.Errorf("unknown client %q", name)
	}
}

// isCallTo reports whether a call is surely to the server of this name. In
// mcp__a__b__c, the server may as well be another that is named a__b.
func (c client) isCallTo(name string, call mcptools.Call) bool {
	respelt := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' && c.keepsHyphens {
			return r
		}
		return '_'
	}, name)
	return (call.Server == name || call.Server == respelt && !c.keepsNames) && !strings.Contains("_"+call.Tool, "__")
}
