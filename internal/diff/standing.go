package diff

import (
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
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

func (c *comparison) shifts(need policy.Need) (shifts []shift) {
	needs := []policy.Need{need}
	for _, setting := range c.settings {
		before := policy.Decide(c.old.policy, needs, policy.Circumstances{Confined: setting.wasConfined, CanPrompt: true})
		after := policy.Decide(c.current.policy, needs, policy.Circumstances{Confined: setting.isConfined, CanPrompt: true})
		add := func(from, to int, fromName, toName string) {
			found := shift{directionOf(to > from), fromName, toName, setting.wasConfined || setting.isConfined}
			if from != to && !hasDirection(shifts, found.direction) {
				shifts = append(shifts, found)
			}
		}
		from, to := standingOf(before), standingOf(after)
		add(from, to, standings[from], standings[to])
		if c.hasMixedModes {
			add(slices.Index(verdicts, before.Verdict), slices.Index(verdicts, after.Verdict), string(before.Verdict), string(after.Verdict))
		}
	}
	return shifts
}

func hasDirection(shifts []shift, direction Direction) bool {
	return slices.ContainsFunc(shifts, func(s shift) bool { return s.direction == direction })
}

// finding gathers the needs that shift alike and can be told in one line.
type finding struct {
	shift
	// topic is a pattern if there are capabilities, and otherwise what leads the list of items.
	topic        string
	capabilities rawx.Capabilities
	items        []string
	example      string
	need         policy.Need
}

// try files each shift of a need as an item of a topic.
func (c *comparison) try(need policy.Need, topic, item, example string) {
	for _, shift := range c.shifts(need) {
		c.file(shift, need, topic, item, example)
	}
}

func (c *comparison) file(shift shift, need policy.Need, topic, item, example string) {
	i := slices.IndexFunc(c.findings, func(f *finding) bool { return f.shift == shift && f.topic == topic })
	if i < 0 {
		i, c.findings = len(c.findings), append(c.findings, &finding{shift: shift, topic: topic, example: example, need: need})
	}
	f := c.findings[i]
	if f.capabilities |= need.Capabilities; item != "" && (f.items == nil || f.items[len(f.items)-1] != item) {
		f.items = append(f.items, item)
	}
}

// leniency is the standing at the more lenient end of the shift, or -1 for a shift of verdict alone.
func (s shift) leniency() int {
	return max(slices.Index(standings, s.from), slices.Index(standings, s.to))
}

// isOvershadowedBy reports whether f adds nothing of note to a greater change in the same place.
func (f *finding) isOvershadowedBy(other *finding) bool {
	return f.capabilities != 0 && f.topic == other.topic && f.direction == other.direction && f.leniency() < other.leniency() &&
		(f.leniency() == denied || other.capabilities.Contains(f.capabilities) && f.isConfined == other.isConfined)
}

func (f *finding) change() Change {
	what := f.topic + " " + strings.Join(f.items, ", ")
	if f.capabilities != 0 {
		what = strings.Join(f.capabilities.Names(), ", ") + " " + f.topic
	}
	if f.isConfined {
		what += ", in the sandbox"
	}
	return Change{Direction: f.direction, What: what, From: f.from, To: f.to, Example: f.example, Need: &f.need}
}
