package sandbox

import (
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/directory"
	"example.com/remit/internal/gitrepo"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/sandbox/plan"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// prepare returns the file system for a call, and the relations that the call makes use of.
func prepare(p *policy.Policy, call Call) (*plan.Plan, []rebac.Requirement, error) {
	ruling := governor.Decide(p, governor.Request{
		Agent: p.Agent, Confined: true, AsIfEnforcing: true,
		Calls: []directory.Call{{Tool: "Bash", Input: directory.Input{Command: call.Command}, Dir: call.Dir}},
	})
	needs := ruling.Needs
	runsCode := slices.ContainsFunc(needs, func(need policy.Need) bool {
		return need.Refusal != "" || need.Capabilities&(rawx.Action|rawx.Execute) != 0 && need.Resource.Kind == rawx.Path
	})
	if len(call.Approved) > 0 {
		p = withApprovals(p, call.Approved, runsCode)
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
	options := plan.Options{Dir: call.Dir, UserHome: lookUp(call.Env, "HOME"), Proved: keepsToPolicy && !runsCode}
	if keepsToPolicy && isOnlyGit(needs) && !slices.ContainsFunc(needs, call.mayRunHooks) {
		// Git records a new branch's upstream in its config, and a checkout may change a workflow file.
		options.GitKeepsBooks = true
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

// isOnlyGit reports whether git is the one program of a call that could run
// code, and then only the repository's hooks.
func isOnlyGit(needs []policy.Need) bool {
	keepBooks := []string{
		"init", "config", "remote", "branch", "checkout", "switch", "worktree", "fetch", "pull", "push",
		"merge", "rebase", "stash", "reset", "restore", "cherry-pick", "revert",
	}
	runNoCode := []string{"add", "commit", "status", "log", "diff", "show", "rev-parse"}
	filters := []string{"cat", "echo", "grep", "head", "tail", "true", "wc"}
	found := false
	for _, need := range needs {
		switch command := need.Command; {
		case need.Capabilities.Contains(rawx.Execute), need.Cause != "" && need.Cause != policy.ProjectCode:
			return false
		case command == nil, slices.Contains(filters, command.Program):
		case command.Program != "git" || len(command.Subcommand) == 0:
			return false
		case slices.Contains(keepBooks, command.Subcommand[0]):
			found = true
		case !slices.Contains(runNoCode, command.Subcommand[0]):
			return false
		}
	}
	return found
}

// mayRunHooks reports whether a need is for running code in a repository that has hooks.
func (call Call) mayRunHooks(need policy.Need) bool {
	if need.Resource.Kind != rawx.Path || !need.Capabilities.Contains(rawx.Action) {
		return false
	}
	repo, found := gitrepo.Find(need.Resource.Name)
	if !found {
		return false
	}
	entries, _ := os.ReadDir(path.Join(repo.CommonDir, "hooks"))
	return repo.Config(lookUp(call.Env, "HOME"), lookUp(call.Env, "XDG_CONFIG_HOME")).Get("core.hookspath") != "" ||
		slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !strings.HasSuffix(entry.Name(), ".sample") })
}
