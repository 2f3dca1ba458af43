package git

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// More of an entry's layout.
const (
	deviceOffset = 16
	regularType  = 0o100000
	stageMask    = 0x3000
	skippedFlag  = 0x4000
	intendedFlag = 0x2000
)

// Entry is what an index holds of one path.
type Entry struct {
	Path string
	id   []byte
	// Device, Size and Modified, in seconds, are those of the file as git last saw it. They are zero if it has not looked.
	Device, Size, Modified uint32
	// IsIntended is set by `git add -N`.
	IsIntended bool
	// IsSkipped is set for a file that git is told to leave alone, as in a sparse checkout.
	IsSkipped bool
	// IsPlain is set for a regular file whose content is staged, with no conflict.
	IsPlain bool
	// IsSparse is set for a folder, whose files the index does not list.
	IsSparse bool
}

// ID names the entry's content.
func (e Entry) ID() string { return hex.EncodeToString(e.id) }

// CheckedOut returns an entry's content as it lay in the work tree, if that can be told from its size.
// Git takes a file of another size for changed, without reading it.
func (e Entry) CheckedOut(content string) (string, bool) {
	if e.Size != 0 && int(e.Size) != len(content) {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	return content, e.Size == 0 || int(e.Size) == len(content)
}

// Entries returns the picked entries of an index file of the repository's.
func (r Repo) Entries(indexFile string, picks func(Entry) bool) (picked []Entry, err error) {
	entries, hashSize, err := r.entriesIn(indexFile)
	if err != nil {
		return nil, fmt.Errorf("reading git's index in %s: %w", r.GitDir, err)
	}
	for _, e := range entries {
		flags := e.fixed[statSize+hashSize:]
		found := Entry{
			Path: e.name, id: e.fixed[statSize:][:hashSize], IsSparse: e.kind == folderType,
			Device: binary.BigEndian.Uint32(e.fixed[deviceOffset:]), Modified: binary.BigEndian.Uint32(e.fixed[modifiedOffset:]),
			Size: binary.BigEndian.Uint32(e.fixed[sizeOffset:]), IsIntended: len(flags) > 2 && binary.BigEndian.Uint16(flags[2:])&intendedFlag != 0,
		}
		found.IsSkipped = len(flags) > 2 && binary.BigEndian.Uint16(flags[2:])&skippedFlag != 0
		found.IsPlain = e.kind == regularType && binary.BigEndian.Uint16(flags)&stageMask == 0 && !found.IsIntended
		if picks(found) {
			picked = append(picked, found)
		}
	}
	return picked, nil
}

// IndexFile returns the work tree's own index.
func (r Repo) IndexFile() string { return r.GitDir + "/index" }

// IndexWithout returns the content of an index file without some entries, or nil if it has none of them. Extensions are left out.
func (r Repo) IndexWithout(indexFile string, isDropped func(path string) bool) ([]byte, error) {
	entries, hashSize, err := r.entriesIn(indexFile)
	count := len(entries)
	if entries = slices.DeleteFunc(entries, func(e entry) bool { return isDropped(e.name) }); err != nil || len(entries) == count {
		return nil, err
	}
	const version, alignment = 3, 8
	data := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("DIRC"), version), uint32(len(entries)))
	for _, e := range entries {
		data = append(append(data, e.fixed...), e.name...)
		data = append(data, make([]byte, alignment-(len(e.fixed)+len(e.name))%alignment)...)
	}
	checksum := newHash(hashSize)
	checksum.Write(data)
	return checksum.Sum(data), nil
}
