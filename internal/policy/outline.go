package policy

import (
	"reflect"
	"slices"

	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Outline is a policy without its paths, which take calls to the file system to work out.
// It tells what an agent holds, and refuses every need on a path.
type Outline struct {
	layers []layer
	// own is the position of the layer of the agent that was asked for, and caller that of its subagent's, or else the same.
	own, caller int
	leave       Leave
}

// NewOutline returns the outline of a caller's policy. The path patterns of its sources may be as they are stored.
func NewOutline(sources Sources) *Outline {
	layers, own := layersOf(sources)
	o := &Outline{layers: layers, own: own, caller: own, leave: sources.Session}
	if sources.Subagent != nil {
		o.caller++
	}
	return o
}

// Decide is [Policy.Decide] for needs that are not on paths.
func (o *Outline) Decide(needs []Need, circumstances Circumstances) Decision {
	return o.decide(needs, circumstances, nil)
}

// Agent returns the id of the agent that the policy was asked for.
func (o *Outline) Agent() string { return o.layers[o.own].Agent }

// Caller returns the id of the subagent, if it has rules of its own, and otherwise the agent's.
func (o *Outline) Caller() string { return o.layers[o.caller].Agent }

// Definition returns what is said of the agent itself, to show or to edit. Only a decision tells what it may do.
func (o *Outline) Definition() Definition { return o.layers[o.own].Definition }

// Holds reports whether the caller meets a requirement, whatever its mode.
func (o *Outline) Holds(anyOf rebac.Requirement) bool {
	return len(o.Decide([]Need{Relation(anyOf...)}, Circumstances{}).Objections) == 0
}

// IsUnbound reports whether the caller passes every check.
func (o *Outline) IsUnbound() bool { return len(o.layers) == 1 && o.layers[0].Held.IsSuperadmin() }

// HasCeiling reports whether more than the agent's own definition binds it.
func (o *Outline) HasCeiling() bool { return len(o.layers) > 1 }

// FleetStatus returns the version of the fleet's policy, which is 0 outside a fleet, and why it permits nothing, if so.
func (o *Outline) FleetStatus() (version uint64, void string) {
	if fleet := o.layers[len(o.layers)-1].fleet; fleet != nil {
		return fleet.Version, fleet.Void
	}
	return 0, ""
}

// Listed returns what one key of the policy lists, wherever it is set, without repeats.
func (o *Outline) Listed(key func(Rules) []string) (items []string) {
	for i := range o.layers {
		for _, item := range key(o.layers[i].Rules) {
			items = appendNew(items, item)
		}
	}
	return items
}

// Descriptions are a policy file's own entries for programs and for the tools of MCP servers.
type Descriptions struct {
	Programs    []Program
	ToolClasses []ToolClass
}

// NeedsByEach returns the needs that an analysis finds by any of the caller's descriptions.
// By one set alone, one file's description could hide a need from another's rules.
func (o *Outline) NeedsByEach(analyse func(Descriptions) []Need) []Need {
	all := o.Descriptions()
	needs := analyse(all[0])
	own := needs
	for _, described := range all[1:] {
		if more := analyse(described); !reflect.DeepEqual(more, own) {
			needs = slices.Concat(needs, more)
		}
	}
	return needs
}

// Descriptions returns each different set that bears on the caller, the agent's own first.
func (o *Outline) Descriptions() []Descriptions {
	all := []Descriptions{{o.layers[o.own].Programs, o.layers[o.own].ToolClasses}}
	for i := range o.layers {
		set := Descriptions{o.layers[i].Programs, o.layers[i].ToolClasses}
		if i != o.own && !slices.ContainsFunc(all, func(other Descriptions) bool { return reflect.DeepEqual(set, other) }) {
			all = append(all, set)
		}
	}
	return all
}

// IsStoredAs reports whether no person has changed a rule between two loadings of a policy.
func (o *Outline) IsStoredAs(other *Outline) bool {
	return slices.EqualFunc(o.layers, other.layers, func(a, b layer) bool {
		return a.Held.IsSuperadmin() == b.Held.IsSuperadmin() && reflect.DeepEqual(a.Stored, b.Stored)
	})
}

// Use is a tool whose arguments are not known yet.
type Use struct {
	Relation RelationNeed
	// Least is what every call of it needs: on a resource of one of Kinds, or on Endpoint if that is set.
	Least    rawx.Capabilities
	Kinds    []rawx.Kind
	Endpoint rawx.Resource
}

// CouldPermit reports whether any call of a tool could get past the policy. It errs towards yes.
func (o *Outline) CouldPermit(use Use, canPrompt bool) bool {
	return !slices.ContainsFunc(o.layers, func(l layer) bool {
		if l.void() != "" {
			return true
		}
		missing := use.Least
		for _, grant := range l.Grants {
			hasKind := func(kind rawx.Kind) bool { return len(ScopeOf(&grant.Grant, kind).Allow) > 0 }
			if grant.applies(false) && (slices.ContainsFunc(use.Kinds, hasKind) || use.Endpoint.Kind != "" && grant.Evaluate(use.Endpoint) == rawx.Allowed) {
				missing &^= grant.Allowed
			}
		}
		_, isHeld := l.Held.Meets(use.Relation.AnyOf)
		return !l.Held.IsSuperadmin() && (!isHeld || missing != 0) && unmetVerdict(l.Mode, canPrompt) == Deny
	})
}
