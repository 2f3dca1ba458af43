package governor

import (
	"slices"

	"example.com/remit/internal/audit"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// confinement says where a shell call with these needs would run.
func confinement(p *policy.Policy, request Request, needs []policy.Need) audit.Confinement {
	switch {
	case request.Confined:
		return audit.Confined
	case !request.CanConfine || !WantsSandbox(p):
		return ""
	case runsOnlyUnconfined(p, needs):
		return audit.Unconfined
	default:
		return audit.Confined
	}
}

// WantsSandbox reports whether commands are to run confined. It is false in observe mode, which is to change nothing.
func WantsSandbox(p *policy.Policy) bool {
	return p.Sandbox && p.Mode != policy.Observe || slices.ContainsFunc(p.Ceilings, WantsSandbox)
}

// runsOnlyUnconfined reports whether every program of a call may leave the
// sandbox, so that none of them carries another out with it.
func runsOnlyUnconfined(p *policy.Policy, needs []policy.Need) bool {
	listed := false
	for _, need := range needs {
		switch {
		case need.Capabilities.Contains(rawx.Execute), need.Command != nil && (need.Command.ByPath || need.Command.Variable != ""):
			return false
		case need.Command == nil, isBareCat(need.Command):
		case isUnconfined(p, need.Command):
			listed = true
		default:
			return false
		}
	}
	return listed
}

// isBareCat is the cat of "$(cat <<'EOF' …)", which is how agents spell a long text.
func isBareCat(c *policy.Command) bool {
	return c.Program == "cat" && len(c.Operands)+len(c.Options) == 0 && !c.Open
}

func isUnconfined(p *policy.Policy, command *policy.Command) bool {
	// Remit's own commands need its home, which no sandbox shows. They govern themselves.
	if command.Program == "remit" {
		return !command.Open && !slices.ContainsFunc(slices.Concat(command.Subcommand, command.Operands), func(word string) bool {
			return word == "run" || word == "mcp"
		})
	}
	// A rule that lets something out must match for sure.
	sure := *command
	sure.Open = false
	listedOrIndifferent := func(p *policy.Policy) bool { return !WantsSandbox(p) || isUnconfined(p, command) }
	return (!p.Sandbox || slices.ContainsFunc(p.Unconfined, sure.Matches)) &&
		!slices.ContainsFunc(p.Ceilings, func(ceiling *policy.Policy) bool { return !listedOrIndifferent(ceiling) })
}

// heldBack returns a command that the policy lets out, but that stays in because of its company.
func heldBack(p *policy.Policy, needs []policy.Need) string {
	for _, need := range needs {
		if need.Command != nil && isUnconfined(p, need.Command) {
			return need.Command.String()
		}
	}
	return ""
}

// Approvals returns the needs on paths and hosts that a person's yes to this ruling covers.
func (r Ruling) Approvals() (approved []policy.Need) {
	var positions []int
	for _, objection := range slices.Concat(r.Objections, r.waived) {
		need := r.Needs[objection.Need]
		if (need.Resource.Kind == rawx.Path || need.Resource.Kind == rawx.Host) && !slices.Contains(positions, objection.Need) {
			positions, approved = append(positions, objection.Need), append(approved, need)
		}
	}
	return approved
}
