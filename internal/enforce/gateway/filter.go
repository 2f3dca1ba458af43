package gateway

import (
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/logins"
	"example.com/remit/rawx"
)

// mostRefusalsNoted bounds what a page that tries many hosts adds to a reply and to the log, for each call.
const mostRefusalsNoted = 20

// filter is the [egress.Judge] of the proxy that a browser runs behind.
type filter struct {
	session *session
	// proxy is nil if the browser is behind none.
	proxy   *egress.Proxy
	isUsed  atomic.Bool
	warning sync.Once

	mutex sync.Mutex
	// approved holds what the person has said yes to, for the present call.
	approved []policy.Need
	// logged holds the objections that were logged since the call began.
	logged map[string]bool
	// untold holds the refusals that the agent has yet to hear of, and wanted the hosts among them that one grant would open.
	untold []string
	wanted map[rawx.Capabilities][]string
}

func newFilter(s *session) *filter {
	return &filter{session: s, logged: map[string]bool{}, wanted: map[rawx.Capabilities][]string{}}
}

// browserProxy is what a browser must know in order to use the proxy. It is zero if there is none.
type browserProxy struct{ url, keyDigest string }

func (f *filter) start(skipsVerifying bool) (browserProxy, error) {
	person := logins.Person{Env: os.Environ(), Find: func(string) string { return "" }, IsWritable: func(string) bool { return false }}
	network, err := egress.NewNetwork(os.Getenv, func() string { return person.TrustedCertificates() })
	if err != nil {
		return browserProxy{}, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return browserProxy{}, fmt.Errorf("starting the browser's proxy: %w", err)
	}
	network.SkipsVerifying = skipsVerifying
	f.proxy = &egress.Proxy{Judge: f, Network: network, TrustsNames: true, IsBrowsers: true}
	f.proxy.Start(f.session.ctx)
	go func() {
		if err := f.proxy.Serve(listener); err != nil {
			f.session.stop(fmt.Errorf("the browser's proxy: %w", err))
		}
	}()
	return browserProxy{f.proxy.ProxyURL(listener.Addr().String()), network.Authority.KeyDigest()}, nil
}

func (f *filter) request(question egress.Question) governor.Request {
	request := f.session.question(mcptools.Call{}, question.Needs)
	// No one can be asked in the time that a page waits.
	request.Tool, request.Input, request.CanPrompt = "proxy", analysis.Input{URL: question.URL}, false
	f.mutex.Lock()
	defer f.mutex.Unlock()
	request.Approved = slices.Concat(egress.Approving(f.approved), question.Approved)
	return request
}

// Decide implements [egress.Judge].
func (f *filter) Decide(question egress.Question) policy.Decision {
	f.isUsed.Store(true)
	ruling, err := f.session.Governor.Preview(f.request(question))
	if err != nil {
		return policy.Reject(f.session.Agent, policy.Refuse(err))
	}
	return ruling.Decision
}

// Enforce implements [egress.Judge]. It logs only what it objects to: a page's images are no calls of the agent's.
func (f *filter) Enforce(question egress.Question) (policy.Approval, error) {
	request := f.request(question)
	ruling, err := f.session.Governor.Preview(request)
	// The browser's own requests, as for updates, are the only ones that say nothing of what they accept.
	isPages := question.Header == nil || question.Header["Accept"] != nil || question.Header["Origin"] != nil
	if err == nil && ruling.Verdict != policy.Allow && isPages && f.isNews(ruling) {
		if ruling, err = f.session.Governor.Enforce(request); err == nil && !ruling.Verdict.Passes() {
			f.keepForAgent(ruling)
		}
	}
	switch {
	case err != nil:
		return nil, egress.Refusal(cannotJudge(err))
	case !ruling.Verdict.Passes():
		return nil, egress.Refusal(ruling.Explain())
	case ruling.Approval != "":
		return ruling.Approved(), nil
	default:
		return nil, nil
	}
}

func (f *filter) isNews(ruling governor.Ruling) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	objection := ruling.Objections[0].Message
	isNews := !f.logged[objection] && len(f.logged) < mostRefusalsNoted
	if isNews {
		f.logged[objection] = true
	}
	return isNews
}

func (f *filter) keepForAgent(ruling governor.Ruling) {
	objection := ruling.Objections[0]
	need, _ := ruling.Needs[objection.Need].(policy.AccessNeed)
	// A host that the policy closes on purpose is no part of the grant to offer.
	if objection.IsFinal() || objection.IsCarvedOut() || need.Incidental {
		f.Tell(ruling.Explain())
		return
	}
	f.Tell(objection.Message + " (" + objection.Reason + ")")
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if hosts := f.wanted[need.Capabilities]; !slices.Contains(hosts, need.Resource.Name) && len(hosts) < mostRefusalsNoted {
		f.wanted[need.Capabilities] = append(hosts, need.Resource.Name)
	}
}

// Tell implements [egress.Judge].
func (f *filter) Tell(note string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !slices.Contains(f.untold, note) && len(f.untold) < mostRefusalsNoted {
		f.untold = append(f.untold, note)
	}
}

// beginCall ends the last call's approvals, and cuts the requests that the policy no longer permits.
func (f *filter) beginCall() {
	f.mutex.Lock()
	f.approved = nil
	clear(f.logged)
	f.mutex.Unlock()
	if f.proxy != nil {
		f.proxy.ApplyRevokes()
	}
}

func (f *filter) approve(needs []policy.Need) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.approved = append(f.approved, needs...)
}

func (f *filter) isApproved(resource rawx.Resource) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return policy.Has(f.approved, func(need policy.AccessNeed) bool { return need.Resource.String() == resource.String() })
}

func (f *filter) takeRefusals() string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	lines := f.untold
	if len(f.wanted) > 0 {
		lines = append(lines, "The person in charge can permit this with:")
	}
	for _, capabilities := range slices.Sorted(maps.Keys(f.wanted)) {
		grant := policy.Grant{Grant: rawx.Grant{Hosts: rawx.Scope{Allow: slices.Sorted(slices.Values(f.wanted[capabilities]))}, Allowed: capabilities}}
		grant.ID = grant.SuggestedID()
		lines = append(lines, "  "+policy.AddGrantCommand(f.session.Agent, grant))
	}
	f.untold = nil
	clear(f.wanted)
	return strings.Join(lines, "\n")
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
