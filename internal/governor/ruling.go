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
	// ID is that of the audit line, if the request was logged.
	ID    string        `json:"id,omitempty"`
	Needs []policy.Need `json:"needs"`
	Mode  policy.Mode   `json:"-"`
	// Rewritten is set when the verdict holds for this input in place of the
	// call's own: a search that skips the refused files. The model must be told.
	Rewritten *analysis.Input `json:"rewritten,omitempty"`
	// Narrower is a form of a refused call that skips the refused files.
	Narrower *analysis.Input `json:"narrower,omitempty"`
	// Sandbox is Confined if the verdict holds only for a run in the sandbox.
	Sandbox audit.Confinement `json:"sandbox,omitempty"`
	// HeldBack is a command that would have run unconfined, had it been alone in its call.
	HeldBack string `json:"heldBack,omitempty"`
	// Obstacle is what the call does that holds it back, such as "also runs `tail`".
	Obstacle string `json:"obstacle,omitempty"`
	// DriftedFile is the agent's policy file, if it has changed since it was synced.
	DriftedFile string `json:"driftedFile,omitempty"`
	// Approval is the id of the denial whose one-time approval waived the objections to this call.
	Approval string `json:"pass,omitempty"`
	waived   []policy.Objection
}

// mostObjectionsShown keeps a glob of thousands of files from flooding a model's context.
const mostObjectionsShown = 50

// Explain says why the call is not allowed, and what the person in charge could do about it.
func (r Ruling) Explain() string {
	var lines, fixes []string
	for _, objection := range r.Objections[:min(len(r.Objections), mostObjectionsShown)] {
		if line := objection.Message + " (" + objection.Reason + ")"; !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
		if objection.Fix != "" && !slices.Contains(fixes, "  "+objection.Fix) {
			fixes = append(fixes, "  "+objection.Fix)
		}
	}
	if hidden := len(r.Objections) - mostObjectionsShown; hidden > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more.", hidden))
	}
	if r.Narrower != nil && r.Narrower.Command != "" {
		lines = append(lines, "This skips the refused files: "+text.Printable(r.Narrower.Command))
	} else if r.Narrower != nil {
		lines = append(lines, "This glob skips the refused files: "+text.Printable(r.Narrower.Glob))
	}
	// No grant helps while a final objection stands, so none is offered.
	if len(fixes) > 0 && !slices.ContainsFunc(r.Objections, isFinal) {
		lines = append(append(lines, "The person in charge can permit this with:"), fixes...)
	}
	if r.ID != "" && r.Verdict == policy.Deny && !slices.ContainsFunc(r.Objections, isFinal) {
		lines = append(lines, "The person in charge can let this one call through with: remit approve "+r.ID+" --once")
	}
	if r.DriftedFile != "" {
		lines = append(lines, fmt.Sprintf("%s has changed since it was synced. It takes effect when a person runs: remit permissions sync",
			text.Printable(r.DriftedFile)))
	}
	return strings.Join(lines, "\n")
}

func (r Ruling) circumstances() policy.Circumstances {
	return policy.Circumstances{Confined: r.Sandbox == audit.Confined}
}

func isFinal(objection policy.Objection) bool { return objection.Ground.IsFinal() || objection.ByFleet }
