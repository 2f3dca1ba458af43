package programs

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/directory/effects"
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
		if options = append(options, args[0].With("-"+string(letter))); strings.ContainsRune("fCTXIF", letter) && len(rest) > 0 {
			options, rest = append(options, rest[0]), rest[1:]
		}
	}
	r.Args = slices.Concat(options, rest)
}

func tarArchive(r *run) {
	r.roles = handled
	archive, _ := r.value("-f")
	access := effects.Read
	if r.has("-c", "-r", "-u") {
		access = effects.Write
	}
	if _, isRemote := remoteHost(archive.Text); isRemote {
		r.connect(archive, access.Capabilities)
	} else if archive.Text != "-" {
		r.touch(archive, access)
	}
	var members []member
	if r.has("-x") && !r.has("-O") {
		members = r.members(archive, tarMembers)
	}
	tree, taken := policy.Tree{FollowLinks: r.has("-h")}, effects.Access{Capabilities: rawx.Read, Entry: !r.has("-h")}
	if r.has("--remove-files") {
		taken.Capabilities |= rawx.Write
	}
	// -C and --exclude bear on the names after them.
	options, isOperand := r.options, map[word]bool{}
	for _, operand := range r.operands {
		isOperand[operand] = true
	}
	for i, arg := range r.Args {
		for ; len(options) > 0 && options[0].index <= i; options = options[1:] {
			if g := options[0]; g.is("-C") {
				r.chdir(g.value)
			} else if name := strings.TrimPrefix(g.value.Text, "./"); g.is("--exclude") && g.value.Known() && !strings.Contains(name, "/") {
				tree.Globs = append(tree.Globs, "!"+strings.TrimPrefix(g.value.Text[:len(g.value.Text)-len(name)], ".")+name)
			}
		}
		if access.Fills && isOperand[arg] {
			r.touch(arg, taken.Below(tree))
		}
	}
	if r.has("-x") && !r.has("-O") {
		strip, _ := r.value("--strip-components")
		levels, _ := strconv.Atoi(strip.Text)
		if !strip.Known() || len(r.values("-C")) > 1 {
			members = nil
		}
		r.extract(archive, members, levels)
	}
}

// member is a file in an archive.
type member struct {
	name   string
	isLink bool
}

const (
	maxMembers = 5000
	// maxUnpacked is how much of a compressed archive is read for its names.
	maxUnpacked = 64 << 20
)

// members returns what an archive holds, or nil if that cannot be known.
func (r *run) members(archive word, list func(file *os.File, size int64) []member) []member {
	name, ok := r.Record.Locate(r.Dir, archive)
	info, err := os.Stat(name)
	if !ok || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	r.Record.Runs(r.Dir, archive)
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	return list(file, info.Size())
}

func tarMembers(file *os.File, _ int64) []member {
	var source io.Reader = file
	magic := make([]byte, 2)
	if _, err := file.ReadAt(magic, 0); err == nil && bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unpacked, err := gzip.NewReader(file)
		if err != nil {
			return nil
		}
		source = unpacked
	}
	limited := &io.LimitedReader{R: source, N: maxUnpacked}
	var members []member
	for reader := tar.NewReader(limited); len(members) < maxMembers; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) && limited.N > 0 {
			return members
		}
		if err != nil {
			break
		}
		members = append(members, member{header.Name, header.Linkname != ""})
	}
	return nil
}

func zipMembers(file *os.File, size int64) []member {
	reader, err := zip.NewReader(file, size)
	if err != nil || len(reader.File) > maxMembers {
		return nil
	}
	var members []member
	for _, entry := range reader.File {
		members = append(members, member{entry.Name, entry.Mode()&fs.ModeSymlink != 0})
	}
	return members
}

// extract records the files that unpacking an archive in the working directory writes.
func (r *run) extract(archive word, members []member, strip int) {
	if members == nil || slices.ContainsFunc(members, func(m member) bool { return m.isLink || !effects.Known(m.name) || strings.Contains(m.name, "..") }) {
		// With its names unknown it may replace anything here, and add anything.
		r.touch(archive.With("."), effects.Write.Below(policy.Tree{}))
		r.Record.Action(r.Dir, policy.UnknownPath, archive.Source)
		return
	}
	r.touch(archive.With("."), effects.Change)
	for _, m := range members {
		parts := strings.Split(strings.Trim(m.name, "/"), "/")
		parts = parts[min(max(strip, 0), len(parts)):]
		for i := range parts {
			access := effects.Write
			access.Fills = i == len(parts)-1 && !strings.HasSuffix(m.name, "/")
			if name := archive.With("./" + path.Join(parts[:i+1]...)); i == len(parts)-1 || !r.isFolder(name) {
				r.touch(name, access)
			}
		}
	}
}

func zipArchive(r *run) {
	if r.roles = handled; len(r.operands) == 0 {
		return
	}
	files, tree := r.operands[1:], policy.Tree{FollowLinks: !r.has("-y")}
	if g, ok := r.last("-x"); ok {
		patterns := r.Args[g.index+1:]
		files = files[:max(0, len(files)-len(patterns))]
		tree.Find = &policy.FindTest{Op: policy.FindAnd}
		for _, pattern := range patterns {
			if strings.HasPrefix(pattern.Text, "-") || !pattern.Known() {
				r.open(pattern)
				continue
			}
			tree.Find.Of = append(tree.Find.Of, policy.FindTest{Op: policy.FindNot, Of: []policy.FindTest{{Op: policy.FindOr, Of: []policy.FindTest{
				{Op: policy.FindPath, Pattern: pattern.Text}, {Op: policy.FindPath, Pattern: "./" + pattern.Text},
			}}}})
		}
		tree.Find.Of = append(tree.Find.Of, policy.FindTest{Op: policy.FindSelect})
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

func unzip(r *run) {
	if r.roles = handled; len(r.operands) == 0 {
		return
	}
	archive := r.operands[0]
	if r.touch(archive, effects.Read); r.Name == "zipinfo" || r.has("-l", "-t", "-v", "-p", "-c", "-Z") {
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
	if r.roles = "read..."; r.has("-c", "-l", "-t", "-o") {
		return
	}
	if !r.has("-k") {
		r.roles = "edit..."
	}
	for _, file := range r.operands {
		if r.Record.IsListed(file.Text) && !r.has("-d") && !strings.Contains(r.Name, "un") {
			r.touch(file, effects.Change)
			continue
		}
		name := file.Text + map[byte]string{'g': ".gz", 'b': ".bz2", 'x': ".xz", 'z': ".zst"}[r.Name[0]]
		if r.has("-d") || strings.Contains(r.Name, "un") {
			name = strings.TrimSuffix(file.Text, path.Ext(file.Text))
		}
		r.touch(file.With(name), effects.Write)
	}
}
