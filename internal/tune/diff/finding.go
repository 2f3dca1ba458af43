package diff

import (
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
)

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

// try records each shift of a need as an item of a topic.
func (c *comparison) try(need policy.Need, topic, item, example string) {
	for _, shift := range c.shifts(need) {
		c.record(shift, need, topic, item, example)
	}
}

// record adds a shift to the finding of its topic, which keeps its first example.
func (c *comparison) record(shift shift, need policy.Need, topic, item, example string) {
	i := slices.IndexFunc(c.byTopic[topic], func(f *finding) bool { return f.shift == shift })
	if i < 0 {
		added := &finding{shift: shift, topic: topic, example: example, need: need}
		i, c.findings, c.byTopic[topic] = len(c.byTopic[topic]), append(c.findings, added), append(c.byTopic[topic], added)
	}
	f := c.byTopic[topic][i]
	if access, isAccess := need.(policy.AccessNeed); isAccess {
		f.capabilities |= access.Capabilities
	}
	if item != "" && (f.items == nil || f.items[len(f.items)-1] != item) {
		f.items = append(f.items, item)
	}
}

// isOvershadowedBy reports whether f adds nothing of note to a greater change of the same topic.
func (f *finding) isOvershadowedBy(other *finding) bool {
	return f.capabilities != 0 && f.direction == other.direction && f.leniency() < other.leniency() &&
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
	return Change{Direction: f.direction, What: what, From: f.from, To: f.to, Example: f.example, Need: &audit.EncodeNeeds(f.need)[0]}
}
