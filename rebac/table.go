package rebac

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"
)

// table is a sorted list of keys laid out flat, so that a short-lived process
// can search a stored one without decoding it.
type table struct {
	// ends holds, as one uint32 for each key, the offset in keys at which it ends.
	ends []byte
	keys []byte
}

const offsetSize = 4

func newTable(keys []string) table {
	slices.Sort(keys)
	var t table
	for _, key := range slices.Compact(keys) {
		t.keys = append(t.keys, key...)
		t.ends = binary.LittleEndian.AppendUint32(t.ends, uint32(len(t.keys)))
	}
	return t
}

func (t table) len() int { return len(t.ends) / offsetSize }

// end returns where key i ends. The clamp keeps a damaged table from being read out of bounds.
func (t table) end(i int) int {
	if i < 0 {
		return 0
	}
	return min(int(binary.LittleEndian.Uint32(t.ends[i*offsetSize:])), len(t.keys))
}

func (t table) key(i int) []byte {
	end := t.end(i)
	return t.keys[min(t.end(i-1), end):end]
}

// floor returns the greatest key that does not sort after the given one.
func (t table) floor(key []byte) []byte {
	after := sort.Search(t.len(), func(i int) bool { return bytes.Compare(t.key(i), key) > 0 })
	if after == 0 {
		return nil
	}
	return t.key(after - 1)
}

func (t table) contains(key []byte) bool { return bytes.Equal(t.floor(key), key) }

// longestPrefix returns the length of the longest entry that starts key and
// is longer than shortest, or 0 if there is none.
func (t table) longestPrefix(key []byte, shortest int) int {
	for len(key) > shortest {
		candidate := t.floor(key)
		shared := 0
		for shared < min(len(candidate), len(key)) && candidate[shared] == key[shared] {
			shared++
		}
		if shared == len(candidate) && shared > shortest {
			return shared
		}
		// Any prefix of key sorts before the candidate, so it lies within what the two share.
		key = key[:min(shared, len(key)-1)]
	}
	return 0
}

func (t table) appendTo(data []byte) []byte {
	for _, part := range [][]byte{t.ends, t.keys} {
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(part))), part...)
	}
	return data
}

func viewTable(data []byte) (t table, rest []byte, ok bool) {
	for _, part := range []*[]byte{&t.ends, &t.keys} {
		if len(data) < offsetSize || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-offsetSize) {
			return table{}, nil, false
		}
		end := offsetSize + int(binary.LittleEndian.Uint32(data))
		*part, data = data[offsetSize:end], data[end:]
	}
	return t, data, true
}
