package sandbox

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"example.com/remit/internal/enforce/masking"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
)

// mostIdleSurveys is how many are kept for later calls while nothing runs under them.
const mostIdleSurveys = 4

// views are the file systems of a session. Calls that may read the same files share one search and one set of mounts.
type views struct {
	jail *jail.Jail
	// fail ends the session's processes.
	fail func(error)

	mutex sync.Mutex
	// surveys has the latest to be used last.
	surveys []*survey
}

// survey is one search for a policy's files, with the views that were built from it.
type survey struct {
	key   plan.Key
	stamp store.Stamp
	// users counts the calls that have a process, or are starting. The mutex of views guards it.
	users    int
	follower *plan.Follower

	mutex sync.Mutex
	// built ends with the view that the next call may share.
	built []*view
}

type view struct {
	*jail.View
	// source is the follower's plan, and plan the same for a working directory.
	source, plan *plan.Plan
	// dir is that directory, if it made a difference.
	dir, terminal string
	users         int
}

// acquire returns the survey for a call, to be released.
func (v *views) acquire(p *policy.Policy, stamp store.Stamp, options plan.Options, known *masking.Known) (*survey, error) {
	key := plan.KeyOf(p, options)
	v.mutex.Lock()
	defer v.mutex.Unlock()
	s := &survey{key: key, stamp: stamp}
	if i := slices.IndexFunc(v.surveys, func(other *survey) bool { return other.stamp == stamp && other.key.Equal(key) }); i >= 0 {
		s = v.surveys[i]
		v.surveys = slices.Delete(v.surveys, i, i+1)
	} else {
		var err error
		if s.follower, err = plan.Follow(p, options, func(masks []plan.Mount, err error) { v.hide(s, masks, err) }, known.Add); err != nil {
			return nil, err
		}
	}
	s.users++
	v.surveys = append(v.surveys, s)
	return s, nil
}

// release gives up a survey, and the view of it that a call had, if any.
func (v *views) release(s *survey, used *view) {
	s.mutex.Lock()
	if used != nil {
		used.users--
	}
	s.dropUnused(1)
	s.mutex.Unlock()

	v.mutex.Lock()
	defer v.mutex.Unlock()
	s.users--
	latest, kept := v.surveys[len(v.surveys)-1], 0
	for i, other := range slices.Backward(slices.Clone(v.surveys)) {
		if other.users > 0 {
			continue
		}
		if kept++; kept > mostIdleSurveys || other.stamp != latest.stamp {
			v.surveys = slices.Delete(v.surveys, i, i+1)
			go other.close()
		}
	}
}

func (v *views) close() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for _, s := range v.surveys {
		// The kernel takes milliseconds to let go of watches.
		go s.close()
	}
}

func (s *survey) close() {
	s.mutex.Lock()
	s.dropUnused(0)
	s.mutex.Unlock()
	s.follower.Close()
}

// dropUnused closes the views in which nothing runs, but for the latest few.
func (s *survey) dropUnused(spared int) {
	older := len(s.built) - spared
	s.built = slices.DeleteFunc(s.built, func(built *view) bool {
		older--
		isUnused := older >= 0 && built.users == 0
		if isUnused {
			built.Close()
		}
		return isUnused
	})
}

// hide covers new files wherever a program could read them. Later calls get a new view anyway.
func (v *views) hide(s *survey, masks []plan.Mount, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, built := range s.built {
		if built.users == 0 {
			continue
		}
		if err == nil && len(masks) > 0 {
			err = v.jail.Hide(built.View, masks)
		}
		if err != nil {
			go v.fail(fmt.Errorf("a new file could not be hidden: %w", err))
			return
		}
	}
}

// launch starts a program in a view of the survey's, which it returns if the program has a broker.
// The function start gets the plan, and the view to share or nil.
func (s *survey) launch(dir string, streams []*os.File, start func(*plan.Plan, *jail.View) (jail.Process, error)) (process jail.Process, used *view, err error) {
	err = s.follower.Plan(func(source *plan.Plan) error {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		wanted := &view{source: source, plan: source.In(dir), terminal: jail.Terminal(streams)}
		if wanted.plan != source {
			wanted.dir = dir
		}
		if len(s.built) > 0 {
			if last := s.built[len(s.built)-1]; last.source == source && last.dir == wanted.dir && last.terminal == wanted.terminal {
				wanted = last
			}
		}
		if process, err = start(wanted.plan, wanted.View); err != nil || process.View == nil {
			return err
		}
		if used = wanted; used.View == nil {
			used.View, s.built = process.View, append(s.built, used)
		}
		used.users++
		return nil
	})
	return process, used, err
}
