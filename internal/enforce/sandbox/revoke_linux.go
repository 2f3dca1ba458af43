package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// recheckInterval bounds how long a grant that expires, with no change to the store, stays in use.
const recheckInterval = 5 * time.Second

// grantsInUse is what the processes now in a session were started under.
type grantsInUse struct {
	policies []policyInUse
	// relations are those that a session's calls made use of.
	relations []rebac.Requirement
	checked   store.Stamp
	checkedAt time.Time
}

type policyInUse struct {
	policy *policy.Policy
	// request is the first that it was loaded for.
	request governor.Request
	stamp   store.Stamp
}

func (g *grantsInUse) add(used policyInUse, relations []rebac.Requirement, inSession bool) {
	if !slices.ContainsFunc(g.policies, func(other policyInUse) bool {
		return other.request.Subagent == used.request.Subagent && other.stamp == used.stamp
	}) {
		g.policies = append(g.policies, used)
	}
	if len(g.policies) == 1 {
		g.checked, g.checkedAt = g.policies[0].stamp, time.Now()
	}
	for _, relation := range relations {
		if inSession && !slices.ContainsFunc(g.relations, func(other rebac.Requirement) bool { return slices.Equal(other, relation) }) {
			g.relations = append(g.relations, relation)
		}
	}
}

// applyRevokes makes a change of policy reach what is already running. A
// connection to a revoked host is cut. Mounts cannot be taken back, so if a
// path or a relation in use is revoked, every process ends.
func (s *session) applyRevokes() {
	stamp, isStamped := s.governor.Stamp()
	s.mutex.Lock()
	inUse, tunnels := s.grants, slices.Collect(maps.Keys(s.tunnels))
	isCurrent := isStamped && stamp == inUse.checked && time.Since(inUse.checkedAt) < recheckInterval
	if !isCurrent {
		s.grants.checked, s.grants.checkedAt = stamp, time.Now()
	}
	s.mutex.Unlock()
	if isCurrent {
		return
	}
	for _, t := range tunnels {
		if ruling, err := s.governor.Check(t.request); err != nil || ruling.Verdict != policy.Allow {
			t.Close()
		}
	}
	cause := s.whatWasRevoked(inUse)
	if cause == nil || s.ctx.Err() != nil {
		return
	}
	cause = fmt.Errorf("the sandbox's processes were ended: %w", cause)
	s.tell(s.governor.LogFailure(governor.Request{Point: audit.Sandbox, Agent: s.agent, Session: s.name, Tool: "run"}, cause).Error())
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// If this fails the jail has stopped, and its processes with it.
	_ = s.jail.KillAll()
	s.grants = grantsInUse{}
}

func (s *session) whatWasRevoked(inUse grantsInUse) error {
	for _, then := range inUse.policies {
		now, err := s.governor.PolicyFor(then.request)
		if err != nil {
			return err
		}
		if unmet := now.Decide(policy.Relations(inUse.relations...), policy.Circumstances{}).Objections; len(unmet) > 0 && then.request.Subagent == "" {
			return errors.New(unmet[0].Denied + " was revoked")
		}
		// This spares the usual case, in which no policy file or grant has changed, two compilations.
		if now.IsStoredAs(&then.policy.Outline) {
			continue
		}
		// Both are compiled afresh, so that files made since the launch do not count as a change of policy.
		before, beforeErr := plan.Compile(then.policy, plan.Options{Dir: "/", Proved: true})
		after, afterErr := plan.Compile(now, plan.Options{Dir: "/", Proved: true})
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return err
		}
		if before.Exceeds(after) {
			return errors.New("access to a path was revoked")
		}
	}
	return nil
}
