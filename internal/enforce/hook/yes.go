package hook

import (
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/approval"
)

// promptOf returns the prompt for an event's call. Without ids, or a way to ask, the hook cannot tell what a person has answered.
func (o options) promptOf(home string, e *protocol.Event) (prompt approval.Prompt, isTraceable bool) {
	id := e.Fields.Optional("tool_use_id")
	if !o.protocol.CanPrompt || id == "" || e.Session == "" {
		return prompt, false
	}
	return approval.PromptFor(home, o.client.Name, e.Session, id), true
}

// noteYes answers the news that a call has run. If the hook had it put to the person, they said yes.
// Should that not be recorded, they are only asked again.
func (o options) noteYes(home string, e *protocol.Event) {
	prompt, isTraceable := o.promptOf(home, e)
	if !isTraceable || e.Err != nil {
		return
	}
	if offered, wasAsked := prompt.Answer(); wasAsked {
		g := governor.Open(home)
		defer g.Close()
		_ = g.Accept(offered)
	}
}

// noteUnanswered answers the news that some calls are over. One whose prompt is still open did not run:
// the person declined it, or the client had no one to ask. There is no call left to block if that cannot be logged.
func (o options) noteUnanswered(home string, e *protocol.Event) {
	for _, id := range e.BatchIDs() {
		if offered, wasAsked := approval.PromptFor(home, o.client.Name, e.Session, id).Answer(); wasAsked {
			_ = record.OpenSession(home, o.client.Name, e.Session).DropDeclined(offered.ID) // It also goes with the next prompt.
			g := governor.Open(home)
			_ = g.LogBlocked(offered.ID)
			_ = g.Close()
		}
	}
}
