package git

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// Change is a file that a command is about to write or remove. Its path is from the top.
type Change struct {
	Version
	// IsMerged is set if both sides have changed it, so that no commit holds its new content. Otherwise an empty ID is a removal.
	IsMerged bool
}

// edit is one line of a diff between trees.
type edit struct{ path, from, to string }

// forecast works out what one command will do to the picked files.
type forecast struct {
	Objects
	arguments
	ctx   context.Context
	picks func(path string) bool
	// below is the command's folder, from the top.
	below string
}

// Changes returns what a subcommand with its arguments, run in a folder, is about to do to the picked files.
// It knows the usual forms of those that check files out, and finds nothing where git itself would fail.
func (o Objects) Changes(ctx context.Context, dir string, command []string, picks func(path string) bool) []Change {
	if len(command) == 0 || !slices.Contains(CheckingOut(), command[0]) {
		return nil
	}
	f := forecast{Objects: o, arguments: parseArguments(command), ctx: ctx, picks: picks}
	f.below, _ = strings.CutPrefix(dir+"/", o.Repo.Top+"/")
	switch command[0] {
	case "checkout", "switch", "restore":
		return f.checkout(command[0])
	case "reset":
		if f.has("--hard") {
			return f.overwrite(f.operand(0, "HEAD"), nil)
		} else if f.has("--merge", "--keep") {
			return f.apply(f.diff("HEAD", f.operand(0, "HEAD")))
		}
	case "merge":
		return f.merge()
	case "rebase":
		return f.rebase()
	case "cherry-pick", "revert":
		return f.pick(command[0] == "revert")
	case "stash":
		return f.stash()
	}
	return nil
}

func (f forecast) checkout(subcommand string) []Change {
	source, paths := f.operand(0, ""), f.operands[min(1, len(f.operands)):]
	switch {
	case f.has("-p", "--patch"), subcommand == "restore" && f.has("-S", "--staged") && !f.has("-W", "--worktree"):
		return nil
	case subcommand == "restore":
		source, paths = f.value("-s", "--source"), f.operands
	case source == "-":
		source = "@{-1}"
	case source != "" && f.resolve(source) == "":
		if remote := f.resolve("refs/remotes/origin/" + source); remote != "" && len(paths) == 0 {
			source = remote
		} else {
			source, paths = "", f.operands
		}
	}
	switch paths = slices.Concat(paths, f.paths); {
	case len(paths) > 0:
		changes := f.overwrite(source, paths)
		// Unlike restore, checkout leaves a file that the source lacks.
		return slices.DeleteFunc(changes, func(c Change) bool { return subcommand == "checkout" && c.ID == "" })
	case f.has("-f", "--force", "--discard-changes"):
		return f.overwrite(cmp.Or(source, "HEAD"), nil)
	case source == "":
		return nil
	default:
		return f.apply(f.diff("HEAD", source))
	}
}

func (f forecast) merge() []Change {
	if f.has("--abort") {
		return f.apply(f.stagedAgainst("HEAD"))
	} else if f.has("--continue", "--quit") || f.value("-s", "--strategy") == "ours" {
		return nil
	}
	var edits []edit
	for i := range max(1, len(f.operands)) {
		theirs := f.operand(i, "@{upstream}")
		if theirs == "-" {
			theirs = "@{-1}"
		}
		edits = append(edits, f.diff(f.first("merge-base", "--end-of-options", "HEAD", theirs), theirs)...)
	}
	return f.withAutostash(f.apply(edits))
}

func (f forecast) rebase() []Change {
	state := f.Repo.GitDir + "/rebase-merge/"
	switch {
	case f.has("--abort"):
		return f.overwrite(cmp.Or(firstLine(state+"orig-head"), "ORIG_HEAD"), nil)
	case f.has("--continue", "--skip"):
		return f.apply(f.editsOf(commitsIn(state + "git-rebase-todo")))
	case f.has("--quit", "--edit-todo", "--show-current-patch", "--root"):
		return nil
	}
	upstream, branch := f.operand(0, "@{upstream}"), f.operand(1, "HEAD")
	onto, base := cmp.Or(f.value("--onto"), upstream), f.first("merge-base", "--end-of-options", upstream, branch)
	if f.has("--keep-base") {
		onto = base
	}
	if base == f.resolve(onto) && !f.has("-i", "--interactive", "-f", "--force-rebase", "--no-ff", "-x", "--exec") {
		return f.apply(f.diff("HEAD", branch))
	}
	commits, _ := f.output(f.ctx, "", "rev-list", "--reverse", "--topo-order", "--no-merges", "--end-of-options", upstream+".."+branch, "--")
	return f.withAutostash(f.apply(append(f.diff("HEAD", onto), f.editsOf(commits)...)))
}

func (f forecast) pick(isReversed bool) []Change {
	if f.has("--abort", "--skip") {
		return f.apply(f.stagedAgainst("HEAD"))
	} else if len(f.operands) == 0 {
		return nil
	}
	order := []string{"rev-list", "--no-walk=unsorted"}
	if !isReversed && strings.Contains(f.operands[0], "..") {
		order = append(order, "--reverse")
	}
	commits, _ := f.output(f.ctx, "", slices.Concat(order, []string{"--end-of-options"}, f.operands, []string{"--"})...)
	edits := f.editsOf(commits)
	for i, e := range edits {
		if isReversed {
			edits[i] = edit{e.path, e.to, e.from}
		}
	}
	return f.apply(edits)
}

func (f forecast) stash() []Change {
	switch verb := f.operand(0, "push"); {
	case verb == "pop" || verb == "apply":
		stash := f.operand(1, "0")
		if strings.Trim(stash, "0123456789") == "" {
			stash = "stash@{" + stash + "}"
		}
		return f.apply(f.diff(stash+"^", stash))
	case f.has("-p", "--patch", "-S", "--staged"):
		return nil
	case verb == "push":
		return f.overwrite("HEAD", slices.Concat(f.operands[min(1, len(f.operands)):], f.paths))
	case verb == "save":
		return f.overwrite("HEAD", nil)
	default:
		return nil
	}
}

func (f forecast) withAutostash(changes []Change) []Change {
	if f.has("--autostash") {
		return append(f.overwrite("HEAD", nil), changes...)
	}
	return changes
}

// apply returns what some edits make of HEAD's files, one after the other.
func (f forecast) apply(edits []edit) (changes []Change) {
	const merged = "merged"
	present := map[string]string{}
	for _, e := range edits {
		now, isKnown := present[e.path]
		if !isKnown {
			now = f.resolve("HEAD:" + e.path)
		}
		switch {
		case now == e.from:
			present[e.path], changes = e.to, append(changes, Change{Version: Version{e.path, e.to}})
		case now == e.to && !f.has("--abort", "--skip"):
			present[e.path] = now
		case now == e.to:
			changes = append(changes, Change{Version: Version{e.path, e.to}})
		default:
			present[e.path], changes = merged, append(changes, Change{Version{Path: e.path}, true})
		}
	}
	return changes
}

// overwrite returns the tracked files, at some paths or anywhere, that differ from a commit's, or with "" from the index's.
func (f forecast) overwrite(source string, paths []string) (changes []Change) {
	picks := f.picks
	f.picks = func(name string) bool {
		return (len(paths) == 0 || slices.ContainsFunc(paths, f.selects(name))) && picks(name)
	}
	wanted := map[string]string{}
	staging, _ := f.Repo.Staging()
	_, _ = f.Repo.Entries(f.Repo.IndexFile(), func(e Entry) bool {
		name := f.Repo.Top + "/" + e.Path
		if info, err := os.Lstat(name); e.IsPlain && !e.IsSkipped && (err != nil || staging.IsModified(name, info)) && f.picks(e.Path) {
			wanted[e.Path] = e.ID()
		}
		return false
	})
	if source != "" {
		for _, e := range f.stagedAgainst(source) {
			wanted[e.path] = e.to
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		changes = append(changes, Change{Version: Version{name, wanted[name]}})
	}
	return changes
}

// selects returns a test of whether a pathspec is a file's own name, or that of a folder above it.
func (f forecast) selects(name string) func(pathspec string) bool {
	return func(pathspec string) bool {
		fromTop, isFromTop := strings.CutPrefix(pathspec, ":/")
		if !isFromTop {
			fromTop = f.below + pathspec
		}
		fromTop = path.Clean(fromTop)
		return fromTop == "." || strings.HasPrefix(name+"/", fromTop+"/")
	}
}

// first returns the first word that a command prints, or "".
func (f forecast) first(arguments ...string) string {
	printed, err := f.output(f.ctx, "", arguments...)
	if word, _, _ := strings.Cut(printed, "\n"); err == nil {
		return word
	}
	return ""
}

func (f forecast) resolve(name string) string {
	return f.first("rev-parse", "--verify", "--quiet", "--end-of-options", name)
}

func (f forecast) diff(from, to string) []edit {
	return f.edits("", "diff-tree", "-r", "--end-of-options", from+"^{tree}", to+"^{tree}", "--")
}

// stagedAgainst returns the edits that lead from the index to a commit.
func (f forecast) stagedAgainst(commit string) []edit {
	return f.edits("", "diff-index", "--cached", "-R", "--end-of-options", commit, "--")
}

// editsOf takes commits, one on each line.
func (f forecast) editsOf(commits string) []edit {
	return f.edits(commits, "diff-tree", "--stdin", "-r", "--root", "--no-commit-id")
}

func (f forecast) edits(input, subcommand string, arguments ...string) (edits []edit) {
	printed, _ := f.output(f.ctx, input, append([]string{subcommand, "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules", "-z"}, arguments...)...)
	for fields := strings.Split(printed, "\x00"); len(fields) > 2; fields = fields[2:] {
		// Two modes come before the two ids.
		if words := strings.Fields(fields[0]); len(words) == 5 && f.picks(fields[1]) {
			edits = append(edits, edit{fields[1], idOrNone(words[2]), idOrNone(words[3])})
		}
	}
	return edits
}

func idOrNone(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// commitsIn returns the commits that a rebase has yet to apply, one on each line.
func commitsIn(todoFile string) string {
	var commits strings.Builder
	for line := range strings.Lines(ReadFile(todoFile)) {
		if words := strings.Fields(line); len(words) > 1 && among("pick p edit e reword r squash s fixup f", words[0]) {
			commits.WriteString(words[1] + "\n")
		}
	}
	return commits.String()
}
