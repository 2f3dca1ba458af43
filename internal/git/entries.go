package git

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
)

// More of an entry's layout.
const (
	deviceOffset = 16
	regularType  = 0o100000
	stageMask    = 0x3000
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
		found.IsPlain = e.kind == regularType && binary.BigEndian.Uint16(flags)&stageMask == 0 && !found.IsIntended
		if picks(found) {
			picked = append(picked, found)
		}
	}
	return picked, nil
}

// IndexFile returns the work tree's own index.
func (r Repo) IndexFile() string { return r.GitDir + "/index" }
