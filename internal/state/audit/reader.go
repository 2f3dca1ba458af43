package audit

import (
	"errors"
	"strings"
	"time"

	"example.com/remit/internal/policy"
)

// Reader is something that follows the log, and keeps its place in a file.
type Reader struct {
	// Cursor is the file that holds the id of the last entry that it has dealt with.
	Cursor string
	Filter Filter
	// Skip, if set, picks out further entries that it passes over.
	Skip func(*Entry) bool
}

// Wants reports whether an entry that passes the filter is for the reader.
func (r Reader) Wants(entry *Entry) bool { return r.Skip == nil || !r.Skip(entry) }

// awaits reports whether a reader has yet to deal with an entry up to a seq. What cannot be read may hold one.
func (l *Log) awaits(r Reader, through uint64) bool {
	for record, err := range l.Between(l.Position(r.Cursor), through+1, r.Filter) {
		if _, isDamage := errors.AsType[*DamageError](err); !isDamage && (err != nil || r.Wants(&record.Entry)) {
			return true
		}
	}
	return false
}

// TriggerSession starts the name of a session that a trigger caused.
const TriggerSession = "trigger:"

// TriggerReader reads the denials since a moment that set off a trigger: no trial, and none that a trigger caused.
func TriggerReader(cursor string, since time.Time) Reader {
	return Reader{cursor, Filter{Verdict: policy.Deny, Since: since}, func(denial *Entry) bool {
		return denial.IsTrial() || denial.Trigger != "" || strings.HasPrefix(denial.Session, TriggerSession)
	}}
}
