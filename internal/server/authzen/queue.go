package authzen

import (
	"errors"
	"runtime"
	"sync"

	"example.com/remit/internal/governor"
)

// queue decides together the requests that arrive together. They then share
// one look at the store and one write to the log, which cost more than deciding does.
type queue struct {
	mutex   sync.Mutex
	waiting []*ticket
	// leaders counts the callers that are deciding for others.
	leaders int
}

// ticket is one caller's place in the queue.
type ticket struct {
	requests []governor.Request
	rulings  []governor.Ruling
	err      error
	// leads receives false when the rulings are in, or true to make the caller decide for those who wait.
	leads chan bool
}

// mostLeaders leaves half of the processors to read and write.
var mostLeaders = sync.OnceValue(func() int { return max(1, runtime.GOMAXPROCS(0)/2) })

var errUndecided = errors.New("the request was not decided")

// enforce is [governor.Governor.EnforceAll].
func (q *queue) enforce(g *governor.Governor, requests []governor.Request) ([]governor.Ruling, error) {
	own := &ticket{requests: requests, err: errUndecided, leads: make(chan bool, 1)}
	q.mutex.Lock()
	leads := q.leaders < mostLeaders()
	if leads {
		q.leaders++
	} else {
		q.waiting = append(q.waiting, own)
	}
	q.mutex.Unlock()
	if leads || <-own.leads {
		q.lead(g, own)
	}
	return own.rulings, own.err
}

func (q *queue) lead(g *governor.Governor, own *ticket) {
	// Requests that are already being read get the time to join.
	runtime.Gosched()
	q.mutex.Lock()
	followers := q.waiting
	q.waiting = nil
	q.mutex.Unlock()
	// Deferred, so that a panic strands no one.
	defer func() {
		for _, follower := range followers {
			follower.leads <- false
		}
		q.mutex.Lock()
		defer q.mutex.Unlock()
		if len(q.waiting) == 0 {
			q.leaders--
			return
		}
		q.waiting[0].leads <- true
		q.waiting = q.waiting[1:]
	}()
	enforceTogether(g, append(followers, own))
}

func enforceTogether(g *governor.Governor, tickets []*ticket) {
	count := 0
	for _, t := range tickets {
		count += len(t.requests)
	}
	requests := make([]governor.Request, 0, count)
	for _, t := range tickets {
		requests = append(requests, t.requests...)
	}
	rulings, err := g.EnforceAll(requests...)
	for _, t := range tickets {
		t.err = err
		if err == nil {
			t.rulings, rulings = rulings[:len(t.requests)], rulings[len(t.requests):]
		}
	}
}
