package diff

import (
	"slices"

	"example.com/remit/internal/policy"
)

// The standings of a need, from the strictest. A forbidden one differs from a
// denied one in that no mode, grant or approval opens it.
const (
	forbidden = iota
	denied
	needsAYes
	allowed
)

var (
	standings = []string{"forbidden", "denied", "needs a yes", "allowed"}
	verdicts  = []policy.Verdict{policy.Deny, policy.Prompt, policy.WouldDeny, policy.Allow}
)

func standingOf(decision policy.Decision) int {
	standing := allowed
	for _, objection := range decision.Objections {
		switch {
		case objection.Ground.IsFinal():
			return forbidden
		case objection.Ground == policy.ConfirmRule:
			standing = min(standing, needsAYes)
		default:
			standing = denied
		}
	}
	return standing
}

// shift is what becomes of one need.
type shift struct {
	direction Direction
	from, to  string
	// isConfined is set if it shows only in the sandbox.
	isConfined bool
}

// shifts returns what becomes of a need: each way, the shift of the first setting that shows one, and any that goes further.
func (c *comparison) shifts(need policy.Need) (shifts []shift) {
	needs := []policy.Need{need}
	for _, setting := range c.Settings {
		before := c.Before.Decide(needs, policy.Circumstances{Confinement: setting.Before, CanPrompt: true})
		after := c.After.Decide(needs, policy.Circumstances{Confinement: setting.After, CanPrompt: true})
		add := func(from, to int, fromName, toName string) {
			found := shift{directionOf(to > from), fromName, toName, setting != policy.Setting{}}
			goesAsFar := func(other shift) bool {
				return other.direction == found.direction && other.leniency() >= found.leniency()
			}
			if from != to && !slices.ContainsFunc(shifts, goesAsFar) {
				shifts = append(shifts, found)
			}
		}
		from, to := standingOf(before), standingOf(after)
		add(from, to, standings[from], standings[to])
		if c.HasMixedModes {
			add(slices.Index(verdicts, before.Verdict), slices.Index(verdicts, after.Verdict), string(before.Verdict), string(after.Verdict))
		}
	}
	return shifts
}

func hasDirection(shifts []shift, direction Direction) bool {
	return slices.ContainsFunc(shifts, func(s shift) bool { return s.direction == direction })
}

// leniency is the standing at the more lenient end of the shift, or -1 for a shift of verdict alone.
func (s shift) leniency() int {
	return max(slices.Index(standings, s.from), slices.Index(standings, s.to))
}
