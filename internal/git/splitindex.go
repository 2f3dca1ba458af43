package git

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// withSharedIndex applies the entries of a split index to the shared index that its link extension names.
func (r Repo) withSharedIndex(entries []entry, link []byte, hashSize int) ([]entry, error) {
	if len(link) < hashSize {
		return nil, errDamagedIndex
	}
	hash, bitmaps := link[:hashSize], link[hashSize:]
	if slices.Max(hash) == 0 {
		return entries, nil
	}
	data, err := readRegular(fmt.Sprintf("%s/sharedindex.%x", r.GitDir, hash))
	if err != nil {
		return nil, err
	}
	shared, _, err := parseIndex(data, hashSize)
	if err != nil {
		return nil, err
	}
	deleted, replaced := make([]bool, len(shared)), make([]bool, len(shared))
	if len(bitmaps) > 0 {
		for _, bits := range [][]bool{deleted, replaced} {
			if bitmaps, err = cutBitmap(bitmaps, bits); err != nil {
				return nil, err
			}
		}
	}
	var merged []entry
	for i, e := range shared {
		// The replacements come first, and have no names of their own.
		if replaced[i] {
			if len(entries) == 0 {
				return nil, errDamagedIndex
			}
			e.kind, e.fixed, entries = entries[0].kind, entries[0].fixed, entries[1:]
		}
		if !deleted[i] {
			merged = append(merged, e)
		}
	}
	return append(merged, entries...), nil
}

// cutBitmap decodes an EWAH bitmap into bits, and returns what follows it.
// The format is in git's Documentation/technical/bitmap-format.
func cutBitmap(data []byte, bits []bool) ([]byte, error) {
	// The counts of bits and of words come before the words, and a position after them.
	const header, trailer, wordSize, wordBits = 8, 4, 8, 64
	if len(data) < header {
		return nil, errDamagedIndex
	}
	end := header + wordSize*int64(binary.BigEndian.Uint32(data[4:]))
	if end+trailer > int64(len(data)) {
		return nil, errDamagedIndex
	}
	var at, literals uint64
	for chunk := range slices.Chunk(data[header:end], wordSize) {
		word := binary.BigEndian.Uint64(chunk)
		repeats := uint64(1)
		if literals > 0 {
			literals--
		} else {
			// A marker gives a run of words with all bits alike, and the number of literal words after it.
			word, repeats, literals = -(word & 1), uint64(uint32(word>>1)), word>>33
		}
		for i := uint64(0); word != 0 && i < repeats*wordBits; i++ {
			if word>>(i%wordBits)&1 == 0 {
				continue
			}
			if at+i >= uint64(len(bits)) {
				return nil, errDamagedIndex
			}
			bits[at+i] = true
		}
		at += repeats * wordBits
	}
	return data[end+trailer:], nil
}
