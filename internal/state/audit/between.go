package audit

import (
	"bytes"
	"iter"
	"time"

	"example.com/remit/internal/policy"
)

// Between yields the entries between two seqs that pass the filter, newest first. It reads no others, however few pass.
func (l *Log) Between(after, before uint64, filter Filter) iter.Seq2[Record, error] {
	return records(l.between(after, before), filter)
}

func (l *Log) between(after, before uint64) iter.Seq2[located, error] {
	return func(yield func(located, error) bool) {
		for line, err := range l.backward(before) {
			if seq, _, ok := chainFields(line.text); ok && seq <= after || !yield(line, err) {
				return
			}
		}
	}
}

// Tick is when a decision was made, and how it went.
type Tick struct {
	Time    time.Time
	Verdict policy.Verdict
}

// Ticks yields the decisions between two seqs, newest first: all of them, or
// one agent's. It does not decode the lines, and so is many times faster than Between.
func (l *Log) Ticks(after, before uint64, agent string) iter.Seq2[Tick, error] {
	return func(yield func(Tick, error) bool) {
		byAgent := encodeMember("agent", agent)
		for line, err := range l.between(after, before) {
			// JSON escapes every quote in a string, so this can only be the line's own verdict.
			head, rest, isDecision := bytes.Cut(line.text, []byte(`,"verdict":"`))
			if err == nil && (!isDecision || agent != "" && !bytes.Contains(head, byAgent)) {
				continue
			}
			verdict, _, _ := bytes.Cut(rest, []byte(`"`))
			at, _ := lineTime(line.text)
			if !yield(Tick{at, policy.Verdict(verdict)}, err) {
				return
			}
		}
	}
}

// Answered yields the ids of the calls whose approval was used between two seqs. Like Ticks, it decodes no line.
func (l *Log) Answered(after, before uint64) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line, err := range l.between(after, before) {
			_, rest, isAnswer := bytes.Cut(line.text, []byte(`,"pass":"`))
			if id, _, _ := bytes.Cut(rest, []byte(`"`)); err == nil && isAnswer && !yield(string(id)) {
				return
			}
		}
	}
}
