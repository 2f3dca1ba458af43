package programs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/search"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const transferOptions = `-f,--force -i,--interactive -v,--verbose -t,--target-directory= -T,--no-target-directory -b,--backup=? -S,--suffix= `

var filePrograms = []Program{
	{Names: "ls dir vdir", Options: `+aAbBcCdfFgGhHiklLmnNopqQrRsStuUvxXZ1@eO --all --almost-all --directory --classify=? --human-readable --inode
		--recursive --reverse --size --si --full-time --group-directories-first --dereference --color=? --sort= --time= --time-style= --format=
		--block-size= --quoting-style= --indicator-style= -I,--ignore= --hide= -w,--width= -T=`, Operands: "list...=.", then: ls},
	{Names: "tree", Options: `+adfiFCnpsughDrtvJXQN -L= -I= -P= --dirsfirst --noreport --prune --gitignore --du --charset= --filelimit= --sort= -o=write`, Operands: "list...=."},
	{Names: "du", Options: `+abchHkLmsSxP0 --all --total --human-readable --summarize --apparent-size --si --time=? --inodes -d,--max-depth= -B,--block-size=
		-t,--threshold= --exclude= -X,--exclude-from=read --files0-from=names`, Operands: "list...=."},
	{Names: "df", Options: "+ahHiklmPT --human-readable --total --output=? -t= -x= -B=", Operands: "text..."},
	{Names: "stat", Options: "+Lftx --dereference --terse -c,--format= --printf=", Operands: "list..."},
	{Names: "file", Options: "+bhiIkLNsz0 --brief --mime --mime-type --mime-encoding --dereference -F= -m,--magic-file=names -f,--files-from=names", Operands: "read..."},
	{Names: "realpath readlink", Options: "+efmnqsvzLP --canonicalize --canonicalize-existing --canonicalize-missing --no-symlinks --relative-to= --relative-base=", Operands: "text...", then: realpath},
	{Names: "touch", Options: "+acmf --no-create -d,--date= -t= -r,--reference=list --time=", Operands: "change..."},
	{Names: "mkdir", Options: "-p,--parents -v,--verbose -m,--mode=", Operands: "change...", then: mkdir},
	{Names: "mkfifo", Options: "-m,--mode=", Operands: "write..."},
	{Names: "rmdir", Options: "-p,--parents -v,--verbose --ignore-fail-on-non-empty", Operands: "remove..."},
	{Names: "unlink", Operands: "remove"},
	{Names: "rm", Options: "-r,-R,--recursive -f,--force -d,--dir -v,--verbose +iI --interactive=? --one-file-system --preserve-root=?", Operands: "remove...", then: rm},
	{Names: "shred", Options: "+fvxz -u,--remove=? -n,--iterations= -s,--size=", Operands: "write..."},
	{Names: "truncate", Options: "-c,--no-create -o -s,--size= -r,--reference=list", Operands: "change..."},
	{Names: "tee", Options: "-a,--append -i,--ignore-interrupts -p", Operands: "write...", traits: filter},
	{Names: "chmod", Options: "-R,--recursive +cfvrwxXst --changes --silent --quiet --verbose --reference=list", then: chmod},
	{Names: "chown chgrp", Options: "-R,--recursive +cfvhP --changes --silent --quiet --verbose --from= --reference=list", then: chmod},
	{Names: "cp", Options: transferOptions + `-r,-R,--recursive -a,--archive -L,--dereference -P,--no-dereference +dHpux -n,--no-clobber --update=?
		--preserve=? --no-preserve= --reflink=? --sparse= --remove-destination --parents -l,--link -s,--symbolic-link`, then: transfer},
	{Names: "mv", Options: transferOptions + "-n,--no-clobber -u --update=?", then: transfer},
	{Names: "ln", Options: transferOptions + "-s,--symbolic -n,-h,--no-dereference -r,--relative +LP", then: transfer},
	{Names: "link", then: transfer},
	{Names: "install", Options: transferOptions + "+cCDps -d,--directory -m,--mode= -o,--owner= -g,--group= --strip-program=code", then: transfer},
	{Names: "mktemp", Options: "-d,--directory -q,--quiet -u,--dry-run -t -p= --tmpdir=? --suffix=", Operands: "text", then: mktemp},
	{Names: "dd", then: dd},
	{Names: "split", Options: `+dexu -a,--suffix-length= -b,--bytes= -C= -l,--lines= -n,--number= --numeric-suffixes=? --verbose --filter=shell`, Operands: "read text", traits: numeric, then: func(r *run) {
		prefix := r.Word.With("x")
		if len(r.operands) > 1 {
			prefix = r.operands[1]
		}
		r.everyNameFrom(prefix, "aa")
	}},
	{Names: "diff", Options: `+abBcdeEinpqstTuwyZ -N,--new-file -r,--recursive --brief --text --ignore-case --ignore-all-space --ignore-space-change
		--ignore-blank-lines --ignore-trailing-space --strip-trailing-cr --side-by-side --suppress-common-lines --minimal --normal
		--report-identical-files --no-dereference --color=? --unified=? --context=? -U= -C= -W,--width= -I,--ignore-matching-lines= -F= -L,--label=
		-x,--exclude= -X,--exclude-from=read --from-file=tree --to-file=tree --line-format= --old-line-format= --new-line-format= --unchanged-line-format=`,
		traits: numeric, then: diff},
	{Names: "patch", Options: `+bEflNRstu --dry-run --forward --reverse --batch --silent --verbose --binary --no-backup-if-mismatch -p,--strip= -F,--fuzz=
		-d,--directory=dir -i,--input=read -o,--output=write -r,--reject-file=write`, Operands: "edit read", then: patch},
}

// ls prints known names when it is given plain files, or nothing at all.
func ls(r *run) {
	if slices.ContainsFunc(r.operands, r.isFolder) {
		return
	}
	if len(r.operands) > 0 && (len(r.options) == 0 || len(r.options) == 1 && r.has("-1", "-t")) {
		r.listing(r.operands, policy.Tree{})
	} else if len(r.Args) == 0 {
		belowRoot := findAll(policy.FindTest{Op: policy.FindMinDepth, Pattern: "1"}, policy.FindTest{Op: policy.FindSelect})
		r.listing([]word{r.Word.With(".")}, policy.Tree{MaxDepth: 1, SkipHidden: true, Find: &belowRoot})
	}
}

func realpath(r *run) {
	resolves := r.Name == "realpath" && len(r.options) == 0 || r.Name == "readlink" && len(r.options) == 1 && r.has("-f")
	if !resolves || len(r.operands) != 1 || !r.mayExist(r.operands[0]) {
		return
	}
	if resolved, ok := r.Record.Locate(r.Dir, r.operands[0]); ok {
		r.output = resolved + "\n"
	}
}

// mkdir also makes, with -p, the folders on the way.
func mkdir(r *run) {
	for _, operand := range r.operands {
		if !r.has("-p") || !operand.Known() || len(operand.Text) >= effects.MaxPath {
			continue
		}
		for dir := parentAsWritten(operand.Text); dir != ""; dir = parentAsWritten(dir) {
			if !r.isFolder(operand.With(dir)) {
				r.touch(operand.With(dir), effects.Change)
			} else if !strings.Contains(dir, "..") {
				break // All above it are there too.
			}
		}
	}
}

// parentAsWritten returns a path less its last part, or "" at the top. Unlike path.Dir it leaves ".." to the kernel.
func parentAsWritten(name string) string {
	dir, _ := path.Split(strings.TrimRight(name, "/"))
	return strings.TrimRight(dir, "/")
}

func rm(r *run) {
	if !r.has("-r") {
		return
	}
	r.roles, r.opened = handled, true
	access := effects.Remove.Below(policy.Tree{})
	access.Discards = true
	if !slices.ContainsFunc(r.operands, r.holdsWork) {
		r.unlike = "rm -r"
	}
	for _, operand := range r.operands {
		r.touch(operand, access)
	}
}

// holdsWork is false for what the call itself makes, as with mktemp, and for a build's output.
func (r *run) holdsWork(w word) bool {
	name, isKnown := r.Record.Locate(r.Dir, w)
	if !isKnown {
		return true
	}
	entry, _ := r.Record.LocateEntry(r.Dir, w.Text)
	_, err := os.Lstat(entry)
	return !errors.Is(err, fs.ErrNotExist) && (entry != name || !search.IsBuildOutput(name))
}

func chmod(r *run) {
	files := r.operands
	// "-x" is a mode, and so is the first operand if there is no other.
	if !r.has("--reference", "-r", "-w", "-x", "-X", "-s", "-t") && len(files) > 0 {
		files = files[1:]
	}
	access := effects.Access{Capabilities: rawx.Write, Removes: true}
	r.roles, r.opened = handled, true
	if r.has("-R") {
		access = access.Below(policy.Tree{})
	}
	for _, file := range files {
		r.touch(file, access)
	}
}

func mktemp(r *run) {
	template := r.Word.With("tmp.XXXXXXXXXX")
	if prefix, _ := r.value("-t"); prefix.Text != "" {
		template = prefix.With(prefix.Text + ".XXXXXXXX")
	}
	if len(r.operands) > 0 {
		template = r.operands[0]
	}
	if dir, ok := r.last("-p", "--tmpdir"); ok || len(r.operands) == 0 || r.has("-t") {
		template.Text = cmp.Or(dir.value.Text, r.Shell.Getenv("TMPDIR"), "/tmp") + "/" + template.Text
	}
	suffix, _ := r.value("--suffix")
	template.Text += suffix.Text
	if !r.has("-u") {
		r.touch(template, effects.Change)
	}
	// The X's stand for the random part, which no rule can depend on.
	if strings.Contains(template.Text, "XXX") && !r.has("-q") && r.isFolder(template.With(path.Dir(template.Text))) {
		r.output = template.Text + "\n"
	}
}

func dd(r *run) {
	r.roles = handled
	for _, operand := range r.operands {
		switch key, value, _ := strings.Cut(operand.Text, "="); {
		case key == "if":
			r.judge("read", operand.With(value))
		case key == "of":
			r.judge("write", operand.With(value))
		case !effects.Known(key):
			r.open(operand)
		}
	}
}

// everyNameFrom records writes to files whose names start with a prefix: those that exist, and a new one.
func (r *run) everyNameFrom(prefix word, example string) {
	r.touch(prefix.With(prefix.Text+example), effects.Write)
	if !prefix.Known() {
		return
	}
	matches, err := r.Record.Glob(r.Dir, effects.QuoteGlob(prefix.Text)+"*", effects.GlobOptions{})
	if err != nil {
		r.Record.Refuse(err, prefix.Source)
	}
	for _, match := range matches {
		r.touch(prefix.With(match), effects.Write)
	}
}

func diff(r *run) {
	r.roles, r.opened = handled, true
	tree := policy.Tree{FollowLinks: !r.has("--no-dereference")}
	if !r.has("-r") {
		tree.MaxDepth = 1
	}
	for _, glob := range r.values("-x") {
		if glob.Known() {
			tree.Names = append(tree.Names, policy.NameFilter{Glob: glob.Text, Skip: true})
			tree.SkipFolders = append(tree.SkipFolders, glob.Text)
		}
	}
	for i, operand := range r.operands {
		switch other := r.operands[len(r.operands)-1-i]; {
		case operand.Text == "-":
			r.streamed = true
		case len(r.operands) == 2 && r.isFolder(operand) && r.mayExist(other) && !r.isFolder(other) && !r.Record.Fills():
			r.touch(operand.With(operand.Text+"/"+path.Base(other.Text)), effects.Read.Below(tree))
		default:
			r.touch(operand, effects.Read.Below(tree))
		}
	}
}
