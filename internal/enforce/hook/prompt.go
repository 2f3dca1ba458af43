package hook

import (
	"cmp"
	"errors"
	"os"
	"time"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
)

// promptDeadline is inside the hook's own, since a prompt goes ahead when the hook fails.
const promptDeadline = deadline - time.Second

// answerPrompt holds a prompt back if the memory files that go with it import a refused file. The clients
// load those before any call, and no reply to a session's start can stop them.
func (o options) answerPrompt(g *governor.Governor, e *protocol.Event) protocol.Reply {
	_ = record.OpenSession(g.Home(), o.client.Name, e.Session).DropApprovals(e.SubagentID) // They also expire.
	result, isDone := await(start(func() (protocol.Reply, error) { return o.judgeMemory(g, e) }), promptDeadline)
	if !isDone {
		result.err = errors.New("that took too long")
	}
	if result.err != nil {
		return protocol.BlockPrompt("Remit could not check the client's memory files: " + text.Printable(result.err.Error()))
	}
	return result.reply
}

func (o options) judgeMemory(g *governor.Governor, e *protocol.Event) (protocol.Reply, error) {
	request := governor.Request{Point: audit.Hook, Agent: o.agent, Session: e.Session, Tool: e.Name, Getenv: os.Getenv}
	request.Needs = protocol.StartNeeds(o.protocol.Memory, os.Getenv("HOME"), cmp.Or(os.Getenv(o.protocol.ProjectVariable), e.Dir))
	if len(request.Needs) == 0 || e.Err != nil {
		return nil, e.Err
	}
	// A prompt is no call, so only a refusal is logged.
	ruling, err := g.Preview(request)
	if err == nil && ruling.Verdict != policy.Allow {
		ruling, err = g.Enforce(request)
	}
	if err != nil || ruling.Verdict.Passes() {
		return nil, err
	}
	return protocol.BlockPrompt(ruling.Explain() + "\nRemove the import or link, then start a new session: this one has already read the file."), nil
}
