package sandbox

import (
	"slices"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/git"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// prepare returns the file system for a call, and the relations that the call makes use of.
func prepare(p *policy.Policy, call Call) (*plan.Plan, []rebac.Requirement, error) {
	ruling := governor.Decide(p, governor.Request{
		Agent: p.Agent, Confined: true, AsIfEnforcing: true,
		Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: call.Command}, Dir: call.Dir}},
	})
	needs := ruling.Needs
	isOpaque := call.RunsCode || mayRunRepositoryCode(p, needs)
	runsCode := isOpaque || slices.ContainsFunc(needs, func(need policy.Need) bool {
		return need.Refusal != "" || need.Capabilities&(rawx.Action|rawx.Execute) != 0 && need.Resource.Kind == rawx.Path
	})
	if len(call.Approved) > 0 {
		p = withApprovals(p, call.Approved, runsCode, onlyReadsApproved(needs, call.Approved))
		if runsCode {
			if err := createApproved(p, call.Approved, slices.ContainsFunc(needs, makesFolders)); err != nil {
				return nil, nil, err
			}
		}
	}
	// No hook need have seen this call, so it earns latitude only if its paths are in order.
	keepsToPolicy := !slices.ContainsFunc(policy.Decide(p, needs, policy.Circumstances{Confined: true}).Objections, func(o policy.Objection) bool {
		return o.Ground.IsFinal() || needs[o.Need].Capabilities&(rawx.Read|rawx.Write) != 0 && needs[o.Need].Resource.Kind == rawx.Path
	})
	options := plan.Options{Dir: call.Dir, UserHome: lookUp(call.Env, "HOME"), Proved: keepsToPolicy && !runsCode && !checksOut(needs)}
	// Git records a new branch's upstream in its config.
	gitAlone := keepsToPolicy && !isOpaque && isGitAlone(needs)
	options.AllowGitConfig = gitAlone && !call.mayTamperWithGitConfig(p, needs)
	if keepsToPolicy && !runsCode || options.AllowGitConfig {
		options.Discarded = discarded(p, needs)
	}
	if gitAlone && (checksOut(needs) || runsGit(needs, "worktree")) {
		// A checkout may change a workflow file. A hook could too, but so could the commit that is checked out.
		p = p.Map(func(rules policy.Rules) policy.Rules {
			rules.Confirm.Writes = nil
			return rules
		})
	}
	var relations []rebac.Requirement
	for _, need := range needs {
		if _, held := p.Held.Meets(need.AnyOf); held && need.AnyOf != nil {
			relations = append(relations, need.AnyOf)
		}
	}
	compiled, err := plan.Compile(p, options)
	return compiled, relations, err
}

func makesFolders(need policy.Need) bool {
	return need.Command != nil && (need.Command.Program == "mkdir" || need.Command.String() == "git clone")
}

// discarded returns the folders that a call removes whole, by `rm -r` or as a linked worktree.
func discarded(p *policy.Policy, needs []policy.Need) (folders []string) {
	for _, need := range needs {
		// Git leaves any other folder where it is, and its config must then stay protected.
		if name := need.Discarded; name != "" && (need.Tree.Git == "" || slices.Contains(p.Projects, name) && git.IsLinkedWorktree(name)) {
			folders = append(folders, name)
		}
	}
	return folders
}
