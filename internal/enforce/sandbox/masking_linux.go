package sandbox

import (
	"fmt"
	"os"
	"slices"

	"example.com/remit/internal/enforce/masking"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/credentials"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/state/store"
)

// knownCredentials are those of each caller, for as long as the store is as it was: a key may since have been revealed.
type knownCredentials struct {
	stamp    store.Stamp
	byCaller map[string]*masking.Known
}

func (s *session) knownTo(used policyInUse) *masking.Known {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.known.byCaller == nil || s.known.stamp != used.stamp {
		s.known = knownCredentials{used.stamp, map[string]*masking.Known{}}
	}
	key := fmt.Sprintf("%q %q", used.policy.Caller(), used.policy.Listed(func(r policy.Rules) []string { return r.Secrets.Reveal }))
	if s.known.byCaller[key] == nil {
		s.known.byCaller[key] = &masking.Known{IsFollowed: true}
	}
	return s.known.byCaller[key]
}

// runMasked has run start a call whose stdout and stderr pass through this process. It returns the streams
// that the caller is to close, which are all but those that a background job still writes to.
func (s *session) runMasked(streams []*os.File, run func(streams []*os.File, started func(*runningCall)) (isFailed bool)) (finished []*os.File, err error) {
	pipes, err := masking.NewPipes(streams[1], streams[2])
	if err != nil {
		return streams, err
	}
	var call *runningCall
	isFailed := run(slices.Concat(streams[:1], pipes.Ends(), streams[3:]), func(c *runningCall) {
		call = c
		pipes.Start(&masking.Filter{
			Known: c.known, Patience: masking.PatienceFor(c.call.Command), Search: (*credentials.Histories).Search,
			Sources: func() (credentials.Sources, error) {
				return credentials.Sources{Home: s.home, Policy: c.policy, Session: running.ID(s.name), Dir: c.call.Dir, Env: c.call.Env}, nil
			},
		})
	})
	taken := pipes.FinishInBackground()
	if isFailed {
		call.tellOfMissedReads(pipes.Tail, streams[2])
	}
	return slices.DeleteFunc(slices.Clone(streams), func(stream *os.File) bool { return slices.Contains(taken, stream) }), nil
}
