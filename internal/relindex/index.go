// Package relindex is the index behind a rebac.Set. It is laid out flat, so that a
// short-lived process can search a stored one without decoding it.
package relindex

import (
	"iter"
	"strings"
)

// Key is a permission in plain strings. The ID of a pattern ends in "*".
type Key struct{ Relation, Type, ID string }

// Index holds keys and patterns. It never changes, and the zero Index is empty.
type Index struct {
	hasSuperadmin bool
	exact         table
	// prefixes holds the patterns, each without its "*".
	prefixes table
	// These have the bit of each pattern set, which spares a search most lookups in prefixes.
	prefixKinds, prefixLengths uint64
}

func kindBit(key *Key) uint64 { return 1 << (seed(key).with(0) >> 58) }

func lengthBit(length int) uint64 { return 1 << min(uint(length), 63) }

// New indexes the keys. Repeats are harmless.
func New(keys []Key) Ref {
	index := new(Index)
	var exact, prefixes []Key
	for _, key := range keys {
		var isPattern bool
		if key.ID, isPattern = strings.CutSuffix(key.ID, "*"); isPattern {
			prefixes = append(prefixes, key)
			index.prefixKinds |= kindBit(&key)
			index.prefixLengths |= lengthBit(len(key.ID))
		} else {
			exact = append(exact, key)
		}
	}
	index.exact, index.prefixes = newTable(exact), newTable(prefixes)
	index.findSuperadmin()
	return Ref{index}
}

func (x *Index) findSuperadmin() {
	key := Key{Relation: "admin", Type: "system"}
	x.hasSuperadmin = x.prefixes.contains(seed(&key), &key, "")
}

// HasSuperadmin reports whether the index holds "admin system:*". Every check asks, so it is looked up once.
func (x *Index) HasSuperadmin() bool { return x.hasSuperadmin }

// All yields each key once.
func (x *Index) All() iter.Seq[Key] {
	return func(yield func(Key) bool) {
		if x.exact.each("", yield) {
			x.prefixes.each("*", yield)
		}
	}
}

// Match is a key that covers the one asked for.
type Match struct {
	// Length is how much of the asked ID the key spells out.
	Length    int
	IsPattern bool
}

// Find looks for the key itself, then for the pattern "*", then for the longest pattern that covers it.
func (x *Index) Find(relation, objectType, id string) (match Match, found bool) {
	asked := &Key{relation, objectType, id}
	h := seed(asked)
	if x.exact.contains(h.withAll(id), asked, id) {
		return Match{Length: len(id)}, true
	}
	if x.prefixKinds&kindBit(asked) == 0 {
		return Match{}, false
	}
	for end := 0; x.prefixLengths >= lengthBit(end); end++ {
		if x.prefixLengths&lengthBit(end) != 0 && x.prefixes.contains(h, asked, id[:end]) {
			match, found = Match{Length: end, IsPattern: true}, true
			if end == 0 {
				break
			}
		}
		if end == len(id) {
			break
		}
		h = h.with(id[end])
	}
	return match, found
}
