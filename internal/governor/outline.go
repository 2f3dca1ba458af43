package governor

import (
	"slices"

	"example.com/remit/internal/policy"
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

// StillCovers reports whether a person's yes to this ruling also answers a later one on the same call.
func (r Ruling) StillCovers(later Ruling) bool {
	return !slices.ContainsFunc(later.Objections, func(raised policy.Objection) bool {
		return isFinal(raised) || !slices.ContainsFunc(r.Objections, func(o policy.Objection) bool { return o.Message == raised.Message })
	})
}
