package git

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Change is a file that a command is about to write or remove. Its path is from the top.
type Change struct {
	Version
	// IsMerged is set if both sides have changed it, so that no commit holds its new content. Otherwise an empty ID is a removal.
	IsMerged bool
	// IsFiltered is set if a program, such as git-crypt, makes its content from the commit's.
	IsFiltered bool
}

// Invocation is one run of git.
type Invocation struct {
	// Dir is the folder that its pathspecs start from.
	Dir string
	// Options are git's own, and Command is the subcommand with its arguments.
	Options, Command []string
	Getenv           Getenv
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
	below  string
	config Config
}

// Changes returns what a run of git is about to do to the picked files.
// It knows the usual forms of the subcommands that check files out, and finds nothing where git itself would fail.
func (o Objects) Changes(ctx context.Context, run Invocation, picks func(path string) bool) []Change {
	if len(run.Command) == 0 || !slices.Contains(CheckingOut(), run.Command[0]) {
		return nil
	}
	f := forecast{Objects: o, arguments: parseArguments(run.Command), ctx: ctx, picks: picks}
	f.below, _ = strings.CutPrefix(run.Dir+"/", o.Repo.Top+"/")
	// Git stops at a config that cannot be read.
	if configs, _ := o.Repo.Configs(o.Repo.Branch(run.Getenv), run.Getenv); len(configs) > 0 {
		f.config = configs[0]
	}
	for i := 1; i < len(run.Options); i++ {
		if key, value, hasValue := strings.Cut(run.Options[i], "="); run.Options[i-1] == "-c" {
			f.config = append(f.config, Setting{CanonicalKey(key), value, !hasValue})
		}
	}
	return f.markFiltered(f.changes(run.Command[0]))
}

func (f forecast) changes(subcommand string) []Change {
	switch subcommand {
	case "checkout", "switch", "restore":
		return f.checkout(subcommand)
	case "reset":
		switch target := f.operand(0, "HEAD"); {
		case f.has("--hard"):
			return f.overwrite(target, nil)
		case f.has("--merge"):
			return f.resetIndex(target)
		case f.has("--keep"):
			return f.apply("HEAD", f.diff("HEAD", target))
		}
	case "merge":
		return f.merge()
	case "rebase":
		return f.rebase()
	case "cherry-pick", "revert":
		return f.pick(subcommand == "revert")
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
	case subcommand == "switch" && f.has("--orphan"):
		source = f.emptyTree()
	case source != "" && f.resolve(source) == "":
		if guessed := f.guess(source); guessed != "" && len(paths) == 0 {
			source = guessed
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
	case f.has("-m", "--merge", "--conflict"):
		return mergedWith(f.overwrite("HEAD", nil), f.apply("HEAD", f.diff("HEAD", source)))
	default:
		return f.apply("HEAD", f.diff("HEAD", source))
	}
}

// guess returns the commit that a checkout takes a name for, if that is no revision: a remote's branch, or the merge base in "A...B".
func (f forecast) guess(name string) string {
	if left, right, isPair := strings.Cut(name, "..."); isPair {
		return f.mergeBase(cmp.Or(left, "HEAD"), cmp.Or(right, "HEAD"))
	}
	for _, remote := range append([]string{cmp.Or(f.config.Get("checkout.defaultremote"), "origin")}, f.config.subsections("remote")...) {
		if commit := f.resolve("refs/remotes/" + remote + "/" + name); commit != "" {
			return commit
		}
	}
	return ""
}

func (f forecast) merge() []Change {
	if f.has("--abort") {
		return f.resetIndex("HEAD")
	} else if f.has("--continue", "--quit") || f.value("-s", "--strategy") == "ours" {
		return nil
	}
	var edits []edit
	for i := range max(1, len(f.operands)) {
		theirs := f.operand(i, "@{upstream}")
		base := f.mergeBase("HEAD", theirs)
		if base == "" && f.has("--allow-unrelated-histories") {
			base = f.emptyTree()
		}
		edits = append(edits, f.diff(base, theirs)...)
	}
	return f.withAutostash("merge", f.apply("HEAD", edits))
}

func (f forecast) rebase() []Change {
	byMerges, byPatches := f.Repo.GitDir+"/rebase-merge/", f.Repo.GitDir+"/rebase-apply/"
	remaining := func() []edit {
		return f.editsOf(commitsIn(ReadFile(byMerges+"git-rebase-todo")) + patchesIn(byPatches))
	}
	switch {
	case f.has("--abort"):
		return f.overwrite(cmp.Or(firstLine(byMerges+"orig-head"), firstLine(byPatches+"orig-head"), "ORIG_HEAD"), nil)
	case f.has("--continue"):
		return f.apply(fromIndex, remaining())
	case f.has("--skip"):
		return append(f.overwrite("HEAD", nil), f.apply("HEAD", remaining())...)
	case f.has("--quit", "--edit-todo", "--show-current-patch"):
		return nil
	}
	upstream, branch := f.operand(0, "@{upstream}"), f.operand(1, "HEAD")
	onto, base, span := cmp.Or(f.value("--onto"), upstream), f.mergeBase(upstream, branch), upstream+".."+branch
	switch {
	case f.has("--root"):
		onto, span = cmp.Or(f.value("--onto"), f.emptyTree()), f.operand(0, "HEAD")
	case f.has("--keep-base"):
		onto = base
	case strings.Contains(onto, "..."):
		onto = f.guess(onto)
	}
	if base == f.resolve(onto) && !f.has("--root", "-i", "--interactive", "-f", "--force-rebase", "--no-ff", "-x", "--exec", "--signoff", "--autosquash") {
		return f.withAutostash("rebase", f.apply("HEAD", f.diff("HEAD", branch)))
	}
	commits, _ := f.output(f.ctx, "", "rev-list", "--reverse", "--topo-order", "--no-merges", "--end-of-options", span, "--")
	return f.withAutostash("rebase", f.apply("HEAD", append(f.diff("HEAD", onto), f.editsOf(commits)...)))
}

func (f forecast) pick(isReversed bool) []Change {
	state := f.Repo.GitDir + "/sequencer/"
	// The list starts with the commit at which git has stopped.
	_, commits, _ := strings.Cut(commitsIn(ReadFile(state+"todo")), "\n")
	var changes []Change
	start := "HEAD"
	switch {
	case f.has("--abort"):
		return f.resetIndex(cmp.Or(firstLine(state+"head"), "HEAD"))
	case f.has("--skip"):
		changes = f.resetIndex("HEAD")
	case f.has("--continue"):
		start = fromIndex
	case len(f.operands) == 0:
		return nil
	default:
		order := []string{"rev-list", "--no-walk=unsorted"}
		if !isReversed && strings.Contains(f.operands[0], "..") {
			order = append(order, "--reverse")
		}
		commits, _ = f.output(f.ctx, "", slices.Concat(order, []string{"--end-of-options"}, f.operands, []string{"--"})...)
	}
	var edits []edit
	if mainline := f.value("-m", "--mainline"); mainline == "" {
		edits = f.editsOf(commits)
	} else {
		for commit := range strings.FieldsSeq(commits) {
			edits = append(edits, f.diff(commit+"^"+mainline, commit)...)
		}
	}
	for i, e := range edits {
		if isReversed {
			edits[i] = edit{e.path, e.to, e.from}
		}
	}
	return append(changes, f.apply(start, edits)...)
}

func (f forecast) stash() []Change {
	// The third parent, if there is one, holds the untracked files.
	editsAt := func(position int) (base string, edits []edit) {
		stash := f.operand(position, "0")
		if strings.Trim(stash, "0123456789") == "" {
			stash = "stash@{" + stash + "}"
		}
		return stash + "^", append(f.diff(stash+"^", stash), f.diff(f.emptyTree(), stash+"^3")...)
	}
	switch verb := f.operand(0, "push"); {
	case verb == "pop" || verb == "apply":
		_, edits := editsAt(1)
		return f.apply(fromIndex, edits)
	case verb == "branch":
		base, edits := editsAt(2)
		return f.apply("HEAD", append(f.diff("HEAD", base), edits...))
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

// withAutostash adds what a merge or rebase puts aside before it starts, and back at its end.
func (f forecast) withAutostash(subcommand string, changes []Change) []Change {
	if !f.has("--autostash") && (!f.config.isOn(subcommand+".autostash") || f.has("--no-autostash")) {
		return changes
	}
	local := f.overwrite("HEAD", nil)
	return append(local, mergedWith(local, changes)...)
}

// mergedWith marks the changes to files that have a local edit, which git is to carry over.
func mergedWith(local, changes []Change) []Change {
	for i, change := range changes {
		if slices.ContainsFunc(local, func(edited Change) bool { return edited.Path == change.Path }) {
			changes[i] = Change{Version: Version{Path: change.Path}, IsMerged: true}
		}
	}
	return changes
}

// fromIndex stands for the index where a commit is expected, as it does in git's ":path".
const fromIndex = ""

// apply returns what some edits make of a commit's files, one after the other.
func (f forecast) apply(start string, edits []edit) (changes []Change) {
	const merged = "merged"
	present := map[string]string{}
	for _, e := range edits {
		now, isKnown := present[e.path]
		if !isKnown {
			now = f.resolve(start + ":" + e.path)
		}
		switch now {
		case e.from:
			present[e.path], changes = e.to, append(changes, Change{Version: Version{e.path, e.to}})
		case e.to:
			present[e.path] = now
		default:
			present[e.path], changes = merged, append(changes, Change{Version: Version{Path: e.path}, IsMerged: true})
		}
	}
	return changes
}

// resetIndex returns the files whose staged content differs from a commit's.
func (f forecast) resetIndex(commit string) (changes []Change) {
	for _, e := range f.stagedAgainst(commit) {
		changes = append(changes, Change{Version: Version{e.path, e.to}})
	}
	return changes
}

// markFiltered finds the changes that pass through a filter which the config defines.
func (f forecast) markFiltered(changes []Change) []Change {
	if len(changes) == 0 || len(f.config.subsections("filter")) == 0 {
		return changes
	}
	var input strings.Builder
	for _, change := range changes {
		input.WriteString(change.Path + "\x00")
	}
	printed, _ := f.output(f.ctx, input.String(), "check-attr", "--cached", "--stdin", "-z", "filter")
	// Each answer is a path, the attribute and its value.
	for i, fields := 0, strings.Split(printed, "\x00"); i < len(changes) && 3*i+2 < len(fields); i++ {
		driver := "filter." + fields[3*i+2]
		program := cmp.Or(f.config.Get(driver+".process"), f.config.Get(driver+".smudge"))
		changes[i].IsFiltered = changes[i].ID != "" && program != "" && program != "cat"
	}
	return changes
}

// overwrite returns the tracked files, at some paths or anywhere, that differ from a commit's, or with "" from the index's.
func (f forecast) overwrite(source string, paths []string) (changes []Change) {
	var pathspecs []pathspec
	for _, word := range paths {
		pathspecs = append(pathspecs, parsePathspec(word, f.Repo.Top, f.below))
	}
	picks := f.picks
	f.picks = func(name string) bool { return selects(pathspecs, name) && picks(name) }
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

func (f forecast) mergeBase(a, b string) string {
	return f.first("merge-base", "--end-of-options", a, b)
}

func (f forecast) emptyTree() string { return f.first("hash-object", "-t", "tree", "--stdin") }

func (f forecast) diff(from, to string) []edit {
	return f.edits("", "diff-tree", "-r", "--end-of-options", from+"^{tree}", to+"^{tree}", "--")
}

// stagedAgainst returns the edits that lead from the index to a commit.
func (f forecast) stagedAgainst(commit string) []edit {
	return f.edits("", "diff-index", "--cached", "-R", "--end-of-options", commit, "--")
}

// editsOf takes commits, one on each line.
func (f forecast) editsOf(commits string) []edit {
	// A list of steps may abbreviate them, and diff-tree passes over those.
	commits, _ = f.output(f.ctx, commits, "cat-file", "--batch-check=%(objectname)")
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

// commitsIn returns the commits that a list of steps applies, one on each line.
func commitsIn(steps string) string {
	var commits strings.Builder
	for line := range strings.Lines(steps) {
		// An option, as in "fixup -C", comes before the commit.
		words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return word[0] == '-' })
		if len(words) > 1 && among("pick p edit e reword r squash s fixup f revert", words[0]) {
			commits.WriteString(words[1] + "\n")
		}
	}
	return commits.String()
}

// patchesIn is commitsIn for a rebase by patches, which has a numbered file for each.
func patchesIn(state string) string {
	var commits strings.Builder
	stoppedAt, _ := strconv.Atoi(firstLine(state + "next"))
	for number := stoppedAt + 1; ; number++ {
		words := strings.Fields(firstLine(fmt.Sprintf("%s%04d", state, number)))
		if len(words) < 2 {
			return commits.String()
		}
		commits.WriteString(words[1] + "\n")
	}
}
