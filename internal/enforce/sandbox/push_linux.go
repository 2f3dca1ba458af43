package sandbox

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/credentials"
	"example.com/remit/internal/state/provenance"
	"example.com/remit/rawx"
)

// pushReader implements [egress.PushReader].
type pushReader struct{ *exit }

func (r pushReader) Spool() (*os.File, error) {
	file, err := os.CreateTemp(r.stateFolder, "push")
	if err == nil {
		err = os.Remove(file.Name())
	}
	return file, err
}

// Needs takes each update for the command that would make it, so that the rules on `git push` hold against any program.
func (r pushReader) Needs(ctx context.Context, to policy.AccessNeed, push git.Push, pack io.Reader) (needs []policy.Need, approved policy.Approval) {
	p, err := r.governor.PolicyFor(r.request(egress.Question{}))
	if err != nil {
		return []policy.Need{policy.Refuse(err)}, nil
	}
	check := pushCheck{pushReader: r, ctx: ctx, policy: p, repos: r.repositories(p), program: credentials.GitProgram(p, r.keys.person().Getenv("PATH"))}
	var unreadable error
	if push.HasPack() {
		if check.incoming, unreadable = git.Unpack(ctx, check.program, r.stateFolder, push, pack, check.repos); unreadable == nil {
			defer check.incoming.Close()
		}
	}
	for _, update := range push.Updates {
		to.Request.Branch = update.Branch()
		command := check.commandFor(to, update)
		if needs = append(needs, command); r.call != nil && r.call.approvesPush(to, command.Command) {
			approved = append(approved, command)
		}
	}
	if push.HasPack() && len(p.Listed(func(r policy.Rules) []string { return r.Confirm.Writes })) > 0 && len(p.Projects()) > 0 {
		needs = append(needs, check.unapprovedChanges(push, unreadable)...)
	}
	return needs, approved
}

// repositories returns those in which the objects that a push builds on may lie: the projects' own first.
func (r pushReader) repositories(p *policy.Policy) (repos []git.Repo) {
	dirs := slices.Clone(p.Projects())
	r.mutex.Lock()
	for _, c := range r.running {
		dirs = append(dirs, c.call.Dir)
		for _, need := range policy.Only[policy.AccessNeed](c.needs) {
			if need.IsOnPath() && need.RunsCode() {
				dirs = append(dirs, need.Resource.Name)
			}
		}
	}
	r.mutex.Unlock()
	for _, dir := range dirs {
		if repo, isFound := git.Find(dir); isFound && !slices.Contains(repos, repo) {
			repos = append(append(repos, repo), repo.Submodules()...)
		}
	}
	return repos
}

// pushCheck is the reading of one push.
type pushCheck struct {
	pushReader
	ctx     context.Context
	policy  *policy.Policy
	repos   []git.Repo
	program string
	// incoming is nil if the push has no pack, or one that cannot be read.
	incoming *git.Incoming
}

// commandFor counts as forced a deletion, a moved tag, and an update that is not shown to be a fast-forward.
func (c pushCheck) commandFor(to policy.AccessNeed, update git.RefUpdate) policy.CommandNeed {
	command := policy.Command{Program: "git", Subcommand: []string{"push"}, Operands: append(c.remoteNames(to), update.Branch())}
	if tag, isTag := strings.CutPrefix(update.Ref, "refs/tags/"); isTag {
		command.Operands = append(command.Operands, tag)
	}
	switch isBranch := update.Branch() != update.Ref; {
	case update.New == "":
		command.Options = []string{"-d", "--delete", "-f", "--force"}
	case update.Old != "" && (!isBranch && strings.HasPrefix(update.Ref, "refs/tags/") || c.incoming == nil || !c.incoming.IsFastForward(update)):
		command.Options = []string{"-f", "--force"}
	}
	return policy.CommandNeed{Command: command, Word: update.Ref}
}

// remoteNames returns those that the repositories at hand have for where a push goes, since a rule may name one.
func (c pushCheck) remoteNames(to policy.AccessNeed) (names []string) {
	for _, repo := range c.repos {
		for name, url := range repo.Remotes(c.keys.person().Getenv) {
			// The same repository may be reached over HTTPS and SSH, under an alias for its host.
			if _, path := git.SplitURL(url); web.RepoAt(path) == to.Request.Repo {
				names = append(names, name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// unapprovedChanges returns a write for each file under `confirm.writes` to which a pushed commit gives a content that no person has.
func (c pushCheck) unapprovedChanges(push git.Push, unreadable error) (needs []policy.Need) {
	top := c.policy.Projects()[0]
	if project, isFound := git.Find(top); isFound && project.Top != "" {
		top = project.Top
	}
	seen := map[git.Version]bool{}
	for i := 0; unreadable == nil && i < len(c.incoming.Commits); i++ {
		var changes []git.Version
		changes, unreadable = c.incoming.Changes(c.incoming.Commits[i])
		for _, version := range changes {
			need := policy.Access(rawx.Write, rawx.Resource{Kind: rawx.Path, Name: filepath.Join(top, version.Path)})
			if !seen[version] && c.policy.Confirms(need.Resource) && !c.isPeoples(push, version) {
				need.Note, need.Pushed = "a pushed commit changes it", true
				needs = append(needs, need)
			}
			seen[version] = true
		}
	}
	if unreadable != nil {
		need := policy.Access(rawx.Write, rawx.Resource{Kind: rawx.Path, Name: c.policy.Projects()[0]})
		need.Note, need.Pushed = "the push cannot be checked, as "+unreadable.Error(), true
		needs = append(needs, need)
	}
	return needs
}

// isPeoples reports whether a file has been so in a work tree, where only a person or a yes can have made it so. Content that
// a later commit of the push replaces may also come from a commit that was not made in the sandbox.
func (c pushCheck) isPeoples(push git.Push, version git.Version) bool {
	for _, top := range c.policy.WorkTrees() {
		repo, _ := git.Find(top)
		name := filepath.Join(top, version.Path)
		if info, err := os.Lstat(name); err != nil && version.ID == "" && top == c.policy.WorkTrees()[0] || err == nil && info.Mode().IsRegular() && repo.BlobID([]byte(git.ReadFile(name))) == version.ID {
			return true
		}
	}
	isFinal := slices.ContainsFunc(push.Updates, func(update git.RefUpdate) bool {
		return update.New != "" && c.incoming.At(update.New, version.Path) == version.ID
	})
	log := provenance.Open(c.home, c.policy.Projects())
	return log.WasPresent(version) || !isFinal && (version.ID == "" || slices.ContainsFunc(c.repos, func(repo git.Repo) bool {
		return log.IsTrusted(c.ctx, git.Objects{Program: c.program, Repo: repo}, version)
	}))
}

// approvedPushes returns the runs of `git push` that a person has said yes to. Where git has a stub, they are its own run's alone.
func (c *runningCall) approvedPushes() (pushes []policy.Command) {
	for _, need := range policy.Only[policy.CommandNeed](c.call.ApprovedNeeds.Decode()) {
		if need.Matches("git push") && !slices.ContainsFunc(c.unconfined, func(command policy.Command) bool { return command.Matches("git push") }) {
			pushes = append(pushes, need.Command)
		}
	}
	return pushes
}

// approvesPush reports whether a yes to the call covers one update: it is to a ref that the call names, and is forced only if the call said so.
func (c *runningCall) approvesPush(to policy.AccessNeed, update policy.Command) bool {
	return egress.Approving(c.needs).Covers(to) && slices.ContainsFunc(c.approvedPushes(), func(approved policy.Command) bool {
		return update.Options == nil || approved.Matches("git push --force")
	})
}
