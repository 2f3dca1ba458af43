package gateway

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// mostRefusalsNoted bounds what a page that tries many hosts adds to a reply and to the log, for each call.
const mostRefusalsNoted = 20

// filter is the proxy that a browser runs behind. It refuses the hosts that are
// carved out or under `never`, and lets pages load what they like from the rest.
type filter struct {
	session *session
	isUsed  atomic.Bool
	warning sync.Once

	mutex sync.Mutex
	// approved holds what the person has said yes to, for the present call.
	approved []rawx.Resource
	// logged holds the hosts that were logged since the call began.
	logged map[string]bool
	// untold holds the refusals that the agent has yet to hear of.
	untold []string
	open   map[*tunnel]struct{}
}

// tunnel is an open connection, with the needs that it was permitted on.
type tunnel struct {
	*net.TCPConn
	filter *filter
	needs  []policy.Need
}

func newFilter(s *session) *filter {
	return &filter{session: s, logged: map[string]bool{}, open: map[*tunnel]struct{}{}}
}

func (f *filter) start() (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("starting the browser's proxy: %w", err)
	}
	go func() {
		if err := egress.Serve(f.session.ctx, listener, f.dial); err != nil {
			f.session.stop(fmt.Errorf("the browser's proxy: %w", err))
		}
	}()
	return "http://" + listener.Addr().String(), nil
}

func incidental(host rawx.Resource) policy.AccessNeed {
	return policy.AccessNeed{Capabilities: rawx.Read, Resource: host, Incidental: true}
}

// dial judges the name before looking it up, and then the addresses, so that another name is no way round a refused address.
func (f *filter) dial(ctx context.Context, target egress.Target) (net.Conn, error) {
	f.isUsed.Store(true)
	needs := []policy.Need{incidental(target.Host)}
	if err := f.judge(target.Host, needs); err != nil {
		return nil, err
	}
	addresses, err := egress.Resolve(ctx, target.Host)
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		need := incidental(egress.HostOf(address))
		// A carve-out of "*" would otherwise take in the address of every host that its grant allows.
		need.Explicit = true
		needs = append(needs, need)
	}
	if err := f.judge(target.Host, needs); err != nil {
		return nil, err
	}
	conn, err := egress.DialAddresses(ctx, addresses, target.Port)
	if err != nil {
		return nil, err
	}
	t := &tunnel{conn.(*net.TCPConn), f, needs}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.open[t] = struct{}{}
	return t, nil
}

func (t *tunnel) Close() error {
	t.filter.mutex.Lock()
	delete(t.filter.open, t)
	t.filter.mutex.Unlock()
	return t.TCPConn.Close()
}

// judge logs only what it objects to: a page's images are no calls of the agent's.
func (f *filter) judge(host rawx.Resource, needs []policy.Need) error {
	s := f.session
	if f.isApproved(host) {
		needs = slices.DeleteFunc(slices.Clone(needs), func(need policy.Need) bool {
			access, _ := need.(policy.AccessNeed)
			return access.Resource.Name == host.Name
		})
	}
	// No one can be asked in the time that a page waits.
	question := s.question(mcptools.Call{}, needs)
	question.Tool, question.Input, question.CanPrompt = "proxy", analysis.Input{URL: host.Name}, false
	ruling, err := s.Governor.Preview(question)
	if err == nil && ruling.Verdict != policy.Allow && f.isNews(host, ruling.Verdict, ruling.Explain()) {
		_, err = s.Governor.Enforce(question)
	}
	switch {
	case err != nil:
		return egress.Refusal(cannotJudge(err))
	case !ruling.Verdict.Passes():
		return egress.Refusal(ruling.Explain())
	default:
		return nil
	}
}

func (f *filter) isNews(host rawx.Resource, verdict policy.Verdict, refusal string) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.logged[host.Name] || len(f.logged) == mostRefusalsNoted {
		return false
	}
	f.logged[host.Name] = true
	if !verdict.Passes() && !slices.Contains(f.untold, refusal) && len(f.untold) < mostRefusalsNoted {
		f.untold = append(f.untold, refusal)
	}
	return true
}

// beginCall ends the last call's approvals, and cuts the connections that the policy no longer permits.
func (f *filter) beginCall() {
	f.mutex.Lock()
	f.approved = nil
	clear(f.logged)
	open := slices.Collect(maps.Keys(f.open))
	f.mutex.Unlock()
	for _, t := range open {
		if !f.session.verdict(t.needs).Passes() {
			t.Close()
		}
	}
}

func (f *filter) approve(needs []policy.Need) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, need := range policy.Only[policy.AccessNeed](needs) {
		f.approved = append(f.approved, need.Resource)
	}
}

func (f *filter) isApproved(resource rawx.Resource) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.ContainsFunc(f.approved, func(r rawx.Resource) bool { return r.String() == resource.String() })
}

func (f *filter) takeRefusals() string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	refusals := strings.Join(f.untold, "\n")
	f.untold = nil
	return refusals
}

// expectUse is called when a web page is open. Had it come through the proxy, the proxy would know.
func (f *filter) expectUse() {
	if !f.isUsed.Load() {
		f.warnUnused()
	}
}

func (f *filter) warnUnused() {
	f.warning.Do(func() {
		warn(f.session.Stderr, "the browser is not behind Remit's proxy: calls and replies are judged, but a page can contact a refused host and show it in a frame")
	})
}
