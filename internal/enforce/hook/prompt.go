package hook

import (
	"cmp"
	"errors"
	"os"
	"time"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
)

// promptDeadline is inside the hook's own, since a prompt goes ahead when the hook fails.
const promptDeadline = deadline - time.Second

// answerBeforeModel holds back a request to the model if the files that the client adds to it include a refused one. The clients
// load memory files before any call, and no reply to a session's start can stop them. Claude Code loads them again when it
// compacts a session, which it may do after any batch of calls.
func (o options) answerBeforeModel(g *governor.Governor, e *protocol.Event) protocol.Reply {
	result, isDone := await(start(func() (protocol.Reply, error) { return o.judgeAdded(g, e) }), promptDeadline)
	if !isDone {
		result.err = errors.New("that took too long")
	}
	if result.err != nil {
		return protocol.BlockPrompt("Remit could not check the files that the client would send: " + text.Printable(result.err.Error()))
	}
	return result.reply
}

func (o options) judgeAdded(g *governor.Governor, e *protocol.Event) (protocol.Reply, error) {
	if e.Err != nil {
		return nil, e.Err
	}
	memory := protocol.StartNeeds(o.protocol.Memory, os.Getenv("HOME"), cmp.Or(os.Getenv(o.protocol.ProjectVariable), e.Dir))
	reply, err := o.judgeFiles(g, e, memory, "Remove the import or link, then start a new session: this one may have read the file already.")
	if reply != nil || err != nil || e.Name != o.protocol.Prompt || o.protocol.Attached == nil {
		return reply, err
	}
	return o.judgeFiles(g, e, o.protocol.Attached(e, os.Getenv), "The prompt was not sent. To name a file without attaching it, leave out the @.")
}

func (o options) judgeFiles(g *governor.Governor, e *protocol.Event, needs []policy.Need, advice string) (protocol.Reply, error) {
	if len(needs) == 0 {
		return nil, nil
	}
	request := governor.Request{Point: audit.Hook, Agent: o.agent, Session: e.Session, Tool: e.Name, Getenv: os.Getenv, Needs: needs}
	// The event is no call, so only a refusal is logged. One that is only observed is logged with the prompt, and not again after each batch.
	ruling, err := g.Preview(request)
	if err == nil && (!ruling.Verdict.Passes() || ruling.Verdict == policy.WouldDeny && e.Name == o.protocol.Prompt) {
		ruling, err = g.Enforce(request)
	}
	if err != nil || ruling.Verdict.Passes() {
		return nil, err
	}
	return protocol.BlockPrompt(ruling.Explain() + "\n" + advice), nil
}
