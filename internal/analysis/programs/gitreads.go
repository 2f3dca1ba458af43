package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func printsName(r *run) { r.output = effects.Name + "\n" }

func gitRevParse(r *run) {
	switch repo, inRepo := r.repo(); {
	case len(r.operands) == 0 && len(r.options) == 1 && r.has("--show-toplevel") && inRepo:
		r.output = repo.Top + "\n"
	case len(r.operands) == 1 && (r.operands[0].Text == "HEAD" || r.has("--verify", "--short")) && !r.has("--git-path", "--show-toplevel", "--git-dir"):
		printsName(r)
	}
}

func gitRevList(r *run) {
	gitRevisions(r)
	if len(r.options) == 1 && r.has("--count") && !slices.ContainsFunc(r.Args, word.Open) {
		r.output = effects.Number + "\n"
	}
}

// gitRevisions judges operands that may be revisions, paths, or REVISION:PATH.
func gitRevisions(r *run) {
	r.roles = handled
	for _, lines := range r.values("-L") {
		if colon := strings.LastIndexByte(lines.Text, ':'); colon > 0 {
			r.touch(lines.With(lines.Text[colon+1:]), effects.Read)
		}
	}
	var paths []word
	for i, operand := range r.operands {
		operand.Text = strings.ReplaceAll(operand.Text, effects.Name, "")
		isListing := r.Record.IsListed(operand.Text)
		switch name, inRevision := pathInRevision(operand.Text); {
		case isListing || r.dashes >= 0 && i >= r.dashes:
			paths = append(paths, operand)
		case inRevision:
			r.touch(r.fromTop(operand, name), effects.Read)
		case strings.Contains(operand.Text, effects.Anything):
			r.unknowablePath(operand, "")
		case r.mayExist(operand) || effects.HasWildcard(operand.Text) || strings.HasPrefix(operand.Text, ":"):
			paths = append(paths, operand)
		}
	}
	for _, spec := range paths {
		// History is not searched by file, so only a pattern is held against what is tracked.
		if effects.HasWildcard(spec.Text) || strings.HasPrefix(spec.Text, ":") {
			if !isExclusion(spec.Text) {
				r.pathspecs([]word{spec}, effects.Read, policy.Tree{Git: policy.Tracked})
			}
		} else {
			r.touch(spec, effects.Access{Capabilities: rawx.Read, Entry: true})
		}
	}
}

func gitDiff(r *run) {
	// Given a path outside the work tree, diff compares files as if --no-index were there.
	_, inRepo := r.repo()
	outside := slices.ContainsFunc(r.operands, func(w word) bool { return strings.HasPrefix(w.Text, "/") || strings.HasPrefix(w.Text, "../") })
	if r.has("--no-index") || len(r.operands) == 2 && r.mayExist(r.operands[0]) && (outside || !inRepo) {
		r.roles = "tree..."
		return
	}
	gitRevisions(r)
	if repo, _ := r.repo(); r.has("--name-only") && !r.has("--relative", "--output") && inRepo && repo.Top == r.Dir {
		var specs []word
		if r.dashes >= 0 {
			specs = r.operands[r.dashes:]
		}
		r.printsPaths(specs, policy.Tree{Git: policy.Tracked})
	}
}

func gitGrep(r *run) {
	r.roles = handled
	tree := policy.Tree{Git: policy.Tracked}
	if r.has("--no-index", "--recurse-submodules", "--no-exclude-standard") {
		tree.Git = policy.WorkTree
	} else if r.has("--untracked") {
		tree = policy.Tree{Git: policy.WorkTree, Ignore: policy.GitIgnore}
	}
	files := r.afterPattern()
	var specs []word
	for i, operand := range files {
		name, inRevision := pathInRevision(operand.Text)
		switch afterDashes := r.dashes >= 0 && i+len(r.operands)-len(files) >= r.dashes; {
		case inRevision && !afterDashes:
			specs = append(specs, r.fromTop(operand, name))
		case afterDashes || !operand.Known() || r.mayExist(operand) || effects.HasWildcard(operand.Text) || strings.HasPrefix(operand.Text, ":"):
			specs = append(specs, operand)
		}
	}
	r.pathspecs(specs, effects.Read, tree)
	if r.has("-l", "-L") && len(specs) == len(files) && !r.has("--full-name", "--color") {
		r.printsPaths(specs, tree)
	}
}

func gitListFiles(r *run) {
	tree := policy.Tree{Git: policy.Tracked}
	if r.has("-o") {
		tree.Git = policy.WorkTree
		if r.has("--exclude-standard") && !r.has("-i", "-x", "-X") {
			tree.Ignore = policy.GitIgnore
		}
	}
	if !r.has("-s", "-u", "-t", "-v", "--eol", "--format", "--full-name", "--directory", "--recurse-submodules") {
		r.printsPaths(r.operands, tree)
	}
}
