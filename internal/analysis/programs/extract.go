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
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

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
	mayStray := func(m member) bool { return m.isLink || !effects.Known(m.name) || strings.Contains(m.name, "..") }
	if members == nil || slices.ContainsFunc(members, mayStray) {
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
