package relindex

import (
	"encoding/binary"
	"errors"
)

// Ref refers to an index. A rebac.Set embeds one, which makes it a [Holder]: Remit can store a
// set and map it back, and since a Ref exports no method, none of that is in the public API.
type Ref struct{ index *Index }

// Holder is a pointer to a rebac.Set.
type Holder interface{ held() *Ref }

func (r *Ref) held() *Ref { return r }

var empty Index

// Of returns the index that r refers to. That of the zero Ref is empty.
func Of(r Ref) *Index {
	if r.index == nil {
		return &empty
	}
	return r.index
}

func (x *Index) parts() []*[]byte {
	return []*[]byte{&x.exact.slots, &x.exact.keys, &x.prefixes.slots, &x.prefixes.keys}
}

// Append appends the form of a set that [View] reads. That form is for caches, and bears no version of its own.
func Append(data []byte, set Holder) []byte {
	index := Of(*set.held())
	for _, part := range index.parts() {
		data = appendSized(data, *part)
	}
	data = binary.LittleEndian.AppendUint64(data, index.prefixKinds)
	return binary.LittleEndian.AppendUint64(data, index.prefixLengths)
}

// View makes set the one that [Append] wrote, in constant time: it is searched
// in place, so data must not change while the set is in use.
func View(data []byte, set Holder) error {
	index := new(Index)
	for _, part := range index.parts() {
		// Once a part is cut short, no data is left.
		*part, data, _ = cutSized(data)
	}
	const maskSize = 8
	if len(data) != 2*maskSize {
		return errors.New("not an encoded set of permissions")
	}
	index.prefixKinds, index.prefixLengths = binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[maskSize:])
	index.findSuperadmin()
	set.held().index = index
	return nil
}
