package git

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The layout of an index file, from gitformat-index(5).
const (
	headerSize   = 12
	statSize     = 40
	extendedFlag = 0x4000
	lengthMask   = 0xfff

	modeOffset    = 24
	typeMask      = 0o170000
	submoduleType = 0o160000
	folderType    = 0o040000
)

var errDamagedIndex = errors.New("it is damaged, or of an unknown format")

// Index holds the paths that git tracks, relative to the top of the work tree.
type Index struct {
	// Files include the Submodules.
	Files, Submodules []string
	// SparseFolders end in a slash. A sparse index does not say which files in them are tracked.
	SparseFolders []string
}

// MayTrack reports whether a file is tracked, or lies in a sparse folder.
func (i Index) MayTrack(name string) bool { return slices.Contains(i.Files, name) || i.IsSparse(name) }

// IsSparse reports whether a path is a sparse folder, or lies in one.
func (i Index) IsSparse(name string) bool {
	return slices.ContainsFunc(i.SparseFolders, func(folder string) bool { return strings.HasPrefix(name+"/", folder) })
}

type entry struct {
	name string
	kind uint32
	// fixed is the part before the name: the file's status when it was added, its hash and the flags.
	fixed []byte
}

// Index reads the work tree's index.
func (r Repo) Index() (Index, error) {
	entries, err := r.entries()
	if err != nil {
		return Index{}, fmt.Errorf("reading git's index in %s: %w", r.GitDir, err)
	}
	var index Index
	for _, e := range entries {
		switch e.kind {
		case folderType:
			index.SparseFolders = append(index.SparseFolders, e.name)
			continue
		case submoduleType:
			index.Submodules = append(index.Submodules, e.name)
		}
		index.Files = append(index.Files, e.name)
	}
	return index, nil
}

func (r Repo) entries() ([]entry, error) {
	entries, _, err := r.entriesIn(r.IndexFile())
	return entries, err
}

func (r Repo) entriesIn(indexFile string) (entries []entry, hashSize int, err error) {
	data, err := readRegular(indexFile)
	if isMissing(err) {
		return nil, 0, nil
	}
	own, configErr := r.OwnConfig()
	if err := errors.Join(err, configErr); err != nil {
		return nil, 0, err
	}
	hashSize = hashSizeIn(own)
	entries, link, err := parseIndex(data, hashSize)
	if err == nil && link != nil {
		entries, err = r.withSharedIndex(entries, link, hashSize)
	}
	return entries, hashSize, err
}

// parseIndex also returns the extension that links a split index to its shared part, or nil.
func parseIndex(data []byte, hashSize int) (entries []entry, link []byte, err error) {
	if len(data) < headerSize+hashSize || string(data[:4]) != "DIRC" {
		return nil, nil, errDamagedIndex
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil, nil, errDamagedIndex
	}
	data = data[headerSize:]
	entries = make([]entry, 0, min(int(count), len(data)/statSize))
	var previous entry
	for range count {
		var size int
		if previous, size = parseEntry(data, version, hashSize, previous.name); size == 0 {
			return nil, nil, errDamagedIndex
		}
		entries, data = append(entries, previous), data[size:]
	}
	// Extensions, each with a signature and a size, fill the space before the checksum.
	for len(data) >= 8+hashSize {
		signature, size := string(data[:4]), int64(binary.BigEndian.Uint32(data[4:]))
		isOptional := 'A' <= data[0] && data[0] <= 'Z'
		if data = data[8:]; size > int64(len(data)) || !isOptional && signature != "link" && signature != "sdir" {
			return nil, nil, errDamagedIndex
		}
		if signature == "link" {
			link = data[:size]
		}
		data = data[size:]
	}
	return entries, link, nil
}

// parseEntry returns the first entry and its size, which is 0 if it is damaged.
func parseEntry(data []byte, version uint32, hashSize int, previous string) (entry, int) {
	start := statSize + hashSize + 2
	if len(data) < start+4 {
		return entry{}, 0
	}
	flags := binary.BigEndian.Uint16(data[start-2:])
	if flags&extendedFlag != 0 {
		start += 2
	}
	fixed, kept := data[:start], ""
	if version == 4 {
		dropped, size := offsetNumber(data[start:])
		if dropped < 0 || dropped > len(previous) {
			return entry{}, 0
		}
		kept, start = previous[:len(previous)-dropped], start+size
	}
	length := bytes.IndexByte(data[start:], 0)
	end := start + length + 1
	if version != 4 {
		end = (end + 7) &^ 7
	}
	// Git goes by the length in the flags, so a name of another length would be read in two ways.
	if length < 0 || end > len(data) || int(flags&lengthMask) != min(len(kept)+length, lengthMask) {
		return entry{}, 0
	}
	return entry{kept + string(data[start:start+length]), binary.BigEndian.Uint32(data[modeOffset:]) & typeMask, fixed}, end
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
