package hook

import (
	"io"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/governor"
)

// AnswerInSandbox answers the pre-tool hook of a client that runs in the sandbox, where the broker keeps files for
// undo and shell calls are confined as they start. The request names the caller, which the event is not trusted to do.
func AnswerInSandbox(g *governor.Governor, c *adapter.Client, request governor.Request, stdin io.Reader) (protocol.Reply, error) {
	e := c.Protocol.Read(stdin)
	if request.Tool = e.Tool; e.Err != nil {
		return nil, g.LogFailure(request, e.Err)
	}
	request.Subagent, request.Calls, request.Needs, request.CanRewrite = e.Subagent, e.Calls, e.Needs, e.CanRewrite()
	// A shell call is judged again, and logged, when it starts.
	request.OwnMemory, request.LogsAtStart = c.Paths.Memory, e.IsShellCall()
	ruling, err := g.Enforce(request)
	if err != nil {
		return nil, err
	}
	return c.Protocol.Reply(e, decisionOf(e, ruling)), nil
}
