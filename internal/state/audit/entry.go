// Package audit keeps the log of decisions and policy changes: one JSON object
// to a line, each holding the hash of the line before. Any number of processes
// may write and read one log at once.
package audit

import (
	"slices"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
)

// Point is where a decision was asked for.
type Point string

// The points.
const (
	Hook    Point = "hook"
	Gateway Point = "gateway"
	Sandbox Point = "sandbox"
	CLI     Point = "cli"
	API     Point = "api"
	Library Point = "library"
)

// Entry is one decision or one policy change. [Log.Append] fills in Seq, Time, ID and Prev.
type Entry struct {
	// Seq counts entries from 1, across all parts of the log.
	Seq  uint64    `json:"seq,omitempty"`
	Time time.Time `json:"time,omitzero"`
	// ID is Seq and four random characters, so that a slip in typing one does not name its neighbour.
	ID string `json:"id,omitempty"`

	// Agent is empty for a change that a person made.
	Agent    string `json:"agent,omitempty"`
	Subagent string `json:"subagent,omitempty"`
	Session  string `json:"session,omitempty"`
	Point    Point  `json:"point"`
	// Trigger is the id of the trigger whose command led to the call, if one did.
	Trigger string `json:"trigger,omitempty"`

	Tool  string         `json:"tool,omitempty"`
	Dir   string         `json:"dir,omitempty"`
	Input analysis.Input `json:"input,omitzero"`
	Needs Needs          `json:"needs,omitempty"`
	policy.Decision
	Sandbox policy.Place `json:"sandbox,omitempty"`
	// Approval is the id of the denial whose one-time approval let this call through.
	Approval string `json:"pass,omitempty"`
	// IsPastApproval is set on a denial that no one-time approval can answer.
	IsPastApproval bool `json:"pastApproval,omitempty"`
	// Asked is set on the denial of a call that got no yes. It is the id of the same call's line with the verdict ask.
	Asked string `json:"asked,omitempty"`

	// Change is set, with no verdict, for a policy change: "grant agent:dev use tool:Bash".
	Change string `json:"change,omitempty"`

	// Prev is the SHA-256, in hex, of the line before without its newline.
	Prev string `json:"prev,omitempty"`
}

// TrialSession is the session under which the hook logs the trial call of `remit doctor`.
const TrialSession = "doctor"

// ReadsToolchains reports whether the call read what only its sandbox showed it, so that to decide it again takes [policy.Circumstances.Shown].
func (e *Entry) ReadsToolchains() bool { return slices.Contains(e.Grants, policy.ToolchainsID) }

// IsTrial reports whether `remit doctor` made the call, to see it denied. That is nothing to alert anyone to.
// Only at the hook is a session's name out of an agent's hands.
func (e *Entry) IsTrial() bool { return e.Point == Hook && e.Session == TrialSession }
