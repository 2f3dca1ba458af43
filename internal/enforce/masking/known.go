package masking

import (
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/credentials"
)

// Known gathers the credentials that one policy's calls could print. It is safe for concurrent use.
type Known struct {
	// IsFollowed is set if something calls Add whenever a secret file in the calls' reach changes.
	IsFollowed bool

	mutex sync.Mutex
	// all includes those that have since been replaced, which a running program may still print.
	all map[secret.Credential]bool
	// masker is nil after an addition.
	masker *secret.Masker

	// reading guards the rest. Add never waits for it.
	reading   sync.Mutex
	filesRead time.Time
	// histories are by the working directory of a call.
	histories map[string]*history
}

// followedFreshness is for the secret files that are out of the calls' reach, whose credentials they can print only from a copy.
const followedFreshness = time.Minute

// Add learns credentials.
func (k *Known) Add(found []secret.Credential) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, credential := range found {
		if k.all == nil {
			k.all = map[secret.Credential]bool{}
		}
		if !k.all[credential] {
			k.all[credential], k.masker = true, nil
		}
	}
}

func (k *Known) currentMasker() *secret.Masker {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.masker == nil {
		k.masker = secret.NewMasker(slices.Collect(maps.Keys(k.all)))
	}
	return k.masker
}

// read learns from the secret files if that is due, and returns the histories that bear on a call.
func (k *Known) read(s credentials.Sources) *history {
	k.reading.Lock()
	defer k.reading.Unlock()
	switch age := time.Since(k.filesRead); {
	case k.filesRead.IsZero() || !k.IsFollowed:
		k.Add(s.InFiles())
		k.filesRead = time.Now()
	case age > followedFreshness:
		k.filesRead = time.Now()
		go func() {
			k.Add(s.InFiles())
			k.reading.Lock()
			defer k.reading.Unlock()
			// A repository may have been added.
			maps.DeleteFunc(k.histories, func(_ string, h *history) bool { return h.searched() == nil })
		}()
	}
	if k.histories == nil {
		k.histories = map[string]*history{}
	}
	if k.histories[s.Dir] == nil {
		k.histories[s.Dir] = &history{Histories: s.Histories()}
	}
	return k.histories[s.Dir]
}

// history is the state of the search of some repositories.
type history struct {
	mutex sync.Mutex
	*credentials.Histories
	// trustedUntil keeps the checks for growth to a small part of a busy stream's time.
	trustedUntil time.Time
	// done is open while a search is under way.
	done chan struct{}
	// gap is why some commits were not searched.
	gap error
}

func (h *history) searched() <-chan struct{} {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.done
}

// update learns what has been found, and starts a search if commits are new. It returns what to wait on for that, or nil.
func (h *history) update(k *Known, search func(*credentials.Histories) error) (done <-chan struct{}, gap error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	start := time.Now()
	if h.done != nil || start.Before(h.trustedUntil) {
		return h.done, h.gap
	}
	if h.IsCurrent() {
		h.trustedUntil = start.Add(min(20*time.Since(start), time.Millisecond))
		return nil, h.gap
	}
	load := func() {
		var found []secret.Credential
		found, h.gap = h.Load()
		k.Add(found)
	}
	// Another process may have searched already.
	if load(); h.IsCurrent() {
		return nil, h.gap
	}
	h.done = make(chan struct{})
	go func() {
		err := search(h.Histories)
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if load(); err != nil {
			// As the result cannot be kept, each try would be in vain.
			h.gap, h.trustedUntil = err, time.Now().Add(followedFreshness)
		}
		close(h.done)
		h.done = nil
	}()
	return h.done, h.gap
}
