package policy

import (
	"cmp"

	"example.com/remit/rebac"
)

// Definition is what is said of one agent: by its policy file, by hand and through its teams.
type Definition struct {
	Agent string
	Held  rebac.Set
	Rules
	// Projects are the policy file's folder and its git worktrees.
	Projects []string
	// Stored are the rules as the store holds them. Unlike Rules, they change only when a person changes them.
	Stored []Rules
	// Base is what the user's own file says, for an agent that has a file of its own too. Held covers both.
	Base *Definition
}

// Fleet is what a fleet's policy lets an agent do at most.
type Fleet struct {
	Definition
	Version uint64
	// Void, if set, is why it permits nothing.
	Void string
}

// Sources are the definitions that bear on one caller.
type Sources struct {
	// Parents are the agents above Agent, the topmost first.
	Parents []Definition
	Agent   Definition
	// Subagent is set if the call is a delegate's that has a definition of its own.
	Subagent *Definition
	Fleet    *Fleet
	// Session is what a person has said yes to for the rest of the caller's session.
	Session Leave
}

// layer is one definition that a call must pass. Each layer can only take away from those before it.
type layer struct {
	// Definition has what the layer inherits filled in.
	Definition
	// matched are the rules with their path patterns as they are matched, in the same order.
	matched Rules
	// fleet is set on the layer of a fleet's policy.
	fleet *Fleet
	// isBase is set on the layer of the user's own file. The agent's follows it.
	isBase bool
	// approvedTools are those that it need not hold in this session.
	approvedTools []rebac.Permission
}

// layersOf orders the sources from the topmost agent down, with the fleet last.
func layersOf(sources Sources) (layers []layer, own int) {
	layers = make([]layer, 0, len(sources.Parents)+3)
	add := func(definition Definition) {
		if len(layers) > 0 {
			definition.Mode = cmp.Or(definition.Mode, layers[len(layers)-1].Mode)
		}
		if definition.Base != nil {
			var base layer
			base, definition = overBase(definition)
			layers = append(layers, base)
		}
		if len(layers) > 0 {
			parent := &layers[len(layers)-1]
			if len(definition.Programs)+len(definition.ToolClasses) == 0 {
				definition.Programs, definition.ToolClasses = parent.Programs, parent.ToolClasses
			}
		}
		layers = append(layers, newLayer(definition, nil))
	}
	for _, parent := range sources.Parents {
		add(parent)
	}
	add(sources.Agent)
	if own = len(layers) - 1; sources.Subagent != nil {
		add(*sources.Subagent)
	}
	if sources.Fleet != nil {
		layers = append(layers, newLayer(sources.Fleet.Definition, sources.Fleet))
	}
	for i := range layers {
		layers[i].gain(sources.Session)
	}
	return layers, own
}

func newLayer(definition Definition, fleet *Fleet) layer {
	definition.Mode = cmp.Or(definition.Mode, Enforce)
	return layer{Definition: definition, matched: definition.Rules, fleet: fleet}
}

// modeIn returns the mode that the layer answers in.
func (l *layer) modeIn(circumstances Circumstances) Mode {
	if circumstances.AsIfEnforcing {
		return Enforce
	}
	return l.Mode
}

// void returns why the layer permits nothing, or "".
func (l *layer) void() string {
	if l.fleet == nil {
		return ""
	}
	return l.fleet.Void
}
