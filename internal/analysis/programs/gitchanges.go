package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// gitCheckout notes a subcommand that may check files out, so that a look at the repository can say which.
func gitCheckout(r *run) {
	if len(r.command.Subcommand) == 0 || !slices.Contains(git.CheckingOut(), r.command.Subcommand[0]) || r.gitDir != "" ||
		slices.ContainsFunc(r.Args, func(w word) bool { return !w.Known() }) {
		return
	}
	if dir, isLocated := r.Record.Locate(r.gitStart, effects.Literal(".")); isLocated {
		var words []string
		for _, w := range r.Args {
			words = append(words, w.Text)
		}
		options, command := git.SplitArguments(words)
		r.checkout = &policy.Checkout{Dir: dir, Options: options, Arguments: command}
	}
}

// gitRefs is branch and tag, which list unless they are given a name to make.
func gitRefs(r *run) {
	if len(r.operands) > 0 && !r.surely("-l", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at", "-n", "--verify") {
		r.needs = changes
	}
	if r.has("-D") {
		r.implies("-d", "--delete", "-f", "--force")
	} else if r.has("-d") && r.has("-f") {
		r.implies("-D")
	}
	if r.has("--show-current") {
		printsName(r)
	}
}

// gitAdd needs read on the files that it is given by name, since they become readable through git.
func gitAdd(r *run) {
	r.roles = handled
	r.Record.Stage()
	for _, operand := range r.operands {
		switch {
		case isExclusion(operand.Text):
		case r.has("-f") || effects.HasWildcard(operand.Text):
			tree := policy.Tree{Git: policy.WorkTree, Ignore: policy.GitIgnore}
			if r.has("-f") {
				tree.Ignore = ""
			}
			r.pathspecs([]word{operand}, effects.Read, tree)
		default:
			r.touch(operand, effects.Access{Capabilities: rawx.Read, Entry: true})
		}
	}
	if len(r.operands) == 0 && r.has("-f") {
		r.pathspecs(nil, effects.Read, policy.Tree{Git: policy.WorkTree})
	}
}

// gitRestore writes the files that it is given by name. For the whole tree, write on the folder stands for them.
func gitRestore(r *run) {
	r.roles = handled
	if r.surely("--staged") && !r.has("--worktree") {
		r.unlike = "git restore"
		return
	}
	isCheckout := r.command.Subcommand[0] == "checkout"
	named, absent := 0, 0
	for i, operand := range r.operands {
		if isCheckout && r.isRevision(i) || isExclusion(operand.Text) {
			continue
		}
		r.implies("--")
		if named++; !strings.ContainsAny(operand.Text, `:*?[\`+effects.Hole) && effects.Known(r.Dir) && !r.mayExist(operand) {
			absent++
		}
		if effects.HasWildcard(operand.Text) {
			r.pathspecs([]word{operand}, effects.Change, policy.Tree{Git: policy.Tracked})
		} else {
			r.touch(operand, effects.Access{Capabilities: rawx.Write, Entry: true})
		}
	}
	// To bring back a file that is not there overwrites nothing.
	if named > 0 && absent == named && !r.has("--pathspec-from-file") {
		if r.unlike = "git restore"; isCheckout {
			r.unlike = "git checkout --"
		}
	}
}

// isRevision reports whether an operand of checkout says where the files come from, and is not one of them.
func (r *run) isRevision(i int) bool {
	if r.dashes >= 0 {
		return i < r.dashes
	}
	operand := r.operands[i]
	return i == 0 && !r.mayExist(operand) && !effects.HasWildcard(operand.Text) && !operand.Open()
}

func gitClean(r *run) {
	if r.surely("-n") {
		r.needs, r.unlike = rawx.Read, "git clean"
		return
	}
	tree := policy.Tree{Git: policy.Untracked, Ignore: policy.GitIgnore}
	if r.has("-x", "-X") {
		tree.Ignore = ""
	}
	for _, pattern := range r.values("-e") {
		if r.has("-X") || !pattern.Known() || strings.HasPrefix(pattern.Text, "!") {
			tree = policy.Tree{Git: policy.Untracked}
			break
		}
		tree.Globs = append(tree.Globs, "!"+pattern.Text)
	}
	tree.IsCleaned = true
	r.pathspecs(r.operands, effects.Remove, tree)
}

// gitRemoveWorktree deletes for good what git does not track, ignored files too.
func gitRemoveWorktree(r *run) {
	access := effects.Remove.Below(policy.Tree{Git: policy.Untracked})
	access.Discards = true
	for _, worktree := range r.operands {
		r.touch(worktree, access)
	}
}

// gitMoveWorktree needs read on all that it moves, since under another name no rule might hide it.
func gitMoveWorktree(r *run) {
	if len(r.operands) > 0 {
		r.touch(r.operands[0], effects.Read.Below(policy.Tree{}))
	}
}

func gitStash(r *run) {
	r.roles = handled
	specs := r.operands
	if slices.Contains(r.command.Subcommand, "save") {
		specs = nil // Its operands are a message.
	}
	access := effects.Access{Capabilities: rawx.Read | rawx.Write, Entry: true}
	for _, spec := range specs {
		r.touch(spec, access)
	}
	if r.has("-u", "-a") {
		tree := policy.Tree{Git: policy.Untracked, Ignore: policy.GitIgnore, IsCleaned: true}
		if r.has("-a") {
			tree.Ignore = ""
		}
		if len(specs) == 0 {
			specs = []word{r.fromTop(r.Word, ".")}
		}
		r.pathspecs(specs, access, tree)
	}
}

func gitApply(r *run) {
	dryRun := r.has("--check", "--stat", "--numstat", "--summary") && !r.has("--apply") && len(r.negated) == 0
	r.needs = changes
	if dryRun {
		r.needs = rawx.Read
		return
	}
	strip, files := "1", r.operands
	if levels, ok := r.value("-p"); ok {
		strip = levels.Text
	}
	if len(files) == 0 {
		files = []word{{}}
	}
	for _, file := range files {
		r.applyPatch(file, strip, false)
	}
}
