package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/internal/gitrepo"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	// changes is what a subcommand that only edits the repository needs, and hooked what one that runs hooks does.
	changes = rawx.Write
	hooked  = rawx.Write | rawx.Action

	gitDiffOptions = `+puswbzaRWDrtmcq --patch --no-patch --raw --stat=? --numstat --shortstat --dirstat=? --summary --compact-summary --patch-with-stat --name-only --name-status
		--check --cached --staged --merge-base --color=? --color-words=? --color-moved=? --word-diff=? --word-diff-regex= -U,--unified=? --inter-hunk-context=
		--minimal --patience --histogram --diff-algorithm= --diff-filter= -M,--find-renames=? -C,--find-copies=? -B=? --find-copies-harder --no-renames -S= -G=
		--pickaxe-all --pickaxe-regex --relative=? --text --binary --full-index --abbrev=? --ignore-space-change --ignore-all-space --ignore-blank-lines
		--ignore-space-at-eol --ignore-cr-at-eol -I,--ignore-matching-lines= --ignore-submodules=? --submodule=? --function-context --exit-code --quiet --no-prefix
		--src-prefix= --dst-prefix= --stat-width= --stat-count= --cc --root --no-commit-id --ours --theirs --base --no-ext-diff --no-textconv
		--ext-diff!action --textconv!action --output=write -O=read `
	gitLogOptions = gitDiffOptions + `+iEFPg -n,--max-count= --skip= --since,--after= --until,--before= --author= --committer= --grep= --all-match --invert-grep
		--regexp-ignore-case --extended-regexp --fixed-strings --perl-regexp --oneline --pretty=? --format=? --date= --relative-date --abbrev-commit --graph
		--decorate=? --decorate-refs= --source --all --branches=? --tags=? --remotes=? --glob= --exclude= --not --merges --no-merges --min-parents=? --max-parents=?
		--first-parent --follow --reverse --topo-order --date-order --author-date-order --ancestry-path=? --left-right --left-only --right-only --cherry
		--cherry-pick --cherry-mark --boundary --full-history --full-diff --simplify-by-decoration --simplify-merges --parents --children --count --objects
		--no-walk=? --walk-reflogs --reflog --merge --diff-merges= --notes=? --show-signature --use-mailmap --encoding= -L= `
	gitRefOptions   = `--contains --no-contains --merged --no-merged --points-at= --sort= --format= --color=? --column=? -i,--ignore-case --abbrev=? `
	gitMergeOptions = `--abort --continue --skip --quit -s,--strategy= -X,--strategy-option= -q,--quiet -v,--verbose -e,--edit --ff --ff-only --squash --stat
		--commit --autostash --verify --signoff -S,--gpg-sign=? --allow-empty --allow-unrelated-histories `
	gitFetchOptions = `--all -p,--prune -P,--prune-tags -t,--tags -f,--force -q,--quiet -v,--verbose --progress --dry-run --unshallow --depth= --deepen=
		--shallow-since= --filter= -j,--jobs= --recurse-submodules=? --upload-pack=shell `
)

var gitPrograms = []Program{{
	Names: "git",
	Options: `-C=dir -c= -P,--no-pager -p,--paginate --no-optional-locks --literal-pathspecs --no-replace-objects -v,--version!info -h,--help!info
		--git-dir=tree --work-tree=dir --exec-path=?code --config-env=code`,
	each:        gitSettings,
	Subcommands: gitSubcommands,
}}

var gitSubcommands = []Program{
	{Names: "status", Options: "+sbvz --short --branch --long --verbose --porcelain=? -u,--untracked-files=? --ignored=? --ignore-submodules=? --show-stash --ahead-behind --renames --column=?", Operands: handled, Needs: rawx.Read},
	{Names: "log whatchanged", Options: gitLogOptions, Needs: rawx.Read, traits: numeric, then: gitRevisions},
	{Names: "show", Options: gitLogOptions, Needs: rawx.Read, traits: numeric, then: gitRevisions},
	{Names: "rev-list", Options: gitLogOptions, Needs: rawx.Read, traits: numeric, then: gitRevisions},
	{Names: "shortlog", Options: "-n,--numbered -e,--email " + gitLogOptions, Operands: handled, Needs: rawx.Read, traits: numeric},
	{Names: "diff", Options: gitDiffOptions + "--no-index", Needs: rawx.Read, then: gitDiff},
	{Names: "diff-tree diff-index diff-files range-diff", Options: gitLogOptions, Needs: rawx.Read, then: gitRevisions},
	{Names: "blame annotate", Options: "+bcefhlnpstw -L= -M=? -C=? --porcelain --line-porcelain --show-email --root --date= --since= --abbrev=? --reverse --ignore-rev= --ignore-revs-file=read --contents=read -S=read", Needs: rawx.Read, then: gitRevisions},
	{Names: "cat-file", Options: "+tspe --batch-check=? --batch=?!action --textconv!action", Needs: rawx.Read, then: gitRevisions},
	{Names: "grep", Options: `+nivwEFGPIaHhocqzpWr -l,--files-with-matches,--name-only -L,--files-without-match --line-number --ignore-case --invert-match --word-regexp
		--extended-regexp --fixed-strings --perl-regexp --count --only-matching --quiet --heading --break --column --full-name --show-function --function-context
		--and --or --not --all-match --cached --untracked --no-index --exclude-standard --recurse-submodules --color=? --max-depth= --threads= -e= -f=read
		-m,--max-count= -A,--after-context= -B,--before-context= -C,--context= -O,--open-files-in-pager=?!execute`, Needs: rawx.Read, traits: numeric, then: gitGrep},
	{Names: "ls-files", Options: `-c,--cached -m,--modified -d,--deleted -o,--others -i,--ignored -s,--stage -u,--unmerged +ztv --exclude-standard --directory --full-name --eol
		--error-unmatch --debug --recurse-submodules --deduplicate --format= -x,--exclude= -X,--exclude-from=read`, Operands: handled, Needs: rawx.Read, then: gitListFiles},
	{Names: "ls-tree", Options: "+rdtlz --name-only --name-status --long --full-name --full-tree --abbrev=? --format=", Operands: handled, Needs: rawx.Read},
	{Names: "rev-parse", Options: `--verify -q,--quiet --short=? --abbrev-ref=? --symbolic --symbolic-full-name --show-toplevel --show-prefix --show-cdup --git-dir --git-common-dir
		--absolute-git-dir --git-path= --is-inside-work-tree --is-inside-git-dir --is-bare-repository --is-shallow-repository --show-superproject-working-tree
		--path-format= --all --branches=? --tags=? --remotes=?`, Operands: handled, Needs: rawx.Read, then: gitRevParse},
	{Names: "merge-base", Options: "-a,--all --is-ancestor --fork-point --octopus --independent", Operands: handled, Needs: rawx.Read, then: printsName},
	{Names: "describe", Options: "--tags --all --always --long --contains --exact-match --first-parent --dirty=? --abbrev=? --match= --exclude=", Operands: handled, Needs: rawx.Read, then: func(r *run) {
		if !r.has("--dirty") {
			printsName(r)
		}
	}},
	{Names: "for-each-ref", Options: gitRefOptions + "--count=", Operands: handled, Needs: rawx.Read},
	{Names: "show-ref show-branch name-rev cherry count-objects check-ignore check-attr check-ref-format var version verify-commit verify-tag fsck", Options: `+vqdsnzaH --heads --tags
		--verify --hash=? --all --name-only --verbose --quiet --no-index --branch --full --dangling --unreachable --human-readable`, Operands: handled, Needs: rawx.Read},
	{Names: "reflog", Options: gitLogOptions + "--expire= --expire-unreachable=", Needs: rawx.Read, traits: numeric, then: func(r *run) {
		if gitRevisions(r); len(r.operands) > 0 && among("expire delete drop", r.operands[0].Text) {
			r.needs = changes
		}
	}},
	{Names: "symbolic-ref", Options: "-q,--quiet --short -d,--delete!write", Operands: handled, Needs: rawx.Read, then: func(r *run) {
		if printsName(r); len(r.operands) > 1 {
			r.needs = changes
		}
	}},
	{Names: "branch", Options: gitRefOptions + `-a,--all -r,--remotes -l,--list -v,--verbose -q,--quiet --show-current -d,--delete!write -D!write -m,--move!write -M!write -c,--copy!write -C!write
		-f,--force -t,--track=? -u,--set-upstream-to=!write --unset-upstream!write`, Operands: handled, Needs: rawx.Read, then: gitRefs},
	{Names: "tag", Options: gitRefOptions + "-l,--list -n=? -v,--verify -a,--annotate -s,--sign -f,--force -d,--delete!write -m,--message= -F,--file=read -u,--local-user=", Operands: handled, Needs: rawx.Read, then: gitRefs},
	{Names: "config", Options: `--get --get-all --get-regexp --get-urlmatch -l,--list --show-origin --show-scope --name-only -z,--null --bool --int --path --type= --default= --includes --all
		--local --global --system --worktree -f,--file= --add --unset --unset-all --replace-all --remove-section --rename-section -e,--edit`, Operands: handled, then: gitConfig},
	{Names: "remote", Options: "-v,--verbose", Needs: rawx.Read, Subcommands: []Program{
		{Names: "get-url", Options: "--push --all", Operands: handled, Needs: rawx.Read},
		{Names: "show", Options: "-n", Operands: handled, Needs: rawx.Read, then: gitRemote},
		{Names: "update prune set-head", Options: "-p,--prune -n,--dry-run -a,--auto -d", Operands: handled, Needs: changes, then: gitRemote},
		{Names: "add", Options: "-f -t= -m= --tags", Operands: handled, Needs: changes, then: gitRemoteURL},
		{Names: "set-url", Options: "--push --add --delete", Operands: handled, Needs: changes, then: gitRemoteURL},
		{Names: "remove rm", Operands: handled, Needs: changes},
		{Names: "rename set-branches", Options: "--add", Operands: handled, Needs: changes, then: func(r *run) { r.Record.Redirect() }},
	}},
	{Names: "add stage", Options: "-A,--all -u,--update -f,--force -n,--dry-run -v,--verbose -p,--patch -N,--intent-to-add --renormalize --ignore-errors --chmod= --pathspec-from-file=names", Needs: changes, then: gitAdd},
	{Names: "rm", Options: "-r -f,--force -q,--quiet -n,--dry-run --cached --ignore-unmatch --pathspec-from-file=names", Operands: handled, Needs: changes, then: func(r *run) {
		if !r.has("--cached", "-n") {
			// It reads each file, to see whether it has changed.
			r.pathspecs(r.operands, effects.Access{Capabilities: rawx.Read | rawx.Write, Removes: true}, policy.Tree{Git: policy.Tracked})
		}
	}},
	{Names: "mv", Options: "-f,--force +knv", Needs: changes, then: func(r *run) {
		r.Name = "mv"
		transfer(r)
	}},
	{Names: "commit", Options: `-a,--all -m,--message= -F,--file=read -t,--template=read -C,--reuse-message= -c= --amend -e,--edit -n,--no-verify -s,--signoff -q,--quiet -v,--verbose
		--allow-empty --allow-empty-message --author= --date= --fixup= --squash= --trailer= --cleanup= --reset-author --dry-run -o,--only -i,--include -S,--gpg-sign=?
		--pathspec-from-file=names`, Needs: hooked, then: gitAdd},
	{Names: "checkout", Options: `-b= -B= --orphan= -f,--force -q,--quiet -t,--track=? -d,--detach -m,--merge -p,--patch --ours --theirs --conflict= --recurse-submodules
		--pathspec-from-file=names`, Needs: changes, then: gitRestore},
	{Names: "switch", Options: "-c,--create= -C,--force-create= --orphan= -f,--force,--discard-changes -q,--quiet -t,--track=? -d,--detach -m,--merge --guess", Operands: handled, Needs: changes},
	{Names: "restore", Options: "-s,--source= -S,--staged -W,--worktree -p,--patch -q,--quiet -m,--merge --ours --theirs --pathspec-from-file=names", Needs: changes, then: gitRestore},
	{Names: "reset", Options: "--soft --mixed --hard --merge --keep -q,--quiet -p,--patch -N", Operands: handled, Needs: changes},
	{Names: "clean", Options: "-f,--force -n,--dry-run +dxXqi --quiet -e,--exclude=", Operands: handled, Needs: changes, then: gitClean},
	{Names: "stash", Options: gitStashOptions, Needs: changes, traits: inherits, then: gitStash, Subcommands: []Program{
		{Names: "list", Options: gitLogOptions, Operands: handled, Needs: rawx.Read, traits: numeric},
		{Names: "show", Options: gitDiffOptions, Operands: handled, Needs: rawx.Read},
		{Names: "push save *", Needs: changes, then: gitStash},
		{Names: "pop", Options: "--index", Operands: handled, Needs: changes},
		{Names: "apply", Options: "--index", Operands: handled, Needs: changes},
		{Names: "drop", Operands: handled, Needs: changes},
		{Names: "clear", Needs: changes},
		{Names: "branch create store", Operands: handled, Needs: changes},
	}},
	{Names: "merge", Options: gitMergeOptions + "-m,--message= -F,--file=read -n", Operands: handled, Needs: hooked},
	{Names: "rebase", Options: gitMergeOptions + "-i,--interactive --onto= --root --autosquash --keep-base --update-refs -r,--rebase-merges=? -f,--force-rebase -x,--exec=shell", Operands: handled, Needs: hooked},
	{Names: "cherry-pick", Options: gitMergeOptions + "-n,--no-commit -x -m,--mainline=", Operands: handled, Needs: hooked},
	{Names: "revert", Options: gitMergeOptions + "-n,--no-commit -m,--mainline=", Operands: handled, Needs: hooked},
	{Names: "am", Options: gitMergeOptions + "-3,--3way", Operands: "read...", Needs: hooked},
	{Names: "apply", Options: "--check --stat --numstat --summary --apply --cached --index -3,--3way -R,--reverse -v,--verbose --reject --recount --unidiff-zero --ignore-whitespace --whitespace= -p= --exclude= --include= --directory=code --unsafe-paths!execute", Operands: "read...", then: gitApply},
	{Names: "fetch", Options: gitFetchOptions + "-m,--multiple -n", Operands: handled, Needs: changes, then: gitRemote},
	{Names: "pull", Options: gitFetchOptions + gitMergeOptions + "-r,--rebase=?", Operands: handled, Needs: hooked, then: gitRemote},
	{Names: "push", Options: `-u,--set-upstream -f,--force --force-with-lease=? --force-if-includes -d,--delete --all --mirror --tags --follow-tags --prune --atomic -n,--dry-run
		-q,--quiet -v,--verbose --progress --porcelain --verify -o,--push-option= --repo= --recurse-submodules= --receive-pack,--exec=shell`, Operands: handled, Needs: rawx.Read | rawx.Action, then: gitPush},
	{Names: "ls-remote", Options: "-h,--heads -t,--tags --refs --symref --exit-code -q,--quiet --get-url --sort= --upload-pack=shell", Operands: handled, then: gitRemote},
	{Names: "clone", Options: `-b,--branch= -o,--origin= --depth= --filter= -j,--jobs= --single-branch --bare --mirror --sparse --tags -n,--no-checkout -q,--quiet -v,--verbose --progress
		--recursive,--recurse-submodules=?!action --shallow-submodules -c,--config= --reference=list --separate-git-dir=write --template=code -u,--upload-pack=shell`, Operands: handled, then: gitClone},
	{Names: "init", Options: "-q,--quiet --bare -b,--initial-branch= --object-format= --separate-git-dir=write --template=code", Operands: "change=."},
	{Names: "worktree", Subcommands: []Program{
		{Names: "list", Options: "--porcelain -v,--verbose -z", Needs: rawx.Read},
		{Names: "add", Options: "-b= -B= -f,--force -d,--detach --checkout --track --lock --orphan -q,--quiet", Operands: "change text", Needs: changes},
		{Names: "remove", Options: "-f,--force", Operands: "remove", Needs: changes},
		{Names: "move", Options: "-f,--force", Operands: "remove change", Needs: changes},
		{Names: "prune lock unlock repair", Options: "-n,--dry-run -v,--verbose --reason= --expire=", Operands: handled, Needs: changes},
	}},
	{Names: "submodule", Options: "-q,--quiet", Needs: rawx.Read, Subcommands: []Program{
		{Names: "status summary", Options: "--recursive --cached", Operands: handled, Needs: rawx.Read},
		{Names: "foreach", Options: "--recursive -q,--quiet", Operands: "shell...", traits: wrapper},
		{Names: "add", Options: "-b,--branch= --name= --depth= -f,--force", Operands: "text change", Needs: hooked, then: gitRemote},
		{Names: "*", Operands: "maybe...", Needs: hooked},
	}},
	{Names: "bisect", Subcommands: []Program{
		{Names: "run", Operands: "command", Needs: hooked, traits: wrapper},
		{Names: "log", Needs: rawx.Read},
		{Names: "*", Operands: handled, Needs: changes},
	}},
	{Names: "archive", Options: "--format= --prefix= -o,--output=write --add-file=read -v --remote=code --exec=shell", Needs: rawx.Read, traits: numeric, then: gitRevisions},
	{Names: "format-patch", Options: gitLogOptions + "--stdout -o,--output-directory=change --cover-letter", Needs: rawx.Read, traits: numeric, then: func(r *run) {
		if gitRevisions(r); !r.has("--stdout", "-o") {
			r.needs |= changes
		}
	}},
	{Names: "hash-object", Options: "-w!write -t= --stdin --stdin-paths!execute", Operands: "read..."},
	{Names: "update-index", Options: "--add --refresh --assume-unchanged --skip-worktree --chmod= -q --stdin!execute", Needs: changes, then: gitAdd},
	{Names: "gc prune repack pack-refs update-ref notes sparse-checkout write-tree commit-tree read-tree rerere replace", Operands: "maybe...", Needs: hooked},
	{Names: "filter-branch filter-repo difftool mergetool instaweb daemon credential credential-store send-email for-each-repo merge-index", Operands: "maybe...", Needs: rawx.Execute},
	{Names: "*", Operands: "maybe...", Needs: rawx.Action, then: gitAlias},
}

const gitStashOptions = "-m,--message= -u,--include-untracked -a,--all -k,--keep-index -S,--staged -p,--patch -q,--quiet --pathspec-from-file=names"

func printsName(r *run) { r.output = effects.Name + "\n" }

func (r *run) repo() (gitrepo.Repo, bool) {
	dir, ok := r.Record.Locate(r.Dir, effects.Literal("."))
	if !ok {
		return gitrepo.Repo{}, false
	}
	return gitrepo.Find(dir)
}

// fromTop returns the word for a path that is relative to the top of the work tree.
func (r *run) fromTop(w word, name string) word {
	if repo, ok := r.repo(); ok && !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		return w.With(repo.Top + "/" + name)
	}
	return w.With(name)
}

func gitRevParse(r *run) {
	switch repo, inRepo := r.repo(); {
	case len(r.operands) == 0 && len(r.options) == 1 && r.has("--show-toplevel") && inRepo:
		r.output = repo.Top + "\n"
	case len(r.operands) == 1 && (r.operands[0].Text == "HEAD" || r.has("--verify", "--short")) && !r.has("--git-path", "--show-toplevel", "--git-dir"):
		printsName(r)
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
		_, isListing := r.Record.Listed(operand.Text)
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

// pathInRevision returns the path in REV:PATH, :PATH or :STAGE:PATH.
func pathInRevision(text string) (string, bool) {
	if strings.HasPrefix(text, ":(") || isExclusion(text) || strings.HasPrefix(text, ":/") {
		return "", false
	}
	if len(text) > 2 && text[0] == ':' && isDigit(text[1]) && text[2] == ':' {
		return text[3:], true
	}
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ':' && depth == 0:
			return text[i+1:], true
		}
	}
	return "", false
}

func isExclusion(spec string) bool {
	return strings.HasPrefix(spec, ":!") || strings.HasPrefix(spec, ":^") || strings.HasPrefix(spec, ":(exclude")
}

// pathspecs records access to the files that git's path patterns select, or to all if there are none.
func (r *run) pathspecs(specs []word, access effects.Access, tree policy.Tree) {
	access.Entry = true
	for _, listing := range r.pathspecTrees(specs, tree) {
		r.touch(listing.Roots[0], access.Below(listing.Tree))
	}
}

// pathspecTrees returns a root and a tree for each pattern that selects files.
func (r *run) pathspecTrees(specs []word, tree policy.Tree) []effects.Listing {
	matching := func(pattern string) policy.FindTest {
		pattern = "./" + strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/")
		return policy.FindTest{Op: policy.FindOr, Of: []policy.FindTest{{Op: policy.FindPath, Pattern: pattern}, {Op: policy.FindPath, Pattern: pattern + "/*"}}}
	}
	var exclusions []policy.FindTest
	specs = slices.DeleteFunc(slices.Clone(specs), func(spec word) bool {
		for _, magic := range [...]string{":!", ":^", ":(exclude)"} {
			if pattern, ok := strings.CutPrefix(spec.Text, magic); ok && spec.Known() {
				exclusions = append(exclusions, policy.FindTest{Op: policy.FindNot, Of: []policy.FindTest{matching(pattern)}})
			}
		}
		return isExclusion(spec.Text)
	})
	if len(specs) == 0 {
		specs = []word{r.Word.With(".")}
	}
	var trees []effects.Listing
	for _, spec := range specs {
		tests, each := slices.Clone(exclusions), tree
		switch wild := spec.Known() && effects.HasWildcard(spec.Text); {
		case strings.HasPrefix(spec.Text, ":") || wild && (strings.Contains(spec.Text, "..") || spec.Text[0] == '/'):
			spec, tests = r.fromTop(spec, "."), nil
		case wild:
			spec, tests = spec.With("."), append(tests, matching(spec.Text))
		case spec.Text != "." && tests != nil && !strings.HasPrefix(spec.Text, "./"):
			each.Start = "./" + spec.Text
		}
		if spec.Known() {
			spec.Text = effects.Unescape(spec.Text)
		}
		if tests != nil {
			each.Find = &policy.FindTest{Op: policy.FindAnd, Of: append(tests, policy.FindTest{Op: policy.FindSelect})}
		}
		trees = append(trees, effects.Listing{Dir: r.Dir, Roots: []word{spec}, Tree: each})
	}
	return trees
}

// printsPaths has the program print the files that path patterns select.
func (r *run) printsPaths(specs []word, tree policy.Tree) {
	trees := r.pathspecTrees(specs, tree)
	if len(trees) > 1 {
		// One listing has one tree, so take what any of the patterns selects.
		either := policy.FindTest{Op: policy.FindOr}
		for _, listing := range trees {
			if listing.Tree.Find == nil || listing.Roots[0].Text != "." {
				if slices.ContainsFunc(specs, func(w word) bool { return effects.HasWildcard(w.Text) || strings.HasPrefix(w.Text, ":") }) {
					return
				}
				r.listing(specs, tree)
				return
			}
			either.Of = append(either.Of, *listing.Tree.Find)
		}
		trees[0].Tree.Find = &either
	}
	r.listing(trees[0].Roots, trees[0].Tree)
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
	if r.pathspecs(specs, effects.Read, tree); r.has("-l", "-L") && len(specs) == len(files) && !r.has("--full-name", "--color") {
		r.printsPaths(specs, tree)
	}
}

func gitListFiles(r *run) {
	tree := policy.Tree{Git: policy.Tracked}
	if r.has("-o") {
		if tree.Git = policy.WorkTree; r.has("--exclude-standard") && !r.has("-i", "-x", "-X") {
			tree.Ignore = policy.GitIgnore
		}
	}
	if !r.has("-s", "-u", "-t", "-v", "--eol", "--format", "--full-name", "--directory", "--recurse-submodules") {
		r.printsPaths(r.operands, tree)
	}
}

// gitRefs is branch and tag, which list unless they are given a name to make.
func gitRefs(r *run) {
	if len(r.operands) > 0 && !r.has("-l", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at", "-n", "--verify") {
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
	if r.roles = handled; r.has("--staged") && !r.has("--worktree") {
		return
	}
	isCheckout := r.command.Subcommand[0] == "checkout"
	for i, operand := range r.operands {
		if isCheckout && (i < r.dashes || r.dashes < 0 && i == 0 && !r.mayExist(operand) && !effects.HasWildcard(operand.Text) && !operand.Open()) || isExclusion(operand.Text) {
			continue
		}
		if r.implies("--"); effects.HasWildcard(operand.Text) {
			r.pathspecs([]word{operand}, effects.Change, policy.Tree{Git: policy.Tracked})
		} else {
			r.touch(operand, effects.Access{Capabilities: rawx.Write, Entry: true})
		}
	}
}

func gitClean(r *run) {
	if r.surely("-n") {
		r.needs = rawx.Read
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
	r.pathspecs(r.operands, effects.Remove, tree)
}

func gitStash(r *run) {
	r.roles = handled
	specs := r.operands
	if slices.ContainsFunc(r.Args, func(w word) bool { return w.Text == "save" }) {
		specs = nil
	}
	access := effects.Access{Capabilities: rawx.Read | rawx.Write, Entry: true}
	for _, spec := range specs {
		r.touch(spec, access)
	}
	if r.has("-u", "-a") {
		tree := policy.Tree{Git: policy.Untracked, Ignore: policy.GitIgnore}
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
	if r.needs = changes; dryRun {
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
