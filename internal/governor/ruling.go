package governor

import (
	"fmt"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
)

// Ruling is the governor's answer to a request.
type Ruling struct {
	policy.Decision
	// Confinement says where the call runs. If that is the sandbox, the verdict holds only there.
	policy.Confinement
	// ID is that of the audit line, if the request was logged.
	ID    string        `json:"id,omitempty"`
	Needs []policy.Need `json:"-"`
	// Rewritten is set when the verdict holds for this input in place of the
	// call's own: a search that skips the refused files. The model must be told.
	Rewritten *analysis.Input `json:"rewritten,omitempty"`
	// Narrower is a form of a refused call that skips the refused files.
	Narrower *analysis.Input `json:"narrower,omitempty"`
	// DriftedFile is the agent's policy file, if it has changed since it was synced.
	DriftedFile string `json:"driftedFile,omitempty"`
	// Approval is the id of the denial whose one-time approval waived the objections to this call.
	Approval string `json:"pass,omitempty"`
	// Lasting is what a yes to a prompt gives for the rest of the session.
	Lasting policy.Leave `json:"-"`
	// MetByLeave are the needs on paths that an earlier yes meets.
	MetByLeave policy.Approval `json:"-"`
	// Caller is the id of the subagent if it has rules of its own, and otherwise the agent's.
	Caller string `json:"-"`
	// Projects are the folders that "./" stands for in the caller's policy, for a request that has a call or a path.
	Projects []string `json:"-"`
	// Pending is the line that is still to be logged, for a call that [Request.LogsAtStart] and that needed no approval.
	Pending *audit.Entry `json:"-"`

	// policy says where a call's secret files are. It leaves out the folders that a yes would open, which may be the whole machine.
	policy *policy.Policy
	// takesNoApproval is set if no one-time approval would let the call through.
	takesNoApproval bool
	// hidesAName is set if the log masks a name that the call needs, so that `remit approve` refuses its line.
	hidesAName bool
}

// IsApprovable reports whether the call is stopped, and a person's yes would let it through.
func (r Ruling) IsApprovable() bool {
	return !r.Verdict.Passes() && !slices.ContainsFunc(r.Objections, policy.Objection.IsFinal)
}

// Approved returns the needs that a person's yes to the call covers, whether it has been given or is being asked for.
func (r Ruling) Approved() policy.Approval {
	return append(policy.Unmet(r.Needs, slices.Concat(r.Objections, r.Waived)), r.MetByLeave...)
}

const (
	// mostObjectionsShown keeps a glob of thousands of files from flooding a model's context.
	mostObjectionsShown = 50
	// mostShownAlike is how many of the files below one folder are named for one reason.
	mostShownAlike = 4
)

// shownObjections returns the objections that are worth a line each.
func (r Ruling) shownObjections() (shown []policy.Objection) {
	type kind struct {
		need   int
		reason string
	}
	counts := map[kind]int{}
	for _, objection := range r.Objections {
		if counts[kind{objection.Need, objection.Reason}]++; counts[kind{objection.Need, objection.Reason}] <= mostShownAlike && len(shown) < mostObjectionsShown {
			shown = append(shown, objection)
		}
	}
	return shown
}

// Explain says why the call is not allowed, and what the person in charge could do about it.
func (r Ruling) Explain() string {
	var lines, fixes []string
	shown := r.shownObjections()
	for _, objection := range shown {
		if line := objection.Message + " (" + objection.Reason + ")"; !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
		if objection.Fix != "" && !slices.Contains(fixes, "  "+objection.Fix) {
			fixes = append(fixes, "  "+objection.Fix)
		}
	}
	if hidden := len(r.Objections) - len(shown); hidden > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more.", hidden))
	}
	if r.Narrower != nil && r.Narrower.Command != "" {
		lines = append(lines, "This skips the refused files: "+text.Printable(r.Narrower.Command))
	} else if r.Narrower != nil {
		lines = append(lines, "This glob skips the refused files: "+text.Printable(r.Narrower.Glob))
	}
	// No grant helps while a final objection stands, so none is offered.
	if len(fixes) > 0 && !slices.ContainsFunc(r.Objections, policy.Objection.IsFinal) {
		lines = append(append(lines, "The person in charge can permit this with:"), fixes...)
	}
	if r.ID != "" && r.Verdict == policy.Deny && r.IsApprovable() && !r.takesNoApproval && !r.hidesAName {
		lines = append(lines, "The person in charge can let this one call through with: remit approve "+r.ID+" --once")
	}
	if r.DriftedFile != "" {
		lines = append(lines, fmt.Sprintf("%s has changed since it was synced. It takes effect when a person runs: remit permissions sync",
			text.Printable(r.DriftedFile)))
	}
	return strings.Join(lines, "\n")
}
