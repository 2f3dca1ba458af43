package masking

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/credentials"
	"example.com/remit/internal/text"
)

const (
	// freshness is how long a running call goes before the credentials are learnt again.
	freshness = time.Second
	// Patience is how long output waits for the search of a history.
	Patience = 3 * time.Second
)

// PatienceFor returns the [Filter.Patience] of a shell call. One that names git waits however long the search takes.
func PatienceFor(command string) time.Duration {
	if strings.Contains(command, "git") {
		return 0
	}
	return Patience
}

var errSearching = errors.New("it is still being searched")

// Filter gives one call its masker. It reads nothing until it is used, and is safe for concurrent use.
type Filter struct {
	Known   *Known
	Sources func() (credentials.Sources, error)
	// Patience, if set, limits the wait for a search of the history.
	Patience time.Duration
	// Search runs [credentials.Histories.Search], in this process or another.
	Search func(*credentials.Histories) error

	mutex   sync.Mutex
	learnt  time.Time
	history *history
	// abandoned is the search that has outlasted the patience.
	abandoned <-chan struct{}
	gap       error
}

// Masker returns a masker of the credentials as they are now. With an error no output may pass.
func (f *Filter) Masker() (*secret.Masker, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if time.Since(f.learnt) > freshness {
		switch s, err := f.Sources(); {
		case err != nil && f.learnt.IsZero():
			return nil, fmt.Errorf("Remit withheld the output, since it cannot tell which credentials to mask: %w", err) //nolint:staticcheck // It is a name.
		case err != nil:
		case s.Policy == nil:
			f.Known.Add(s.InCall())
		case !s.Policy.MasksOutput():
			return secret.NewMasker(nil), nil
		default:
			f.Known.Add(s.InCall())
			f.history = f.Known.read(s)
		}
		f.learnt = time.Now()
	}
	if f.history != nil {
		f.awaitHistory()
	}
	return f.Known.currentMasker(), nil
}

// awaitHistory comes before each piece of output, since a call may fetch commits and print them at once.
func (f *Filter) awaitHistory() {
	var timeout <-chan time.Time
	// A search that was under way may have begun before the latest commits came.
	for range 2 {
		var done <-chan struct{}
		if done, f.gap = f.history.update(f.Known, f.Search); done == nil {
			return
		}
		if done == f.abandoned {
			f.gap = errSearching
			return
		}
		if f.Patience > 0 && timeout == nil {
			timeout = time.After(f.Patience)
		}
		select {
		case <-done:
		case <-timeout:
			f.abandoned, f.gap = done, errSearching
			return
		}
	}
}

// Gap returns what the model and the person must be told is not masked, or "".
func (f *Filter) Gap() string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.gap == nil {
		return ""
	}
	return "Credentials that are only in git's history may not be masked: " + text.Printable(f.gap.Error())
}
