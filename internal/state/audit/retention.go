package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

// Retention says how much of the log is kept. A field that is zero sets no bound.
type Retention struct {
	Age  time.Duration `json:"age,omitempty"`
	Size int64         `json:"size,omitempty"`
}

// prunedThrough starts the change that is logged before a part is removed. It ends in that part's head.
const prunedThrough = "prune the log through "

func (l *Log) retentionPath() string { return filepath.Join(l.home, "audit-retention.json") }

// Retention returns what the person has set. At first that is to keep all.
func (l *Log) Retention() (r Retention, err error) {
	content, err := os.ReadFile(l.retentionPath())
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err == nil {
		err = json.Unmarshal(content, &r)
	}
	if err != nil {
		return Retention{}, fmt.Errorf("reading %s: %w", l.retentionPath(), err)
	}
	return r, nil
}

// SetRetention logs and stores a retention, which takes effect at the next [Log.Prune].
func (l *Log) SetRetention(r Retention) error {
	content, _ := json.Marshal(r) // Numbers always encode.
	if err := l.Append(&Entry{Point: CLI, Change: fmt.Sprintf("retain the log for %v and up to %d bytes, where 0 is no bound", r.Age, r.Size)}); err != nil {
		return err
	}
	return renameio.WriteFile(l.retentionPath(), content, 0o600)
}

// Prune removes the oldest parts that the retention does not keep, but none that holds an entry which a reader awaits.
// It returns the seq of the last entry removed, or 0.
func (l *Log) Prune(now time.Time, readers ...Reader) (through uint64, err error) {
	r, err := l.Retention()
	if err != nil || r == (Retention{}) {
		return 0, err
	}
	if err := l.sealIfDue(r, now); err != nil {
		return 0, err
	}
	parts, err := sealedParts(l.home)
	total := stateOf(l.path).size
	for _, p := range parts {
		total += stateOf(p.path).size
	}
	for _, p := range parts {
		// A part that is not due ends the pruning, so that what remains has no gap.
		if (r.Size == 0 || total <= r.Size) && (r.Age == 0 || p.mayHoldLineAfter(now.Add(-r.Age))) ||
			slices.ContainsFunc(readers, func(reader Reader) bool { return l.awaits(reader, p.last) }) {
			break
		}
		head, _, err := headOf([]part{p})
		if err == nil {
			err = l.Append(&Entry{Point: CLI, Change: prunedThrough + head.String()})
		}
		if total -= stateOf(p.path).size; err == nil {
			err = os.Remove(p.path)
		}
		// Another process may have been first.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return through, err
		}
		through = p.last
	}
	return through, err
}

// mayHoldLineAfter looks at each line, since the clock may have been set back. A part that cannot be read may hold one.
func (p part) mayHoldLineAfter(moment time.Time) bool {
	for line, err := range p.lines(oldest, false) {
		if at, _ := lineTime(line.text); err != nil || at.After(moment) {
			return true
		}
	}
	return false
}

// sealIfDue rotates the live file at a tenth of the retention, so that little more than that is ever kept.
func (l *Log) sealIfDue(r Retention, now time.Time) (err error) {
	const parts = 10
	l.mu.Lock()
	defer l.mu.Unlock()
	if err = l.lockLiveFile(time.Now().Add(l.lockWait)); err == nil {
		isDue := r.Size > 0 && l.size > r.Size/parts
		for line, err := range linesFrom(l.file, 0) {
			first, _ := lineTime(line.text)
			isDue = isDue || err == nil && r.Age > 0 && now.Sub(first) > r.Age/parts
			break
		}
		if isDue {
			_, err = l.rotate()
		}
		err = errors.Join(err, l.flock(syscall.LOCK_UN))
	}
	return errors.Join(err, l.closeFile())
}

// First returns the seq of the oldest entry that is kept, or 0.
func (l *Log) First() uint64 {
	for line, err := range l.forward(oldest) {
		if seq, _, ok := chainFields(line.text); ok && err == nil {
			return seq
		}
	}
	return 0
}

// isPruned reports whether a line of the log says that all before its first one was removed by [Log.Prune].
func (l *Log) isPruned() (through Head, isFound bool) {
	for line, err := range l.forward(oldest) {
		if seq, prev, ok := chainFields(line.text); ok && err == nil && seq > 1 {
			through, _ = ParseHead(fmt.Sprintf("%d:%s", seq-1, prev)) // The zero head is in no line.
		}
		break
	}
	if through.Seq == 0 {
		return through, false
	}
	record := [][]byte{encodeMember("change", prunedThrough+through.String())}
	for line, err := range l.backward(newest) {
		if err == nil && holdsAll(line.text, record) {
			return through, true
		}
	}
	return Head{}, false
}
