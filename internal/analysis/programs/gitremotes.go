package programs

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func gitPush(r *run) {
	for _, refspec := range r.operands[min(1, len(r.operands)):] {
		if strings.HasPrefix(strings.TrimPrefix(refspec.Text, "+"), ":") {
			r.implies("-d", "--delete")
		}
		if strings.HasPrefix(refspec.Text, "+") {
			r.implies("-f", "--force")
		}
		// A rule names a branch, however the refspec spells it.
		destination := refspec.Text[strings.IndexByte(refspec.Text, ':')+1:]
		if branch := strings.TrimPrefix(strings.TrimPrefix(destination, "+"), "refs/heads/"); branch != refspec.Text {
			r.command.Operands = append(r.command.Operands, effects.Display(branch))
		}
	}
	if r.has("--force-with-lease", "--mirror", "--delete", "--prune") || slices.Contains(r.command.Options, "--delete") {
		r.implies("-f", "--force")
	}
	if repository, _ := r.value("--repo"); r.surely("--repo") && len(r.operands) == 0 {
		r.operands = []word{repository}
	}
	r.remotes(rawx.Write)
}

func gitRemote(r *run) { r.remotes(rawx.Read) }

// remotes records access to the repositories that the operands name, or else to the default one.
func (r *run) remotes(capability rawx.Capabilities) {
	names := r.operands[:min(1, len(r.operands))]
	subcommand := strings.Join(r.command.Subcommand, " ")
	if r.has("--multiple") || slices.Contains([]string{"remote update", "remote prune", "remote show"}, subcommand) {
		names = r.operands
	}
	if r.Record.Redirected() {
		r.unknowablePath(r.Word, "the call itself changes the remotes")
	}
	all := capability == rawx.Read && r.has("--all") || subcommand == "remote update" && len(names) == 0
	if all || len(names) == 0 {
		r.transfer(r.Word, git.Transfer{All: all}, capability)
	}
	for _, name := range names {
		r.transfer(name, git.Transfer{Names: []string{name.Text}}, capability)
	}
}

func (r *run) transfer(cause word, transfer git.Transfer, capability rawx.Capabilities) {
	transfer.Pushes = capability == rawx.Write
	r.onEachBranch(cause, func(repo git.Repo, branch string, getenv git.Getenv) error {
		urls, err := repo.URLs(transfer, branch, getenv)
		moved := []string{""}
		if transfer.Pushes {
			moved = r.pushedBranches(repo, branch, getenv)
		}
		for _, url := range urls {
			for _, ref := range moved {
				r.repository(cause.With(url), capability, ref)
			}
			if origin, _ := git.SplitURL(url); transfer.Pushes && r.has("--push-option") && origin != "" {
				// A forge takes them for instructions.
				r.repository(cause.With(url), rawx.Action, policy.AnyBranch)
			}
		}
		return err
	})
}

// pushedBranches returns those that a push moves while a branch is checked out.
func (r *run) pushedBranches(repo git.Repo, branch string, getenv git.Getenv) []string {
	var refspecs []string
	for _, refspec := range r.operands[min(1, len(r.operands)):] {
		refspecs = append(refspecs, refspec.Text)
	}
	branches, isKnown := repo.PushedBranches(refspecs, branch, getenv)
	if !isKnown || !effects.Known(strings.Join(refspecs, "")) || len(r.unknown) > 0 || r.has("--all", "--mirror", "--tags", "--follow-tags", "--prune", "--recurse-submodules") {
		return []string{policy.AnyBranch}
	}
	return branches
}

// gitSwitch notes the branch that checkout or switch may go to, since it chooses the remote of a later fetch or push.
func gitSwitch(r *run) {
	branches := r.operands[:min(1, len(r.operands))]
	if r.dashes == 0 && r.command.Subcommand[0] == "checkout" {
		branches = nil
	}
	for _, branch := range slices.Concat(branches, r.values("-b"), r.values("-B"), r.values("-c"), r.values("-C"), r.values("--orphan")) {
		if !branch.Known() || branch.Text == "-" || strings.Contains(branch.Text, "@{") {
			branch.Text = git.AnyBranch
		}
		r.Record.CheckOut(branch.Text)
	}
}

// repository records access to a git URL, which moves a branch there unless that is "".
func (r *run) repository(url word, capability rawx.Capabilities, branch string) {
	r.urls = append(r.urls, url.Text)
	switch address, path := git.SplitURL(url.Text); {
	case git.IsRemoteHelper(url.Text):
		r.inline(url)
	case strings.HasPrefix(url.Text, "file://"):
		r.Record.Fetch(r.Dir, url, capability)
	case address != "":
		request := policy.Request{Branch: branch}
		if effects.Known(path) {
			request.Repo = web.RepoAt(path)
		}
		r.Record.Ask(r.Dir, url.With(address), capability, request)
	default:
		r.touch(url, effects.Access{Capabilities: capability})
	}
}

// gitRemoteURL is remote add and set-url, which only keep a URL for later.
func gitRemoteURL(r *run) {
	r.Record.Redirect()
	for _, url := range r.operands[min(1, len(r.operands)):] {
		if git.IsRemoteHelper(url.Text) || !url.Known() || r.has("-f") {
			r.transfer(url, git.Transfer{Names: []string{url.Text}}, rawx.Read)
		} else if strings.Contains(url.Text, "://") {
			r.Record.Suspect(r.Dir, url)
		}
	}
}

func gitClone(r *run) {
	if len(r.operands) == 0 {
		return
	}
	url := r.operands[0]
	target := url.With(git.CloneFolder(url.Text))
	if len(r.operands) > 1 {
		target = r.operands[1]
	}
	r.withGitEnvironment(url, func(getenv git.Getenv) error {
		isBare, folder := r.has("--bare", "--mirror"), target
		if isBare && len(r.operands) == 1 {
			folder.Text += ".git"
		}
		// A folder that is not known needs execute already.
		top, _ := r.Record.Locate(r.Dir, folder)
		urls, err := git.CloneURLs(url.Text, path.Join("/", top), isBare, getenv)
		for _, rewritten := range urls {
			r.repository(url.With(rewritten), rawx.Read, "")
		}
		return err
	})
	r.touch(target, effects.Change)
}
