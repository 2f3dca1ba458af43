package sandbox

import (
	"encoding/json"
	"slices"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/git"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rebac"
)

// prepare returns the file system for a call, and the relations that the call makes use of.
func prepare(p *policy.Policy, call Call) (*plan.Plan, []rebac.Requirement, error) {
	needs := call.needs(p)
	isOpaque := call.RunsCode || mayRunRepositoryCode(p, needs)
	runsCode := isOpaque || policy.IsRefused(needs) || policy.Has(needs, func(need policy.AccessNeed) bool { return need.RunsCode() && need.IsOnPath() })
	confined := policy.ConfinedCall{Needs: needs, RunsCode: runsCode, Approved: call.approvedPaths()}
	for _, file := range call.Readable {
		confined.System = append(confined.System, text.EscapeGlob(file))
	}
	files := p.FileAccess(confined)
	if runsCode {
		if err := createApproved(files, confined.Approved, policy.Has(needs, makesFolders)); err != nil {
			return nil, nil, err
		}
	}
	// No hook need have seen this call, so it earns latitude only if its paths are in order.
	keepsToPolicy := files.Suffices(needs)
	options := plan.Options{Dir: call.Dir, UserHome: call.getenv("HOME"), Proved: keepsToPolicy && !runsCode && !checksOut(needs), Call: confined}
	// Git records a new branch's upstream in its config.
	gitAlone := keepsToPolicy && !isOpaque && isGitAlone(needs)
	options.AllowGitConfig = gitAlone && !call.mayTamperWithGitConfig(p, needs)
	if keepsToPolicy && !runsCode || options.AllowGitConfig {
		options.Call.Discarded = discarded(p, needs)
	}
	// A checkout may change a workflow file. A hook could too, but so could the commit that is checked out.
	options.Call.ChecksOut = gitAlone && (checksOut(needs) || runsGit(needs, "worktree"))
	var relations []rebac.Requirement
	for _, need := range policy.Only[policy.RelationNeed](needs) {
		if p.Holds(need.AnyOf) {
			relations = append(relations, need.AnyOf)
		}
	}
	compiled, err := plan.Compile(p, options)
	return compiled, relations, err
}

func (call Call) needs(p *policy.Policy) []policy.Need {
	if found := new(record.Analysis); json.Unmarshal(call.Analysis, found) == nil {
		return found.Decode()
	}
	return governor.Decide(p, governor.Request{
		Agent: p.Agent(), Getenv: call.getenv, Confined: true, AsIfEnforcing: true,
		Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: call.Command}, Dir: call.Dir}},
	}).Needs
}

func makesFolders(need policy.CommandNeed) bool {
	return need.Program == "mkdir" || need.Command.String() == "git clone"
}

// discarded returns the folders that a call removes whole, by `rm -r` or as a linked worktree.
func discarded(p *policy.Policy, needs []policy.Need) (folders []string) {
	for _, need := range policy.Only[policy.AccessNeed](needs) {
		// Git leaves any other folder where it is, and its config must then stay protected.
		if name := need.Discarded; name != "" && (need.Tree.Git == "" || slices.Contains(p.Projects(), name) && git.IsLinkedWorktree(name)) {
			folders = append(folders, name)
		}
	}
	return folders
}
