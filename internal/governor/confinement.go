package governor

import (
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
)

// Confinement says where a shell call with these needs would run.
func Confinement(p *policy.Policy, request Request, needs []policy.Need) audit.Confinement {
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
	return firstUnconfined(p, needs) != "" && obstacle(p, needs) == ""
}

// firstUnconfined returns a command of the call that the policy lets out, or "".
func firstUnconfined(p *policy.Policy, needs []policy.Need) string {
	for _, need := range needs {
		if need.Command != nil && isUnconfined(p, need.Command) {
			return need.Command.String()
		}
	}
	return ""
}

// obstacle returns what a call does that keeps it in the sandbox, or "".
func obstacle(p *policy.Policy, needs []policy.Need) string {
	for _, need := range needs {
		switch command := need.Command; {
		case need.Capabilities.Contains(rawx.Execute):
			return "needs execute for `" + need.Word + "`"
		case command == nil:
		case !isBareCat(command) && !isUnconfined(p, command):
			return "also runs `" + command.String() + "`"
		case command.ByPath:
			return "names `" + command.Program + "` by its path"
		case command.Variable != "":
			return "sets " + command.Variable
		}
	}
	return ""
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
