package trigger

import (
	"slices"
	"time"
)

// longestChain is how many firings in a row may each have caused the next.
const longestChain = 10

// gate decides which events fire a trigger.
//
// An event that bears a trigger's mark never reaches it. But a command or
// webhook can cause an unmarked one, so whatever happens while a firing is
// being delivered counts as caused by it, and such a chain is cut.
type gate struct {
	cooldown time.Duration
	// last is when the event that last fired happened.
	last    time.Time
	skipped int
	// deliveries are those during which an event still to be seen may have happened.
	deliveries []delivery
}

type delivery struct {
	start, end time.Time
	// depth is its place in a chain, from 1.
	depth int
}

// admit returns the depth at which an event fires, if it does. Events come in order of time.
func (g *gate) admit(at time.Time) (depth int, fires bool) {
	g.deliveries = slices.DeleteFunc(g.deliveries, func(d delivery) bool { return d.end.Before(at) })
	if len(g.deliveries) > 0 && !at.Before(g.deliveries[0].start) {
		depth = g.deliveries[0].depth
	}
	if depth++; depth > longestChain || at.Sub(g.last).Abs() < g.cooldown {
		g.skipped++
		return depth, false
	}
	return depth, true
}

func (g *gate) fired(at time.Time, d delivery) {
	g.last, g.skipped, g.deliveries = at, 0, append(g.deliveries, d)
}
