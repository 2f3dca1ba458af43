package governor

import (
	"example.com/remit/internal/analysis/checkout"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/credentials"
	"example.com/remit/internal/state/provenance"
)

// checkoutNeeds returns what the git commands among some needs would write that the policy does not permit.
func (r Request) checkoutNeeds(p *policy.Policy, needs []policy.Need, circumstances policy.Circumstances) (more []policy.Need) {
	// An approval is to name each file that it waives.
	circumstances.Approved = nil
	for _, need := range policy.Only[policy.CommandNeed](needs) {
		if need.Checkout == nil || r.home == "" || p.IsUnbound() {
			continue
		}
		repo, found := git.Find(need.Checkout.Dir)
		if !found {
			continue
		}
		forecaster := checkout.Forecaster{
			Objects:   git.Objects{Program: credentials.GitProgram(p, r.getenv("PATH")), Repo: repo},
			IsTrusted: provenance.Open(r.home, p.Projects()).IsTrusted,
			IsRefused: func(need policy.AccessNeed) bool { return p.Objects(need, circumstances) },
		}
		run := git.Invocation{Dir: need.Checkout.Dir, Options: need.Checkout.Options, Command: need.Checkout.Arguments, Getenv: r.getenv}
		for _, write := range forecaster.Needs(run) {
			more = append(more, write.From(need.Word))
		}
	}
	return more
}
