package programs

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

var archivePrograms = []Program{
	{Names: "tar gtar bsdtar", Options: `-c,--create -r,--append -u,--update -x,--extract,--get -t,--list +zjJavpkmo --gzip --bzip2 --xz --zstd --verbose --wildcards --overwrite
		--no-same-owner --numeric-owner --exclude-vcs --totals --owner= --group= --mtime= --sort= --format= -O,--to-stdout -h,--dereference -f,--file= -C,--directory=
		--exclude= -X,--exclude-from=read --strip-components= --remove-files -T,--files-from=names -P,--absolute-names!execute --transform,--xform=code
		-I,--use-compress-program=shell --to-command=shell --checkpoint-action=code -F,--info-script,--new-volume-script=shell --rsh-command,--rmt-command=code`, traits: interpreter, first: unbundle, then: tarArchive},
	{Names: "zip", Options: "-r,--recurse-paths +qvjuXD0123456789 -y,--symlinks -m,--move -x,--exclude!last -@!execute -TT,--unzip-command=shell", traits: interpreter, then: zipArchive},
	{Names: "unzip zipinfo", Options: "+oqnultvpcZ1 -j -d= -P= -x", then: unzip},
	{Names: "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd", Options: "-c,--stdout -d,--decompress -k,--keep -f,--force -l,--list -t,--test +qvn --best --fast -o=write", traits: numeric, then: compress},
}

// unbundle rewrites tar's old style, "tar czf a.tgz src", with dashes.
func unbundle(r *run) {
	args := r.Args
	if len(args) == 0 || strings.HasPrefix(args[0].Text, "-") || !args[0].Known() {
		return
	}
	var options []word
	rest := args[1:]
	for _, letter := range args[0].Text {
		options = append(options, args[0].With("-"+string(letter)))
		if strings.ContainsRune("fCTXIF", letter) && len(rest) > 0 {
			options, rest = append(options, rest[0]), rest[1:]
		}
	}
	r.Args = slices.Concat(options, rest)
}

func tarArchive(r *run) {
	r.roles = handled
	archive, _ := r.value("-f")
	packs, extracts := r.has("-c", "-r", "-u"), r.has("-x") && !r.has("-O")
	access := effects.Read
	if packs {
		access = effects.Write
	}
	if _, isRemote := remoteHost(archive.Text); isRemote {
		r.connect(archive, access.Capabilities)
	} else if archive.Text != "-" {
		r.touch(archive, access)
	}
	// The archive is found before -C takes effect.
	var members []member
	if extracts {
		members = r.members(archive, tarMembers)
	}
	r.tarOperands(packs)
	if extracts {
		strip, _ := r.value("--strip-components")
		levels, _ := strconv.Atoi(strip.Text)
		if !strip.Known() || len(r.values("-C")) > 1 {
			members = nil
		}
		r.extract(archive, members, levels)
	}
}

// tarOperands goes through the arguments in order, since -C and --exclude bear only on the names after them.
func (r *run) tarOperands(packs bool) {
	tree, taken := policy.Tree{FollowLinks: r.has("-h")}, effects.Access{Capabilities: rawx.Read, Entry: !r.has("-h")}
	if r.has("--remove-files") {
		taken.Capabilities |= rawx.Write
	}
	options, isOperand := r.options, map[word]bool{}
	for _, operand := range r.operands {
		isOperand[operand] = true
	}
	for i, arg := range r.Args {
		for ; len(options) > 0 && options[0].index <= i; options = options[1:] {
			g := options[0]
			switch name, anchored := strings.CutPrefix(g.value.Text, "./"); {
			case g.is("-C"):
				r.chdir(g.value)
			case !g.is("--exclude") || !g.value.Known() || strings.Contains(name, "/"):
			case anchored:
				tree.Globs = append(tree.Globs, "!/"+name)
			default:
				tree.Globs = append(tree.Globs, "!"+name)
			}
		}
		if archive, adds := strings.CutPrefix(arg.Text, "@"); adds && packs && isOperand[arg] {
			// Bsdtar copies the entries of another archive, and with two signs the files that one lists.
			if list, isList := strings.CutPrefix(archive, "@"); isList {
				r.judge("names", arg.With(list))
			}
			r.judge("read", arg.With(archive))
		}
		if packs && isOperand[arg] {
			r.touch(arg, taken.Below(tree))
		}
	}
}

func zipArchive(r *run) {
	r.roles = handled
	if len(r.operands) == 0 {
		return
	}
	files, tree := r.operands[1:], policy.Tree{FollowLinks: !r.has("-y")}
	if g, ok := r.last("-x"); ok {
		patterns := r.Args[g.index+1:]
		files = files[:max(0, len(files)-len(patterns))]
		tree.Find = r.zipExclusions(patterns)
	}
	if archive := r.operands[0]; archive.Text != "-" {
		if path.Ext(archive.Text) == "" {
			archive.Text += ".zip"
		}
		r.touch(archive, effects.Write)
	}
	access := effects.Read
	if r.has("-m") {
		access = effects.Edit
	}
	for _, file := range files {
		if effects.HasWildcard(file.Text) {
			r.unknowablePath(file, "zip expands the pattern")
		}
		r.touch(file, access.Below(tree))
	}
}

// zipExclusions returns the test that selects what none of the patterns after -x matches.
func (r *run) zipExclusions(patterns []word) *policy.FindTest {
	var tests []policy.FindTest
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern.Text, "-") || strings.HasPrefix(pattern.Text, "@") || !pattern.Known() {
			r.open(pattern)
			continue
		}
		matches := findAny(policy.FindTest{Op: policy.FindPath, Pattern: pattern.Text}, policy.FindTest{Op: policy.FindPath, Pattern: "./" + pattern.Text})
		tests = append(tests, findNot(matches))
	}
	return new(findAll(append(tests, policy.FindTest{Op: policy.FindSelect})...))
}

func unzip(r *run) {
	r.roles = handled
	if len(r.operands) == 0 {
		return
	}
	archive := r.operands[0]
	r.touch(archive, effects.Read)
	if r.Name == "zipinfo" || r.has("-l", "-t", "-v", "-p", "-c", "-Z") {
		return
	}
	members := r.members(archive, zipMembers)
	for i := range members {
		if r.has("-j") {
			members[i].name = path.Base(members[i].name)
		}
	}
	if folder, ok := r.value("-d"); ok {
		r.chdir(folder)
	}
	r.extract(archive, members, 0)
}

func compress(r *run) {
	r.roles = "read..."
	if r.has("-c", "-l", "-t", "-o") {
		return
	}
	r.roles = handled
	extensionByInitial := map[byte]string{'g': ".gz", 'b': ".bz2", 'x': ".xz", 'z': ".zst"}
	for _, file := range r.operands {
		if file.Text == "-" || r.has("-k") {
			r.judge("read", file)
		} else {
			r.judge("edit", file)
		}
		switch {
		case file.Text == "-":
		case r.has("-d") || strings.Contains(r.Name, "un"):
			r.touch(file.With(strings.TrimSuffix(file.Text, path.Ext(file.Text))), effects.Write)
		case r.Record.IsListed(file.Text):
			r.touch(file, effects.Change)
		default:
			r.touch(file.With(file.Text+extensionByInitial[r.Name[0]]), effects.Write)
		}
	}
}
