package console

import (
	"errors"
	"net/http"
	"os"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/audit"
)

// whatIf decides a call, made in the agent's project, as the hook of a client that can ask would. Nothing is run or logged.
func (c *console) whatIf(r *http.Request) (detail, error) {
	body, err := readBody[struct{ Agent, Session, Tool, Subject string }](r)
	if err != nil {
		return detail{}, err
	}
	input, isKnown := map[string]analysis.Input{
		"Bash": {Command: body.Subject}, "WebFetch": {URL: body.Subject},
		"Read": {FilePath: body.Subject}, "Edit": {FilePath: body.Subject}, "Write": {FilePath: body.Subject},
	}[body.Tool]
	if !isKnown || strings.TrimSpace(body.Subject) == "" {
		return detail{}, badRequest(errors.New("give a tool (Bash, Read, Edit, Write or WebFetch), and its command, file or URL"))
	}
	p, err := c.policyOf(body.Agent)
	if err != nil {
		return detail{}, err
	}
	call := analysis.Call{Tool: body.Tool, Input: input, Dir: "/"}
	if len(p.Projects()) > 0 {
		call.Dir = p.Projects()[0]
	}
	request := governor.Request{
		Point: audit.Hook, Session: body.Session, Getenv: os.Getenv, Calls: []analysis.Call{call}, CanPrompt: true, HearsOfYes: true,
		CanConfine: body.Tool == "Bash", Offer: launcher.OwnOffer(c.governor.Home()),
	}
	request.Agent, request.Subagent, _ = strings.Cut(body.Agent, "/")
	ruling, err := c.governor.Foresee(request)
	if err != nil {
		return detail{}, err
	}
	return c.describe(&audit.Entry{
		Agent: body.Agent, Tool: call.Tool, Input: input, Dir: call.Dir, Needs: audit.EncodeNeeds(ruling.Needs...),
		Decision: ruling.Decision, Sandbox: ruling.Sandbox, Approval: ruling.Approval,
	}), nil
}
