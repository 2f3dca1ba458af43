package git

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // It is how git names its objects.
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"os"
)

// More of the layout of an index entry.
const (
	modifiedOffset = 8
	sizeOffset     = 36
)

// Staging is what an index says of the files in its work tree, by their absolute paths.
type Staging map[string]entry

// Staging reads the work tree's index.
func (r Repo) Staging() (Staging, error) {
	entries, err := r.entries()
	staging := make(Staging, len(entries))
	for _, e := range entries {
		staging[r.Top+"/"+e.name] = e
	}
	return staging, err
}

// Tracks reports whether the index holds a file.
func (s Staging) Tracks(name string) bool { return s[name].fixed != nil }

// IsModified reports whether a regular file differs from what is staged for it. Like git, it trusts an unchanged size and time.
func (s Staging) IsModified(name string, info fs.FileInfo) bool {
	fixed := s[name].fixed
	field := func(offset int) int64 { return int64(binary.BigEndian.Uint32(fixed[offset:])) }
	// Git records a size of zero where it has not looked at the file.
	if size := field(sizeOffset); size != 0 && size != info.Size()&0xffffffff {
		return true
	} else if size != 0 && field(modifiedOffset) == info.ModTime().Unix() && field(modifiedOffset+4) == int64(info.ModTime().Nanosecond()) {
		return false
	}
	const largestHashed = 32 << 20
	if info.Size() > largestHashed {
		return true
	}
	content, err := os.ReadFile(name)
	size := sha1.Size
	if len(fixed) >= statSize+sha256.Size {
		size = sha256.Size
	}
	return err != nil || !bytes.HasPrefix(fixed[statSize:], hashBlob(size, content))
}
