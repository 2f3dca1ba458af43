package programs

import (
	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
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
	first: func(r *run) { r.gitStart = r.Dir },
	each: func(r *run) {
		gitSettings(r)
		gitLosses(r)
		gitCheckout(r)
	},
	Subcommands: gitSubcommands,
}}

var gitSubcommands = []Program{
	{Names: "status", Options: "+sbvz --short --branch --long --verbose --porcelain=? -u,--untracked-files=? --ignored=? --ignore-submodules=? --show-stash --ahead-behind --renames --column=?", Operands: handled, Needs: rawx.Read},
	{Names: "log whatchanged", Options: gitLogOptions, Needs: rawx.Read, traits: numeric, then: gitRevisions},
	{Names: "show", Options: gitLogOptions, Needs: rawx.Read, traits: numeric, then: gitRevisions},
	{Names: "rev-list", Options: gitLogOptions, Needs: rawx.Read, traits: numeric, then: gitRevList},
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
		gitRevisions(r)
		if len(r.operands) > 0 && among("expire delete drop", r.operands[0].Text) {
			r.needs = changes
		}
	}},
	{Names: "symbolic-ref", Options: "-q,--quiet --short -d,--delete!write", Operands: handled, Needs: rawx.Read, then: func(r *run) {
		printsName(r)
		if len(r.operands) > 1 {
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
		{Names: "remove", aliases: "rm", Operands: handled, Needs: changes},
		{Names: "rename set-branches", Options: "--add", Operands: handled, Needs: changes, then: func(r *run) { r.Record.Redirect() }},
	}},
	{Names: "add", aliases: "stage", Options: "-A,--all -u,--update -f,--force -n,--dry-run -v,--verbose -p,--patch -N,--intent-to-add --renormalize --ignore-errors --chmod= --pathspec-from-file=names", Needs: changes, then: gitAdd},
	{Names: "rm", Options: "-r -f,--force -q,--quiet -n,--dry-run --cached --ignore-unmatch --pathspec-from-file=names", Operands: handled, Needs: changes, then: func(r *run) {
		if !r.surely("--cached", "-n") {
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
		--pathspec-from-file=names`, Needs: changes, then: func(r *run) {
		gitSwitch(r)
		gitRestore(r)
	}},
	{Names: "switch", Options: "-c,--create= -C,--force-create= --orphan= -f,--force,--discard-changes -q,--quiet -t,--track=? -d,--detach -m,--merge --guess", Operands: handled, Needs: changes, then: gitSwitch},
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
	{Names: "ls-remote", Options: "-h,--heads -t,--tags --refs --symref --exit-code -q,--quiet --get-url --sort= --upload-pack=shell", Operands: handled, Needs: rawx.Read, then: gitRemote},
	{Names: "clone", Options: `-b,--branch= -o,--origin= --depth= --filter= -j,--jobs= --single-branch --bare --mirror --sparse --tags -n,--no-checkout -q,--quiet -v,--verbose --progress
		--recursive,--recurse-submodules=?!action --shallow-submodules -c,--config= --reference=list --separate-git-dir=write --template=code -u,--upload-pack=shell`, Operands: handled, then: gitClone},
	{Names: "init", aliases: "init-db", Options: "-q,--quiet --bare -b,--initial-branch= --object-format= --separate-git-dir=write --template=code", Operands: "change=."},
	{Names: "worktree", Subcommands: []Program{
		{Names: "list", Options: "--porcelain -v,--verbose -z", Needs: rawx.Read},
		{Names: "add", Options: "-b= -B= -f,--force -d,--detach --checkout --track --lock --orphan -q,--quiet", Operands: "change text", Needs: changes},
		{Names: "remove", Options: "-f,--force", Operands: "remove", Needs: changes, then: gitRemoveWorktree},
		{Names: "move", Options: "-f,--force", Operands: "remove change", Needs: changes, then: gitMoveWorktree},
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
	{Names: "bundle", Subcommands: []Program{{Names: "create", Options: "-q,--quiet --all --branches=? --tags=?", Operands: "write text...", Needs: rawx.Read}}},
	{Names: "format-patch", Options: gitLogOptions + "--stdout -o,--output-directory=change --cover-letter", Needs: rawx.Read, traits: numeric, then: func(r *run) {
		gitRevisions(r)
		if !r.has("--stdout", "-o") {
			r.needs |= changes
		}
	}},
	{Names: "hash-object", Options: "-w!write -t= --stdin --stdin-paths!execute", Operands: "read..."},
	{Names: "update-index", Options: "--add --refresh --assume-unchanged --skip-worktree --chmod= -q --stdin!execute", Needs: changes, then: gitAdd},
	{Names: "gc prune repack pack-refs update-ref notes sparse-checkout write-tree commit-tree read-tree rerere replace", Operands: "maybe...", Needs: hooked},
	{Names: "filter-branch filter-repo difftool mergetool instaweb daemon credential credential-store send-email for-each-repo merge-index", Operands: "maybe...", Needs: rawx.Execute},
	{Names: "checkout-index maintenance", Operands: "maybe...", Needs: rawx.Action},
	{Names: "*", Operands: "maybe...", Needs: rawx.Action, then: gitAlias},
}

const gitStashOptions = "-m,--message= -u,--include-untracked -a,--all -k,--keep-index -S,--staged -p,--patch -q,--quiet --pathspec-from-file=names"
