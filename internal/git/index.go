package git

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// The layout of an index file, from gitformat-index(5).
const (
	headerSize   = 12
	statSize     = 40
	extendedFlag = 0x4000

	modeOffset    = 24
	typeMask      = 0o170000
	submoduleType = 0o160000
)

var errUnreadableIndex = errors.New("git's index is damaged or split")

// entry is a path in the index, relative to Top.
type entry struct {
	name        string
	isSubmodule bool
}

// Tracked returns the paths in the index, relative to Top.
func (r Repo) Tracked() ([]string, error) {
	entries, err := r.entries()
	return namesOf(entries), err
}

func namesOf(entries []entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.name)
	}
	return names
}

func (r Repo) entries() ([]entry, error) {
	data, err := os.ReadFile(r.GitDir + "/index")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading git's index: %w", err)
	}
	hashSize := 20
	var config Config
	config.read(r.CommonDir+"/config", "", maxIncludeDepth)
	if strings.EqualFold(config.Get("extensions.objectformat"), "sha256") {
		hashSize = 32
	}
	return parseIndex(data, hashSize)
}

func parseIndex(data []byte, hashSize int) ([]entry, error) {
	if len(data) < headerSize || string(data[:4]) != "DIRC" {
		return nil, errUnreadableIndex
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	data = data[headerSize:]
	var entries []entry
	previous := ""
	for range count {
		start := statSize + hashSize + 2
		if len(data) < start+4 {
			return nil, errUnreadableIndex
		}
		if binary.BigEndian.Uint16(data[start-2:])&extendedFlag != 0 {
			start += 2
		}
		kept := ""
		if version == 4 {
			dropped, size := offsetNumber(data[start:])
			if dropped < 0 || dropped > len(previous) {
				return nil, errUnreadableIndex
			}
			kept, start = previous[:len(previous)-dropped], start+size
		}
		length := bytes.IndexByte(data[start:], 0)
		if length < 0 {
			return nil, errUnreadableIndex
		}
		previous = kept + string(data[start:start+length])
		entries = append(entries, entry{previous, binary.BigEndian.Uint32(data[modeOffset:])&typeMask == submoduleType})
		end := start + length + 1
		if version != 4 {
			end = (end + 7) &^ 7
		}
		data = data[min(end, len(data)):]
	}
	// A split index names only the entries that changed since the shared one was written.
	if bytes.Contains(data, []byte("link\x00")) {
		return nil, errUnreadableIndex
	}
	return entries, nil
}

// offsetNumber reads git's variable-length number, and returns its size too.
func offsetNumber(data []byte) (number, size int) {
	for size < len(data) {
		c := data[size]
		size++
		number |= int(c & 0x7f)
		if c&0x80 == 0 {
			break
		}
		number = (number + 1) << 7
	}
	return number, size
}
