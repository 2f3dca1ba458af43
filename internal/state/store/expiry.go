package store

import "time"

// Nothing runs when a relation or grant expires. Each reader leaves out what
// has, and each copy of a record knows when it must be read again.

// HasLapsed reports whether something in the record has expired since it was read.
func (r *Record) HasLapsed() bool {
	return !r.ValidUntil.IsZero() && hasPassed(r.ValidUntil, time.Now())
}

func (r *Record) endBy(expires time.Time) {
	if !expires.IsZero() && (r.ValidUntil.IsZero() || expires.Before(r.ValidUntil)) {
		r.ValidUntil = expires
	}
}

func hasPassed(expires, now time.Time) bool { return !expires.IsZero() && !now.Before(expires) }
