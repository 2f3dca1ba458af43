package policy

import (
	"fmt"
	"reflect"
)

// Fleet returns the ceiling that is the fleet's policy, or nil.
func (p *Policy) Fleet() *Policy {
	for _, ceiling := range p.Ceilings {
		if ceiling.FleetVersion != 0 {
			return ceiling
		}
	}
	return nil
}

// FleetToolClasses returns the fleet's descriptions of servers' tools, if they differ from the policy's own.
// A call then has the needs that either gives, or a local description could hide one from the fleet.
func (p *Policy) FleetToolClasses() (classes []ToolClass, differ bool) {
	if fleet := p.Fleet(); fleet != nil && !reflect.DeepEqual(fleet.ToolClasses, p.ToolClasses) {
		return fleet.ToolClasses, true
	}
	return nil, false
}

// attributeToFleet marks a decision's objections as ones that no command on this machine answers.
func (d *Decision) attributeToFleet(version uint64) {
	for i := range d.Objections {
		objection := &d.Objections[i]
		objection.Reason = fmt.Sprintf("fleet policy version %d: %s", version, objection.Reason)
		objection.Fix, objection.ByFleet = "", d.Verdict == Deny && objection.Ground != ConfirmRule
	}
}
