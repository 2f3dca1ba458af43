package sandbox

import (
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/inotify"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

const (
	// recheckInterval bounds how long a grant that expires, with no change to the store, stays in use.
	recheckInterval = 5 * time.Second
	// tick is how often a change is looked for where the kernel cannot announce it.
	tick = 100 * time.Millisecond
)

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

// followPolicy applies revokes until the session ends.
func (s *session) followPolicy() {
	changes, interval := make(chan struct{}, 1), tick
	if queue, err := inotify.New(); err == nil {
		defer queue.Close()
		// The store is written under a rollback journal, which is removed as the change is committed.
		if _, err := queue.Add(s.home, unix.IN_DELETE|unix.IN_MOVED_FROM|unix.IN_MOVED_TO); err == nil {
			interval = recheckInterval
			go func() {
				for queue.Wait() {
					for range queue.Take() {
						signalChange(changes)
					}
				}
			}()
		}
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-changes:
			// The home may be on its way out, and reading the store would make it anew.
			time.Sleep(tick / 2)
			if _, err := os.Stat(stateFolder(s.home)); err != nil {
				continue
			}
		case <-ticker.C:
		}
		s.applyRevokes()
	}
}

// signalChange leaves a wake-up in a channel that has room for one.
func signalChange(changes chan<- struct{}) {
	select {
	case changes <- struct{}{}:
	default:
	}
}

// applyRevokes makes a change of policy reach what is already running. A
// connection to a revoked host is cut. Mounts and open files cannot be taken back, so if a
// path or a relation in use is revoked, every process ends.
func (s *session) applyRevokes() {
	stamp, isStamped := s.governor.Stamp()
	s.mutex.Lock()
	inUse := s.grants
	isCurrent := isStamped && stamp == inUse.checked && time.Since(inUse.checkedAt) < recheckInterval-tick
	if !isCurrent {
		s.grants.checked, s.grants.checkedAt = stamp, time.Now()
	}
	s.mutex.Unlock()
	if isCurrent {
		return
	}
	for open := range s.exits.Range {
		open.(*exit).egress.ApplyRevokes()
	}
	if cause := s.whatWasRevoked(inUse); cause != nil {
		s.endProcesses(cause)
	}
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
		options := plan.Options{Proved: true, Call: policy.ConfinedCall{HeldByMounts: true}}
		before, beforeErr := plan.Compile(then.policy, options, "/")
		after, afterErr := plan.Compile(now, options, "/")
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return err
		}
		if before.Exceeds(after) {
			return errors.New("access to a path was revoked")
		}
	}
	return nil
}
