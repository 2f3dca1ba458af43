package cli

import (
	"fmt"
	"slices"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/undo"
)

// exitRefused is the status of a run that ended well, but for a refusal.
const exitRefused exitStatus = 3

// runSummary is what came of a run.
type runSummary struct {
	Session string `json:"session"`
	Agent   string `json:"agent"`
	// ExitCode is the program's own. Error is set if it did not run to its end, or the rest is incomplete.
	ExitCode int           `json:"exitCode"`
	Error    string        `json:"error,omitempty"`
	Refused  []refusedCall `json:"refused"`
	// StandIns are the secret files whose stand-ins were read. That is how permitted work goes, so it is no refusal.
	StandIns     []string             `json:"standIns"`
	Files        []reportedFile       `json:"files"`
	Repositories []reportedRepository `json:"repositories"`
	Undo         string               `json:"undo,omitempty"`
	// IsPartial is set where the sandbox has no broker, and so does not see each write.
	IsPartial bool `json:"partial,omitempty"`
}

// refusedCall stands for all the refusals of one thing, under the id of the first.
type refusedCall struct {
	ID      string   `json:"id"`
	Call    string   `json:"call"`
	Times   int      `json:"times"`
	Reasons []string `json:"reasons"`
	// Permit is empty if no grant would do.
	Permit []string `json:"permit"`
}

// summaryOf reads a run's session from the log, where it starts no earlier than a line, and from the journals.
func (a *app) summaryOf(o runOptions, from uint64) (runSummary, error) {
	s := runSummary{Session: o.Name, Agent: o.Agent, Refused: []refusedCall{}, IsPartial: !sandbox.HasBroker()}
	positions := map[string]int{}
	for record, err := range a.governor.Log().Forward(from, audit.Filter{Session: o.Name, Verdict: policy.Deny}) {
		if err != nil {
			return s, err
		}
		key := record.Tool + " " + record.Subject()
		switch i, isSeen := positions[key]; {
		case record.Tool == sandbox.StandInTool:
			s.StandIns = append(s.StandIns, record.Input.FilePath)
		case isSeen:
			s.Refused[i].Times++
		default:
			positions[key], s.Refused = len(s.Refused), append(s.Refused, refusalOf(&record.Entry))
		}
	}
	s.StandIns = slices.Compact(slices.Sorted(slices.Values(s.StandIns)))
	history, err := undo.Load(a.governor.Home())
	if err != nil {
		return s, err
	}
	files, err := history.Where(func(r undo.Recorded) bool { return r.Session == o.Name }).Changes()
	if len(files) > 0 {
		s.Undo = "remit undo --session " + o.Name
	}
	files, s.Repositories = sumUpGit(files, history.Contents())
	s.Files, s.StandIns = reportFiles(files, nil), append([]string{}, s.StandIns...)
	return s, err
}

func refusalOf(entry *audit.Entry) refusedCall {
	r := refusedCall{ID: entry.ID, Call: entry.Summary(), Times: 1, Permit: []string{}}
	isFinal := slices.ContainsFunc(entry.Objections, policy.Objection.IsFinal)
	for _, objection := range entry.Objections {
		if reason := objection.Denied + ": " + objection.Reason; !slices.Contains(r.Reasons, reason) {
			r.Reasons = append(r.Reasons, reason)
		}
		if objection.Fix != "" && !isFinal && !slices.Contains(r.Permit, objection.Fix) {
			r.Permit = append(r.Permit, objection.Fix)
		}
	}
	return r
}

// saySummary prints on stderr, since stdout is the program's.
func (a *app) saySummary(o runOptions, s runSummary) {
	const mostShown, mostReasons = 20, 3
	on := *a
	on.stdout, on.asJSON = a.stderr, false
	if s.IsPartial {
		on.say("The sandbox has no broker here, so this leaves out refused writes, and changes that no command names. `remit doctor` says why.")
	}
	if len(s.Refused) == 0 {
		on.say("Remit refused nothing.")
	} else {
		on.say("Remit refused:")
	}
	var permits []string
	for _, r := range s.Refused[:min(len(s.Refused), mostShown)] {
		if r.Times > 1 {
			r.Call += fmt.Sprintf("  (%d times)", r.Times)
		}
		on.say("  %s  %s", r.ID, r.Call)
		for _, reason := range r.Reasons[:min(len(r.Reasons), mostReasons)] {
			on.say("      %s", reason)
		}
		permits = append(permits, slices.DeleteFunc(slices.Clone(r.Permit), func(fix string) bool { return slices.Contains(permits, fix) })...)
	}
	if len(s.Refused) > mostShown {
		on.say("  and %d more: remit audit list --session %s --verdict deny", len(s.Refused)-mostShown, s.Session)
	}
	switch {
	case permits == nil:
	case o.PolicyFile != "":
		on.say("To permit that, give the agent in %s what these would grant:", shortener()(o.PolicyFile))
	case o.isPreset:
		on.say("To permit that, run `remit init`, and then:")
	default:
		on.say("To permit that:")
	}
	for _, fix := range permits {
		on.say("  %s", fix)
	}
	if s.Undo == "" {
		on.say("Nothing changed in the project.")
		return
	}
	on.say("Changed:")
	on.sayFiles(s.Files, s.Repositories)
	on.say("To see it: remit changes --session %s --diff", s.Session)
	on.say("To put it back: %s", s.Undo)
}
