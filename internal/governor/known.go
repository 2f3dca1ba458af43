package governor

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/credentials"
)

const (
	// knownLifetime spares a proxy or a server the reading of files for each request.
	knownLifetime = time.Second
	// walkPatience keeps a policy that grants a whole disk from holding up a call.
	walkPatience = 250 * time.Millisecond
	// failurePatience leaves the hook time to log a call whose store does not answer.
	failurePatience = 500 * time.Millisecond
)

// knownCache holds the credentials that were last learnt for each caller.
type knownCache struct {
	mutex    sync.Mutex
	since    time.Time
	byCaller map[knownKey]*audit.Known
}

type knownKey struct{ agent, subagent, dir string }

// current returns the map, which the caller must hold the mutex to use.
func (c *knownCache) current() map[knownKey]*audit.Known {
	if c.byCaller == nil || time.Since(c.since) > knownLifetime {
		c.since, c.byCaller = time.Now(), map[knownKey]*audit.Known{}
	}
	return c.byCaller
}

// withoutKnown masks in a request's entry every credential that Remit knows. With no policy given, it loads the caller's.
func (g *Governor) withoutKnown(entry *audit.Entry, request Request, p *policy.Policy) *audit.Entry {
	if !entry.MayHoldCredential() {
		return entry
	}
	key := knownKey{request.Agent, request.Subagent, entry.Dir}
	g.known.mutex.Lock()
	known := g.known.current()[key]
	g.known.mutex.Unlock()
	if known != nil {
		return entry.Without(known)
	}
	var err error
	if p == nil && request.Agent != "" {
		p, err = g.PolicyFor(Request{Agent: request.Agent, Subagent: request.Subagent, Getenv: os.Getenv})
	}
	known = learnKnown(credentials.Sources{Home: g.home, Policy: p, Session: request.Session, Dir: entry.Dir, Env: os.Environ(), Patience: walkPatience})
	// Elsewhere an unknown agent simply has no secret files. A client's has, under its right name.
	if err != nil && (request.isFromClient() || !errors.Is(err, ErrUnknownAgent)) {
		return entry.WithoutInput().Without(known)
	}
	g.known.mutex.Lock()
	g.known.current()[key] = known
	g.known.mutex.Unlock()
	return entry.Without(known)
}

// withoutKnownInTime is withoutKnown for a call that may have failed because the store or a file does not answer.
func (g *Governor) withoutKnownInTime(entry *audit.Entry, request Request) *audit.Entry {
	masked := make(chan *audit.Entry, 1)
	go func() {
		// The call may also have failed by a panic, which would come again here.
		defer func() { _ = recover() }()
		// With a store of its own, it cannot hold up the caller's Close.
		own := OpenForOneAgent(g.home)
		defer own.Close()
		if own.known = g.known; g.policyFile != "" {
			own.UseRecords(g.policyFile, g.records)
		}
		masked <- own.withoutKnown(entry, request, nil)
	}()
	select {
	case entry := <-masked:
		return entry
	case <-time.After(failurePatience):
		return entry.WithoutInput()
	}
}

func learnKnown(sources credentials.Sources) *audit.Known {
	all, places := sources.InCall(), []string{os.Getenv("HOME")}
	if sources.Policy != nil {
		committed, _ := sources.Histories().Load() // The masking of output tells of a history that cannot be read.
		all, places = slices.Concat(all, sources.InFiles(), committed), append(places, sources.Policy.Projects()...)
	}
	// A password that is also the project's name is in plain sight, and masking it would hide every path.
	named := strings.ToLower(strings.Join(places, "\n"))
	return audit.NewKnown(slices.DeleteFunc(all, func(c secret.Credential) bool {
		return c.Before == "" && strings.Contains(named, strings.ToLower(c.Value))
	}))
}
