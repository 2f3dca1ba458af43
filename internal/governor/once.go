package governor

import (
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/approval"
	"example.com/remit/internal/state/audit"
)

// spendApproval lets a stopped call through if a one-time approval waits for it. Whatever goes wrong leaves the ruling as it is.
func (g *Governor) spendApproval(request Request, ruling Ruling) Ruling {
	return g.withApproval(request, ruling, approval.Open(g.home).Spend)
}

// Foresee returns the ruling that [Governor.Enforce] would give now. It logs nothing, and spends no approval.
func (g *Governor) Foresee(request Request) (Ruling, error) {
	ruling, err := g.judge(request)
	if err != nil {
		return Ruling{}, err
	}
	return g.withApproval(request, ruling, func(*audit.Entry) bool { return true }), nil
}

func (g *Governor) withApproval(request Request, ruling Ruling, spend func(*audit.Entry) bool) Ruling {
	approvals := approval.Open(g.home)
	if ruling.Verdict.Passes() || slices.ContainsFunc(ruling.Objections, policy.Objection.IsFinal) || approvals.IsEmpty() {
		return ruling
	}
	logged := g.withoutKnown(request.entry(ruling), request, ruling.policy).AsLogged()
	once, waits := approvals.Find(logged)
	if !waits {
		return ruling
	}
	denial, err := g.log.Find(once.Denial)
	if err != nil {
		return ruling
	}
	// The log masks secrets, so the two calls are compared as it has them.
	named := policy.Unmet(denial.Needs.Decode(), denial.Objections)
	request.Approved = nil
	for i, need := range logged.Needs.Decode() {
		if named.Covers(need) {
			request.Approved = append(request.Approved, ruling.Needs[i])
		}
	}
	if request.Getenv == nil {
		request.Getenv = request.getenv
	}
	p, _, err := g.load(request)
	if err != nil {
		return ruling
	}
	decision := p.Decide(ruling.Needs, request.Circumstances(&p.Outline, ruling.Needs))
	if !decision.Verdict.Passes() || !spend(logged) {
		return ruling
	}
	ruling.Decision, ruling.Approval, ruling.Narrower = decision, once.Denial, nil
	return ruling
}
