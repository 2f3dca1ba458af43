package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Record is an entry as it was read from the log.
type Record struct {
	Entry
	// Line is the line itself, without its newline.
	Line []byte `json:"-"`
	// Member is the machine that it came from, in the log of a fleet.
	Member string `json:"-"`
}

// DamageError reports a line that is not an entry. A reader that yields one can go on.
type DamageError struct {
	Path   string
	Offset int64
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s: the line at byte %d is damaged", e.Path, e.Offset)
}

// Head returns the head of the log.
func (l *Log) Head() (head Head, err error) {
	err = l.withParts(func(parts []part) error {
		head, _, err = headOf(parts)
		return err
	})
	return head, err
}

// Forward yields the entries that pass the filter, oldest first, starting at the seq from.
func (l *Log) Forward(from uint64, filter Filter) iter.Seq2[Record, error] {
	return records(l.forward(from), filter)
}

// Backward yields the entries that pass the filter, newest first, starting
// with the one before the given seq, or at the end of the log if that is 0.
func (l *Log) Backward(before uint64, filter Filter) iter.Seq2[Record, error] {
	if before == 0 {
		before = newest
	}
	// No time ends the search, since the clock may have been set back.
	return records(l.backward(before), filter)
}

// Find returns the entry with the given ID.
func (l *Log) Find(id string) (Record, error) {
	digits, _, _ := strings.Cut(id, "-")
	if seq, err := strconv.ParseUint(digits, 10, 63); err == nil {
		for record, err := range l.Forward(seq, Filter{}) {
			if _, isDamage := errors.AsType[*DamageError](err); isDamage {
				continue
			}
			if err != nil || strings.EqualFold(record.ID, id) {
				return record, err
			}
			break
		}
	}
	return Record{}, fmt.Errorf("the audit log has no entry %q: `remit audit list` shows the ids", id)
}

// Position returns the seq of the entry whose id a file holds, which may have been pruned since.
// It is 0 if the log never had that entry, as when it was begun anew.
func (l *Log) Position(cursor string) uint64 {
	content, _ := os.ReadFile(cursor) // With none, nothing has been read.
	id := strings.TrimSpace(string(content))
	digits, _, _ := strings.Cut(id, "-")
	if seq, _ := strconv.ParseUint(digits, 10, 63); seq < l.First() {
		return seq
	}
	record, _ := l.Find(id)
	return record.Seq
}

// followInterval is how often Follow looks for new lines.
const followInterval = 20 * time.Millisecond

// Follow is Forward that then waits for new entries until ctx ends. It can go
// on after any error. If the log is removed and begun anew, so that it ends
// before from, Follow starts at its beginning.
func (l *Log) Follow(ctx context.Context, from uint64, filter Filter) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		ticker := time.NewTicker(followInterval)
		defer ticker.Stop()
		for next, seen := from, (fileState{}); ctx.Err() == nil; {
			if state := stateOf(l.path); state != seen {
				seen = state
				for record, err := range records(l.advancing(&next), filter) {
					if ctx.Err() != nil || !yield(record, err) {
						return
					}
				}
			}
			select {
			case <-ctx.Done():
			case <-ticker.C:
			}
		}
	}
}

// advancing is forward from *next, which it moves past each line.
func (l *Log) advancing(next *uint64) iter.Seq2[located, error] {
	return func(yield func(located, error) bool) {
		head, err := l.Head()
		if err != nil {
			yield(located{}, err)
			return
		}
		if head.Seq+1 < *next {
			*next = 1
		}
		for line, err := range l.forward(*next) {
			if seq, _, ok := chainFields(line.text); ok {
				*next = seq + 1
			}
			if !yield(line, err) {
				return
			}
		}
	}
}

// located is a line and the file that it is in.
type located struct {
	piece
	path string
}

func (l *Log) forward(from uint64) iter.Seq2[located, error] {
	return l.walk(from, false, func(parts []part) []part {
		return slices.DeleteFunc(parts, func(p part) bool { return p.last < from })
	})
}

func (l *Log) backward(before uint64) iter.Seq2[located, error] {
	return l.walk(before, true, func(parts []part) []part {
		if holder := slices.IndexFunc(parts, func(p part) bool { return p.last >= before }); holder >= 0 {
			parts = parts[:holder+1]
		}
		slices.Reverse(parts)
		return parts
	})
}

// walk yields the lines of the chosen parts, starting at seq in the first of them.
func (l *Log) walk(seq uint64, backward bool, choose func([]part) []part) iter.Seq2[located, error] {
	return func(yield func(located, error) bool) {
		stopped := false
		err := l.withParts(func(parts []part) error {
			start := seq
			for _, part := range choose(parts) {
				for line, err := range part.lines(start, backward) {
					if err != nil {
						return err
					}
					if backward && !line.whole {
						continue // It is torn, or still being written.
					}
					if !yield(located{line, part.path}, nil) {
						stopped = true
						return nil
					}
				}
				start = oldest
				if backward {
					start = newest
				}
			}
			return nil
		})
		if err != nil && !stopped {
			yield(located{}, fmt.Errorf("reading the audit log: %w", err))
		}
	}
}

// records decodes and filters lines.
func records(lines iter.Seq2[located, error], filter Filter) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		members := filter.members()
		for line, err := range lines {
			at, isDated := lineTime(line.text)
			if isDated && (!filter.spans(at) || !holdsAll(line.text, members)) {
				continue
			}
			var record Record
			if err == nil {
				record, err = decode(line)
			}
			if (err != nil || filter.Matches(&record.Entry)) && !yield(record, err) {
				return
			}
		}
	}
}

func decode(line located) (Record, error) {
	record := Record{Line: bytes.Clone(line.text)}
	if _, _, ok := chainFields(line.text); !ok || json.Unmarshal(line.text, &record.Entry) != nil {
		return Record{}, &DamageError{line.path, line.offset}
	}
	return record, nil
}
