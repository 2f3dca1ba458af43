package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// A line starts with its seq and ends with its prev, so the chain can be followed without decoding JSON.
const (
	lineStart = `{"seq":`
	timeStart = `,"time":"`
	prevStart = `,"prev":"`
	lineEnd   = `"}`

	// maxLine bounds a line, and so the memory that a reader needs.
	maxLine = 8 << 20
	// maxChainFields is room for what appendLine puts around a body.
	maxChainFields = 256
)

// Head names the newest line of a log, and through the chain all lines before
// it. The zero Head is that of an empty log.
type Head struct {
	Seq  uint64
	Hash [sha256.Size]byte
}

// String returns "seq:hash".
func (h Head) String() string {
	return strconv.FormatUint(h.Seq, 10) + ":" + hex.EncodeToString(h.Hash[:])
}

// MarshalText writes "seq:hash".
func (h Head) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// ParseHead reads "seq:hash".
func ParseHead(text string) (Head, error) {
	seqText, hashText, _ := strings.Cut(strings.TrimSpace(text), ":")
	seq, seqErr := strconv.ParseUint(seqText, 10, 64)
	hash, hashErr := hex.DecodeString(hashText)
	if seqErr != nil || hashErr != nil || len(hash) != sha256.Size {
		return Head{}, fmt.Errorf("%q is not a head: expected SEQ:HASH, as `remit audit verify` prints it", text)
	}
	return Head{seq, [sha256.Size]byte(hash)}, nil
}

// encodeBody returns the members of the line that do not depend on its place
// in the chain. They are nearly all of the work, and need no lock.
func encodeBody(entry Entry) ([]byte, error) {
	entry.unchain()
	return encodeMembers(&entry)
}

// encodeMember returns a key and its text as a line spells them. JSON escapes
// every quote in a string, so no other text can be mistaken for them.
func encodeMember(key, value string) []byte {
	member, _ := encodeMembers(map[string]string{key: value}) // Strings always encode.
	return member
}

// encodeMembers returns an object without its braces.
func encodeMembers[Object *Entry | map[string]string](object Object) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object); err != nil {
		return nil, err
	}
	return encoded.Bytes()[len("{") : encoded.Len()-len("}\n")], nil
}

// unchain clears the fields that appendLine fills in.
func (e *Entry) unchain() { e.Seq, e.Time, e.ID, e.Prev = 0, time.Time{}, "", "" }

// Warm has encoding/json study the types of an entry, which is a tenth of the
// hook's whole time. A short-lived process can have that done while it decides.
func Warm() { _, _ = encodeBody(Entry{}) }

// appendLine makes entry the successor of head, appends its line and returns the new head.
func appendLine(lines []byte, head Head, entry *Entry, body []byte, now time.Time) ([]byte, Head) {
	entry.Seq, entry.Time, entry.Prev = head.Seq+1, now, hex.EncodeToString(head.Hash[:])
	entry.ID = newID(entry.Seq)

	start := len(lines)
	lines = strconv.AppendUint(append(lines, lineStart...), entry.Seq, 10)
	lines = now.AppendFormat(append(lines, timeStart...), time.RFC3339Nano)
	lines = append(append(lines, `","id":"`...), entry.ID...)
	lines = append(append(lines, `",`...), body...)
	lines = append(append(append(lines, prevStart...), entry.Prev...), lineEnd...)
	return append(lines, '\n'), Head{entry.Seq, sha256.Sum256(lines[start:])}
}

func newID(seq uint64) string {
	const unmistakable = "abcdefghjkmnpqrstuvwxyz23456789"
	id := append(strconv.AppendUint(make([]byte, 0, 32), seq, 10), '-')
	for range 4 {
		id = append(id, unmistakable[rand.IntN(len(unmistakable))])
	}
	return string(id)
}

// chainFields reads the seq and prev of a line that has no newline.
func chainFields(line []byte) (seq uint64, prev []byte, ok bool) {
	rest, starts := bytes.CutPrefix(line, []byte(lineStart))
	rest, ends := bytes.CutSuffix(rest, []byte(lineEnd))
	prevAt := len(rest) - hex.EncodedLen(sha256.Size)
	if !starts || !ends || prevAt < 0 || !bytes.HasSuffix(rest[:prevAt], []byte(prevStart)) {
		return 0, nil, false
	}
	digits, _, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseUint(string(digits), 10, 64)
	return seq, rest[prevAt:], err == nil
}

// lineTime reads the time of a line, which follows its seq.
func lineTime(line []byte) (at time.Time, ok bool) {
	_, rest, _ := bytes.Cut(line[:min(len(line), 80)], []byte(timeStart))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	err := at.UnmarshalText(text)
	return at, err == nil
}
