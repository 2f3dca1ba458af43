// Package simulate replays logged calls against a policy on trial, and groups what would change.
package simulate

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"iter"
	"slices"
	"sync"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/tune/replay"
	"example.com/remit/rawx"
)

// These bound the memory of a run, however long the log.
const (
	mostOutcomesKept = 50_000
	mostGroups       = 10_000
	mostPolicies     = 100
)

// Report is what a policy would have changed.
type Report struct {
	Calls     int `json:"calls"`
	Unchanged int `json:"unchanged"`
	// Broken counts the calls that ran, and would now be denied or need a person's yes.
	Broken int `json:"broken"`
	// Undecided counts the calls whose needs the log had no room for, or masked. They are in no other count.
	Undecided int `json:"undecided,omitempty"`
	// Groups start with those that break calls, and go on by size.
	Groups []Group `json:"groups"`
}

// Group is the calls that would change in the same way for the same reason.
type Group struct {
	Change
	Calls int `json:"calls"`
	// ID and Example are those of the first of them.
	ID      string `json:"id"`
	Example string `json:"example"`
}

// Change is a new verdict, and the first objection that is raised or dropped.
type Change struct {
	Agent string         `json:"agent"`
	From  policy.Verdict `json:"from"`
	To    policy.Verdict `json:"to"`
	// Cause reads "requires read on path:/app/.env".
	Cause string `json:"cause"`
}

// breaks reports whether calls that ran would be stopped.
func (c Change) breaks() bool { return c.From.Passes() && !c.To.Passes() }

// New returns a simulation of no calls yet.
func New(outlook governor.Outlook) *Simulation {
	return &Simulation{outlook: outlook, replayers: map[caller]*replay.Replayer{}, outcomes: map[question]outcome{}, groups: map[Change]*Group{}}
}

// AddLog replays each logged call that the outlook bears on. One that was asked about and then denied counts once.
func (s *Simulation) AddLog(records iter.Seq2[audit.Record, error]) error {
	for record, err := range records {
		if err == nil && record.Verdict != "" && record.Asked == "" && s.outlook.Covers(record.Agent, record.Subagent) {
			err = s.Add(&record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Report returns what would have changed.
func (s *Simulation) Report() Report {
	s.report.Groups = []Group{}
	for _, group := range s.groups {
		s.report.Groups = append(s.report.Groups, *group)
	}
	slices.SortFunc(s.report.Groups, func(a, b Group) int {
		switch {
		case a.breaks() == b.breaks():
			return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.ID, b.ID))
		case a.breaks():
			return -1
		default:
			return 1
		}
	})
	return s.report
}

// Simulation gathers the calls that a policy on trial would decide otherwise.
type Simulation struct {
	outlook   governor.Outlook
	replayers map[caller]*replay.Replayer
	outcomes  map[question]outcome
	groups    map[Change]*Group
	report    Report
}

type caller struct{ agent, subagent string }

// question is all of a call that bears on its verdict.
type question struct {
	caller
	point   audit.Point
	sandbox policy.Place
	isShell bool
	needs   [sha256.Size]byte
}

type outcome struct {
	verdict policy.Verdict
	cause   string
}

// Add replays one call.
func (s *Simulation) Add(record *audit.Record) error {
	if !record.IsReplayable() {
		s.report.Undecided++
		return nil
	}
	result, err := s.decide(record)
	if err != nil {
		return err
	}
	s.report.Calls++
	change := Change{Agent: record.Caller(), From: record.Verdict, To: result.verdict, Cause: cmp.Or(result.cause, causeOf(record.Objections))}
	if record.Approval != "" {
		// It was a person, not the policy, that let this call through.
		change.From, change.Cause = policy.Prompt, cmp.Or(change.Cause, "needed a one-time approval")
	}
	// Whether a client can prompt is not logged, so a denial and a prompt are not told apart.
	if change.From == change.To || !change.From.Passes() && !change.To.Passes() {
		s.report.Unchanged++
		return nil
	}
	if change.breaks() {
		s.report.Broken++
	}
	if s.groups[change] == nil && len(s.groups) >= mostGroups {
		change.Cause = "has other causes"
	}
	if s.groups[change] == nil {
		s.groups[change] = &Group{Change: change, ID: record.ID, Example: record.Summary()}
	}
	s.groups[change].Calls++
	return nil
}

// decide remembers its answers, since most calls of a long log repeat. It cannot tell apart those that have no line.
func (s *Simulation) decide(record *audit.Record) (outcome, error) {
	// JSON escapes every quote in a string, so these can only be found around the line's own needs.
	_, needs, _ := bytes.Cut(record.Line, []byte(`"needs":`))
	needs, _, _ = bytes.Cut(needs, []byte(`,"verdict":`))
	asked := question{caller{record.Agent, record.Subagent}, record.Point, record.Sandbox, record.Tool == "Bash", sha256.Sum256(needs)}
	if known, isKept := s.outcomes[asked]; isKept && record.Line != nil {
		return known, nil
	}
	if s.replayers[asked.caller] == nil {
		p, err := s.outlook.Policy(record.Agent, record.Subagent)
		if err != nil {
			return outcome{}, err
		}
		replayer := replay.New(p)
		replayer.Shown = sync.OnceValue(func() rawx.Scope { return s.outlook.Shown(p) })
		keep(s.replayers, mostPolicies, asked.caller, replayer)
	}
	ruling := s.replayers[asked.caller].Decide(&record.Entry)
	result := outcome{ruling.Verdict, causeOf(ruling.Objections)}
	keep(s.outcomes, mostOutcomesKept, asked, result)
	return result, nil
}

// keep adds to a cache, which starts afresh when it is full.
func keep[K comparable, V any](cache map[K]V, limit int, key K, value V) {
	if len(cache) >= limit {
		clear(cache)
	}
	cache[key] = value
}

func causeOf(objections []policy.Objection) string {
	if len(objections) == 0 {
		return ""
	}
	return objections[0].Predicate()
}
