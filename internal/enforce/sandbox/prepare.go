package sandbox

import (
	"encoding/json"
	"path"
	"path/filepath"
	"slices"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/git"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// preparation is what a call is to get.
type preparation struct {
	needs   []policy.Need
	machine *toolchain.Machine
	// view says what it sees. Under the broker that is the same for most calls, and files says what it may change.
	view  plan.Options
	files policy.FileAccess
	// relations are those that the call makes use of.
	relations []rebac.Requirement
}

func prepare(p *policy.Policy, call Call, machine *toolchain.Machine, scratchHome string, isBrokered bool) (preparation, error) {
	needs := call.needs(p, isBrokered)
	isOpaque := call.RunsCode || mayRunRepositoryCode(p, needs)
	runsCode := isOpaque || policy.IsRefused(needs) || policy.Has(needs, func(need policy.AccessNeed) bool { return need.RunsCode() && need.IsOnPath() })
	confined := policy.ConfinedCall{Needs: needs, RunsCode: runsCode, HeldByMounts: !isBrokered, Approved: call.approvedPaths(), UserHome: call.userHome()}
	confined.Toolchains, confined.System, confined.Logins = machine.Scope, slices.Clone(call.shown), call.logins
	for _, file := range call.Readable {
		confined.System = append(confined.System, text.EscapeGlob(file))
	}
	confined = plan.WithLinks(p, confined)
	files := p.FileAccess(confined)
	if runsCode {
		if err := createApproved(files, confined.Approved, policy.Has(needs, makesFolders), isBrokered); err != nil {
			return preparation{}, err
		}
	}
	prepared := preparation{needs: needs, machine: machine, view: plan.Options{Call: confined, Redacted: machine.Redacted, ScratchHome: scratchHome, Client: call.view}}
	// No hook need have seen this call, so it earns latitude only if its paths are in order.
	keepsToPolicy := files.Suffices(needs)
	if isBrokered {
		prepared.view.Call.Approved = slices.DeleteFunc(slices.Clone(confined.Approved), func(approved policy.ApprovedPath) bool {
			return !approved.Recursive && p.FileAccess(policy.ConfinedCall{}).On(rawx.Resource{Kind: rawx.Path, Name: approved.Name}).Contains(rawx.Read)
		})
		if confined.Scratch = call.scratchFolders(p); keepsToPolicy {
			confined.Discarded = discarded(p, needs)
		}
	} else {
		gitAlone := keepsToPolicy && !isOpaque && isGitAlone(needs)
		// A checkout may change a workflow file. A hook could too, but so could the commit that is checked out.
		confined.ChecksOut = gitAlone && (checksOut(needs) || runsGit(needs, "worktree"))
		// Git records a new branch's upstream in its config.
		prepared.view.AllowGitConfig = gitAlone && !call.mayTamperWithGitConfig(p, needs)
		if keepsToPolicy && !runsCode || prepared.view.AllowGitConfig {
			confined.Discarded = discarded(p, needs)
		}
		prepared.view.Call, prepared.view.Proved = confined, keepsToPolicy && !runsCode && !checksOut(needs)
	}
	prepared.files = p.FileAccess(confined)
	for _, need := range policy.Only[policy.RelationNeed](needs) {
		if p.Holds(need.AnyOf) {
			prepared.relations = append(prepared.relations, need.AnyOf)
		}
	}
	return prepared, nil
}

// userHome returns the home without links, as the broker names it.
func (call Call) userHome() string {
	resolved, err := filepath.EvalSymlinks(call.getenv("HOME"))
	if err != nil || !path.IsAbs(resolved) {
		return call.getenv("HOME")
	}
	return resolved
}

// cachesGrant is the id of the starter's grant on the toolchains' caches.
const cachesGrant = "caches"

// scratchFolders returns the temporary folders and the caches.
func (call Call) scratchFolders(p *policy.Policy) []string {
	folders := []string{plan.UsualTemp, "/var/tmp", path.Join(call.userHome(), ".cache"), call.getenv("XDG_CACHE_HOME"), call.getenv("TMPDIR")}
	for _, pattern := range p.Patterns(rawx.Path) {
		if pattern.List == policy.AllowList && pattern.Grant == cachesGrant {
			root, _ := text.SplitGlob(pattern.Glob)
			folders = append(folders, root)
		}
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !path.IsAbs(folder) })
	for i, folder := range folders {
		folders[i] = path.Clean(folder)
	}
	return folders
}

func (call Call) needs(p *policy.Policy, isBrokered bool) []policy.Need {
	if found := new(record.Analysis); json.Unmarshal(call.Analysis, found) == nil {
		return found.Decode()
	}
	return governor.Decide(p, governor.Request{
		Agent: p.Agent(), Getenv: call.getenv, Confined: true, AsIfEnforcing: true, Offer: policy.Offer{Unbrokered: !isBrokered},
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
