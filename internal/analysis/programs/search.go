package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
)

var searchPrograms = []Program{
	{Names: "grep egrep fgrep rgrep zgrep ggrep", Options: `+EFGPiywxvsqaIUhz -o,--only-matching!cuts -c,--count!cuts -n,--line-number!cuts -b,--byte-offset!cuts
		-H,--with-filename!cuts -T!cuts -l,--files-with-matches!cuts -L,--files-without-match!cuts -Z,--null -r,--recursive -R,--dereference-recursive
		--extended-regexp --fixed-strings --basic-regexp --perl-regexp --ignore-case --word-regexp --line-regexp --invert-match --no-messages
		--quiet --silent --text --binary --no-filename --null-data --line-buffered --no-group-separator --color,--colour=?!cuts
		-e,--regexp= -f,--file=read -m,--max-count= -A,--after-context= -B,--before-context= -C,--context= --label=!cuts --group-separator=!cuts
		--binary-files= -d,--directories= -D,--devices= --include= --exclude= --exclude-dir= --exclude-from=read`, traits: numeric | filter, then: grep},
	{Names: "rg", Options: `+FPisSwxvUaqNIpbz0 -o,--only-matching -c,--count --count-matches -n,--line-number -H,--with-filename -l,--files-with-matches
		--files-without-match --files --type-list!info -V!info -h!info --fixed-strings --pcre2 --ignore-case --case-sensitive --smart-case --word-regexp --line-regexp
		--invert-match --multiline --multiline-dotall --text --binary --quiet --no-filename --no-messages --no-config --pretty --heading --column --vimgrep
		--json --stats --trim --null --null-data --passthru --byte-offset --crlf --mmap --unicode --line-buffered --include-zero --one-file-system
		--max-columns-preview --search-zip --debug -.,--hidden -u,--unrestricted -L,--follow --no-ignore --no-ignore-vcs --no-ignore-dot --no-ignore-parent
		--no-ignore-global --no-ignore-exclude --no-require-git --glob-case-insensitive -e,--regexp= -f,--file=read -g,--glob= --iglob= -t,--type= -T,--type-not=
		--type-add= --ignore-file=read -d,--max-depth,--maxdepth= -m,--max-count= -A,--after-context= -B,--before-context= -C,--context= -M,--max-columns=
		-r,--replace= -j,--threads= -E,--encoding= --engine= --color= --colors= --sort= --sortr= --sort-files --max-filesize= --context-separator=
		--field-match-separator= --path-separator= --pre=shell --pre-glob= --hostname-bin=code`, then: ripgrep},
	{Names: "ag ack", Options: "+ilLnvwQcsSu --hidden -A= -B= -C= -G= --ignore= --pager=code", then: func(r *run) {
		r.search(r.afterPattern(), policy.Tree{})
	}},
	{Names: "find gfind", traits: inert, then: find},
	{Names: "fd fdfind", Options: `+HIusigFapl01 --hidden --no-ignore --unrestricted --glob --fixed-strings --absolute-path --full-path --print0 --ignore-case
		-e,--extension= -t,--type= -d,--max-depth= --min-depth= -E,--exclude= -S,--size= -c,--color= --changed-within= --changed-before= --max-results=
		--search-path=list --base-directory=dir -x,--exec!last -X,--exec-batch!last`, Operands: "text list...=.", then: fd},
}

// afterPattern returns the operands of a search that are files.
func (r *run) afterPattern() []word {
	if r.has("-e", "-f") || len(r.operands) == 0 || r.operands[0].Splits && !effects.IsNumeric(r.operands[0].Text) {
		return r.operands
	}
	return r.operands[1:]
}

// search records a read of all that a tree reaches from the roots, or from the working directory.
func (r *run) search(roots []word, tree policy.Tree) {
	// A substitution that prints nothing leaves no root.
	r.roles, r.opened = handled, true
	if !slices.ContainsFunc(roots, func(w word) bool { return !w.Splits || w.Open() }) {
		roots = append(slices.Clip(roots), r.Word.With("."))
	}
	for _, root := range roots {
		if root.Text == "-" || effects.IsStream(root.Text) {
			r.streamed = true
			continue
		}
		// Ripgrep matches its globs from the working directory.
		fromRoot := tree
		if tree.Globs != nil && fspath.Within(r.Dir, root.Text) {
			fromRoot.Start = "." + strings.TrimPrefix(root.Text, strings.TrimSuffix(r.Dir, "/"))
		}
		r.touch(root, effects.Search.Below(fromRoot))
	}
	if r.has("-l", "-L", "--files-without-match") && !r.has("-c", "--label", "--color", "--json", "--stats", "--path-separator", "-p") && !r.streamed {
		r.listing(roots, tree)
	}
}

// grep takes the wider of GNU grep's reading and that of ugrep, which Claude Code's shell runs under this name.
func grep(r *run) {
	files := r.afterPattern()
	mode, _ := r.value("-d")
	if r.Name == "rgrep" || r.has("-r", "-R") || strings.HasPrefix(mode.Text, "rec") || strings.HasPrefix(mode.Text, "d") || !mode.Known() {
		r.search(files, grepTree(r))
		return
	}
	if r.Name == "grep" {
		ugrepFolders(r, files)
	}
	r.operands, r.roles = files, "searched..."
	switch {
	case r.has("-c") && !r.has("-H") && (len(files) == 0 || len(files) == 1 && files[0].Known()):
		r.output = effects.Number + "\n"
	case len(files) == 0:
		r.passThrough()
	case !r.has("-l", "-L") || r.has("--label", "--color") || slices.ContainsFunc(files, r.isFolder):
		r.output = effects.Anything
	case r.Record.IsListed(files[0].Text) && !slices.ContainsFunc(files, func(w word) bool { return w.Text != files[0].Text }):
		r.output = files[0].Text + "\n" // Some of the same names.
	default:
		r.listing(files, policy.Tree{})
	}
}

// ugrepFolders records what ugrep reads without -r: the files directly in a folder, and with a count, as in -3, those further down.
func ugrepFolders(r *run, files []word) {
	tree := grepTree(r)
	if !r.counted {
		tree.MaxDepth = 1
	} else if len(files) == 0 {
		files = []word{r.Word.With(".")}
	}
	for _, file := range files {
		if name, ok := r.Record.Locate(r.Dir, file); ok && r.Record.MayBeFolder(name) || r.Record.IsListed(file.Text) {
			r.Record.Touch(r.Dir, file, effects.Read.Below(tree))
		}
	}
}

func grepTree(r *run) policy.Tree {
	mode, _ := r.value("-d")
	tree := policy.Tree{FollowLinks: r.has("-R") || strings.HasPrefix(mode.Text, "d")}
	for _, g := range r.options {
		switch {
		case !g.value.Known() && g.is("--include") || g.is("--exclude-from"):
			return policy.Tree{FollowLinks: tree.FollowLinks}
		case !g.value.Known():
			if g.is("--exclude") {
				// It skips nothing, but keeps its place: the first filter decides for the names that none matches.
				tree.Names = append(tree.Names, policy.NameFilter{Glob: "", Skip: true})
			}
		case (g.is("--exclude") || g.is("--exclude-dir")) && strings.IndexAny(g.value.Text, "!^") == 0:
			// To ugrep this takes files back in, wherever it stands.
			return policy.Tree{FollowLinks: tree.FollowLinks}
		case g.is("--include") && (strings.Contains(g.value.Text, "/") || strings.IndexAny(g.value.Text, "!^") == 0):
			// Ugrep matches this against whole paths, or negates it.
			tree.Names = append(tree.Names, policy.NameFilter{Glob: "*"})
		case g.is("--include") || g.is("--exclude"):
			tree.Names = append(tree.Names, policy.NameFilter{Glob: g.value.Text, Skip: g.is("--exclude")})
		case g.is("--exclude-dir"):
			tree.SkipFolders = append(tree.SkipFolders, strings.TrimRight(g.value.Text, "/"))
		}
	}
	return tree
}

func fd(r *run) {
	g, runs := r.last("-x", "-X")
	if !runs {
		return
	}
	r.roles = handled
	r.unknowablePath(effects.Literal(g.source), "the files that fd passes on are not followed: use find")
	r.exec(Child{Args: r.Args[g.index+1:]})
}
