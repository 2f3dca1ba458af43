package governor

import (
	"fmt"
	"slices"

	"example.com/remit/internal/audit"
	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// Outline is Policy with its path patterns left unbound, which spares the file
// system. It tells what an agent holds, and cannot decide on a path.
func (g *Governor) Outline(agent string) (*policy.Policy, error) {
	p, record, err := g.load(agent, "", false)
	if err == nil && !record.Known {
		return nil, g.unknown(agent)
	}
	return p, err
}

// Preview decides a request in the agent's own mode, and does not log it.
func (g *Governor) Preview(request Request) (Ruling, error) { return g.judge(request) }

// LogAnswer records what the person said when a ruling was put to them. Like an approval, the line has no verdict,
// so the call still counts once. On an error the call must not run.
func (g *Governor) LogAnswer(request Request, asked Ruling, allowed bool) error {
	answer := &audit.Entry{Point: request.Point, Session: request.Session, Change: fmt.Sprintf("decline %s for agent:%s", asked.ID, request.Agent)}
	if allowed {
		answer.Change, answer.Pass = fmt.Sprintf("approve %s once for agent:%s", asked.ID, request.Agent), asked.ID
	}
	if err := g.log.Append(answer); err != nil {
		return fmt.Errorf("the answer cannot be logged: %w", err)
	}
	return nil
}

// StillCovers reports whether a person's yes to this ruling also answers a later one on the same call.
func (r Ruling) StillCovers(later Ruling) bool {
	return !slices.ContainsFunc(later.Objections, func(raised policy.Objection) bool {
		return isFinal(raised) || !slices.ContainsFunc(r.Objections, func(o policy.Objection) bool { return o.Message == raised.Message })
	})
}

// HandOver answers, without logging, for a call that a gateway is about to judge. All
// that is left to say is whether, if permitted, it is also for the client's own rules.
// A gateway cannot tell a subagent's calls, so one with a policy of its own is enforced here too.
func (g *Governor) HandOver(request Request) (Ruling, error) {
	p, record, err := g.load(request.Agent, request.Subagent, false)
	if err != nil || !record.Known || slices.Contains(record.Subagents, request.Agent+"/"+request.Subagent) {
		return g.Enforce(request)
	}
	var needs []policy.Need
	if !request.Calls[0].MCP.IsSurelyExplain() {
		needs = request.NeedsUnder(p)
	}
	permitted := &policy.Policy{Held: rebac.NewSet(rebac.Superadmin()), Rules: policy.Rules{Mode: p.Mode}}
	return Ruling{Decision: policy.Decide(permitted, needs, policy.Circumstances{}), Needs: needs, Mode: p.Mode}, nil
}
