package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// Verification says what [Log.Verify] is to hold the log against.
type Verification struct {
	// From is the seq to start at, for a log whose older parts were removed on purpose. 0 means 1, or where [Log.Prune] left off.
	From uint64
	// Saved is a head that was kept where the log's writers cannot reach. Without
	// one, lines cut from the end and a chain rewritten throughout go unnoticed.
	Saved Head
	// Progress, if set, is called now and then with the seq reached.
	Progress func(seq uint64)
}

// BreakError is the first place at which the log is not as it was written.
type BreakError struct {
	// Seq is the entry that is missing or changed.
	Seq uint64
	// Path is the file in which that shows, if any.
	Path   string
	Reason string
	// StartsAt is set if all that is wrong so far is that the log starts late, at this seq.
	StartsAt uint64
}

func (e *BreakError) Error() string {
	message := fmt.Sprintf("the audit log is broken at entry %d: %s", e.Seq, e.Reason)
	if e.Path != "" {
		message += " (" + e.Path + ")"
	}
	return message
}

// Verify follows the chain and returns its head, or a [*BreakError].
func (l *Log) Verify(v Verification) (Head, error) {
	const progressEvery = 1 << 14
	from := max(v.From, 1)
	if pruned, isPruned := l.isPruned(); isPruned && from <= pruned.Seq {
		from = pruned.Seq + 1
		if v.Saved == pruned {
			v.Saved = Head{}
		}
	}
	if v.Saved.Seq != 0 && v.Saved.Seq < from {
		return Head{}, fmt.Errorf("the saved head is of entry %d, which lies before entry %d", v.Saved.Seq, from)
	}
	head := Head{Seq: from - 1}
	for line, err := range l.forward(from) {
		if err != nil {
			return Head{}, err
		}
		if broken := checkLink(head, line.text, head.Seq+1 == from); broken != nil {
			broken.Path = line.path
			return Head{}, broken
		}
		head = Head{head.Seq + 1, sha256.Sum256(line.text)}
		if head.Seq == v.Saved.Seq && head != v.Saved {
			return Head{}, &BreakError{Seq: head.Seq, Reason: "it does not match the saved head, so it or an earlier entry was rewritten"}
		}
		if v.Progress != nil && head.Seq%progressEvery == 0 {
			v.Progress(head.Seq)
		}
	}
	switch {
	case head.Seq < v.Saved.Seq:
		return Head{}, &BreakError{Seq: head.Seq + 1, Reason: fmt.Sprintf("the log ends before it, but the saved head is of entry %d", v.Saved.Seq)}
	case from > 1 && head.Seq < from:
		return Head{}, &BreakError{Seq: from, Reason: "the log ends before it"}
	default:
		return head, nil
	}
}

// checkLink checks that line is the successor of head.
func checkLink(head Head, line []byte, isFirst bool) *BreakError {
	var want [2 * sha256.Size]byte
	hex.Encode(want[:], head.Hash[:])
	broken := BreakError{Seq: head.Seq + 1}
	switch seq, prev, ok := chainFields(line); {
	case !ok || !json.Valid(line):
		broken.Reason = "its line is damaged"
	case isFirst && seq > broken.Seq:
		broken.Reason, broken.StartsAt = fmt.Sprintf("it is missing, and the log starts at entry %d", seq), seq
	case seq != broken.Seq:
		broken.Reason = fmt.Sprintf("entry %d stands in its place", seq)
	case isFirst && seq > 1, bytes.Equal(prev, want[:]):
		return nil
	case isFirst:
		broken.Reason = "it claims to follow another"
	default:
		broken.Seq, broken.Reason = head.Seq, fmt.Sprintf("its hash is not the one that entry %d holds, so one of the two was changed", seq)
	}
	return new(broken)
}
