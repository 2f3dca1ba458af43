package relindex

import (
	"encoding/binary"
	"strings"
)

// table is a hash table of keys in two runs of bytes. Reading a damaged one stays within bounds.
type table struct {
	// slots holds, for each entry, the top half of its hash and the offset of its key. A free slot is zero.
	slots []byte
	// keys holds each key after its length.
	keys []byte
}

const (
	wordSize = 4
	slotSize = 2 * wordSize
)

// hash is built up byte by byte, so one pass over an id gives the hash of each
// of its prefixes. It is the same in every process, since tables are stored.
type hash uint64

func (h hash) with(b byte) hash { return (h ^ hash(b)) * 0x9e3779b97f4a7c15 }

func (h hash) withAll(text string) hash {
	for i := range len(text) {
		h = h.with(text[i])
	}
	return h
}

// tag is what a slot keeps of a hash. It is never zero.
func (h hash) tag() uint32 { return uint32(h>>32) | 1 }

// seed stands for the relation and type. Their lengths tell most pairs apart, and the key decides.
func seed(key *Key) hash { return hash(len(key.Relation)<<16 | len(key.Type)<<8) }

func newTable(keys []Key) table {
	t := table{slots: make([]byte, 2*len(keys)*slotSize)}
	for _, key := range keys {
		h := seed(&key).withAll(key.ID)
		slot, isRepeat := t.find(h, &key, key.ID)
		if isRepeat {
			continue
		}
		binary.LittleEndian.PutUint32(slot, h.tag())
		binary.LittleEndian.PutUint32(slot[wordSize:], uint32(len(t.keys)))
		t.keys = appendSized(t.keys, []byte(key.Relation+"\x00"+key.Type+"\x00"+key.ID))
	}
	return t
}

// contains reports whether the table holds key's relation and type with the given id, of which h is the hash.
func (t *table) contains(h hash, key *Key, id string) bool {
	_, found := t.find(h, key, id)
	return found
}

// find returns the entry's slot, or else the free slot that it would take.
func (t *table) find(h hash, key *Key, id string) (slot []byte, found bool) {
	count, tag := len(t.slots)/slotSize, h.tag()
	at := int(uint64(tag) * uint64(count) >> 32)
	for range count {
		slot = t.slots[at*slotSize:][:slotSize]
		switch binary.LittleEndian.Uint32(slot) {
		case 0:
			return slot, false
		case tag:
			offset := min(uint64(binary.LittleEndian.Uint32(slot[wordSize:])), uint64(len(t.keys)))
			if stored, _, ok := cutSized(t.keys[offset:]); ok && spells(stored, key, id) {
				return slot, true
			}
		}
		if at++; at == count {
			at = 0
		}
	}
	return nil, false
}

// each yields the entries, with suffix added to their ids, and reports whether it reached the end.
func (t *table) each(suffix string, yield func(Key) bool) bool {
	for key, rest, ok := cutSized(t.keys); ok; key, rest, ok = cutSized(rest) {
		relation, object, _ := strings.Cut(string(key), "\x00")
		objectType, id, _ := strings.Cut(object, "\x00")
		if !yield(Key{relation, objectType, id + suffix}) {
			return false
		}
	}
	return true
}

// spells compares a stored key with key's relation and type and the given id, without allocating.
func spells(stored []byte, key *Key, id string) bool {
	relationEnd := len(key.Relation)
	typeEnd := relationEnd + 1 + len(key.Type)
	return len(stored) == typeEnd+1+len(id) && stored[relationEnd] == 0 && stored[typeEnd] == 0 && string(stored[typeEnd+1:]) == id &&
		string(stored[:relationEnd]) == key.Relation && string(stored[relationEnd+1:typeEnd]) == key.Type
}

func appendSized(data, part []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(part))), part...)
}

func cutSized(data []byte) (part, rest []byte, ok bool) {
	if len(data) < wordSize || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-wordSize) {
		return nil, nil, false
	}
	end := wordSize + int(binary.LittleEndian.Uint32(data))
	return data[wordSize:end], data[end:], true
}
