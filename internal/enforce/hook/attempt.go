package hook

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/governor"
)

// The deadline and two waits for the log are well inside the clients' own
// timeouts, after which they may let the tool run.
const (
	deadline = 5 * time.Second
	logWait  = 3 * time.Second
)

// attempt is one try at answering a call. Work that misses the deadline cannot
// be stopped, so it and the code that blocks the call compete for one claim on the log.
type attempt struct {
	home string
	// request is as much of the call as the work has read.
	request   atomic.Pointer[governor.Request]
	isClaimed atomic.Bool
}

// describe keeps a copy of the request, to log if the call is blocked.
func (a *attempt) describe(request governor.Request) {
	request.Calls, request.MayLog = slices.Clone(request.Calls), nil
	a.request.Store(&request)
}

// claimLog reports whether the caller is the one to log the call.
func (a *attempt) claimLog() bool { return a.isClaimed.CompareAndSwap(false, true) }

func (a *attempt) releaseLog() { a.isClaimed.Store(false) }

// run does the work. After an error, a panic or the deadline it logs a denial, unless the work has claimed the log.
func (a *attempt) run(work func() (protocol.Reply, error)) (protocol.Reply, error) {
	done := start(work)
	result, isDone := await(done, deadline)
	if !isDone {
		late := fmt.Errorf("no decision within the deadline of %v", deadline)
		if a.claimLog() {
			return nil, a.logDenial(late)
		}
		// The decision was made in time and is being logged, so it is the one to give.
		if result, isDone = await(done, logWait); !isDone {
			result.err = late
		}
	}
	if result.err != nil && a.claimLog() {
		return nil, a.logDenial(result.err)
	}
	return result.reply, result.err
}

// logDenial returns the cause, logged or not. It shares no lock with the work, which may be stuck holding one.
func (a *attempt) logDenial(cause error) error {
	await(start(func() (protocol.Reply, error) {
		g := governor.Open(a.home)
		defer g.Close()
		return nil, g.LogFailure(*a.request.Load(), cause)
	}), logWait)
	return cause
}

type outcome struct {
	reply protocol.Reply
	err   error
}

// start runs the work in the background, and turns a panic into an error.
func start(work func() (protocol.Reply, error)) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("internal error: %v", cause)}
			}
		}()
		growStack(0)
		reply, err := work()
		done <- outcome{reply, err}
	}()
	return done
}

func await(done <-chan outcome, limit time.Duration) (result outcome, isDone bool) {
	select {
	case result = <-done:
		return result, true
	case <-time.After(limit):
		return outcome{}, false
	}
}
