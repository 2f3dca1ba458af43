package sandbox

import (
	"context"
	"crypto/rand"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
)

var (
	loopback  = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	localhost = rawx.Resource{Kind: rawx.Host, Name: "localhost"}
)

// exit is a way out of the sandbox, for the calls that have the same rights. It is its proxy's [egress.Judge].
type exit struct {
	*session
	subagent string
	approved policy.Approval
	// call is the one that it serves alone, if there is one.
	call   *runningCall
	egress *egress.Proxy
	// address is where the proxy listens inside.
	address func() (netip.AddrPort, error)
}

// newExit opens a way out, until ctx ends.
func (s *session) newExit(ctx context.Context, call *runningCall, approved policy.Approval) *exit {
	e := &exit{session: s, call: call, approved: approved}
	e.egress = &egress.Proxy{Judge: e, Network: s.network, Keys: keysOf{s.keys, e}, Own: e.ownServer, Pushes: pushReader{e}}
	if call != nil {
		e.subagent = call.call.Subagent
	}
	if call != nil && call.call.loan != nil {
		// The person's own remotes may lie on a private network.
		e.egress.Loan, e.egress.Token, e.egress.TrustsNames = call.call.loan.of(s.keys.person()), rand.Text(), true
	}
	e.egress.Start(ctx)
	e.address = sync.OnceValues(func() (netip.AddrPort, error) {
		return s.bridges.listenInside(ctx, s.jail, netip.AddrPortFrom(loopback, 0), func(listener net.Listener) { _ = e.egress.Serve(listener) })
	})
	s.exits.Store(e, struct{}{})
	context.AfterFunc(ctx, func() { s.exits.Delete(e) })
	return e
}

// openExit returns the session's own way out, unless the call has other rights.
func (c *runningCall) openExit() *exit {
	approved := c.call.approvedHosts()
	if c.policy.Caller() == c.session.agent && approved == nil && c.call.loan == nil && c.approvedPushes() == nil {
		return c.session.exit
	}
	return c.session.newExit(c.ctx, c, approved)
}

func (c *runningCall) networkSettings(proxy netip.AddrPort) networkSettings {
	settings := networkSettings{proxyURL: c.exit.egress.ProxyURL(proxy.String()), variables: slices.Clone(c.session.keyVariables())}
	settings.variables = append(settings.variables, "GIT_SSH_COMMAND="+stub.Path(sshStub), "GIT_SSH_VARIANT=ssh")
	helper := "credential.https://.helper"
	if c.call.loan != nil {
		// Git's own settings outrank the variables, and it would first ask without the token.
		settings.git, helper = [][2]string{{"http.proxy", settings.proxyURL}, {"http.proxyAuthMethod", "basic"}}, "credential.helper"
	}
	// The person's helpers cannot work here, and Git LFS sends no request until one has answered.
	standIn := secret.StandInOfLength(20)
	settings.git = append(settings.git, [2]string{helper, ""}, [2]string{helper, "!printf '%s=" + standIn + `\n' username password; :`})
	return settings
}

// ownServer returns the way to a server in the sandbox, which is no way out. Programs send even localhost to a proxy.
func (e *exit) ownServer(target egress.Target) (egress.Dial, error) {
	address, _ := netip.ParseAddr(strings.Trim(target.Host.Name, "[]"))
	if !egress.IsLocalhost(target.Host) && !address.IsLoopback() && !address.IsUnspecified() {
		return nil, nil
	}
	if server, isOwn := e.bridges.serverInside(e.jail, target.Port); isOwn {
		return func(context.Context) (net.Conn, error) { return e.jail.Dial(server) }, nil
	}
	if outside, err := jail.Listeners(); err == nil && !slices.ContainsFunc(outside, hasPort(target.Port)) {
		return nil, syscall.ECONNREFUSED
	}
	return nil, nil
}

// localTarget returns a port of the machine's loopback under whichever of its names is granted, and whether one is.
func (e *exit) localTarget(port uint16) (egress.Target, bool) {
	for _, host := range []rawx.Resource{localhost, egress.HostOf(loopback)} {
		if target := (egress.Target{Host: host, Port: port}); e.egress.Reaches(target) {
			return target, true
		}
	}
	return egress.Target{Host: localhost, Port: port}, false
}

func (e *exit) request(question egress.Question) governor.Request {
	request := governor.Request{
		Point: audit.Sandbox, Agent: e.agent, Subagent: e.subagent, Session: e.name, Getenv: os.Getenv, Confined: true, AsIfEnforcing: true,
		Tool: question.Tool, Input: analysis.Input{URL: question.URL}, Needs: question.Needs, Approved: slices.Concat(e.approved, question.Approved),
		Model: e.client.model(),
	}
	if e.call != nil {
		request.Getenv = e.call.call.getenv
	}
	return request
}

// Decide implements [egress.Judge].
func (e *exit) Decide(question egress.Question) policy.Decision {
	ruling, err := e.governor.Check(e.request(question))
	if err != nil {
		return policy.Reject(e.agent, policy.Refuse(err))
	}
	return ruling.Decision
}

// Enforce implements [egress.Judge].
func (e *exit) Enforce(question egress.Question) (once policy.Approval, err error) {
	request := e.request(question)
	if request.Approved != nil {
		request.Needs = withoutWaived(request.Needs, e.Decide(question).Waived)
	}
	ruling, err := e.governor.Enforce(request)
	if err == nil && ruling.Verdict == policy.Allow {
		return ruling.Approved(), nil
	}
	refusal := ruling.Explain()
	if err != nil {
		refusal = err.Error()
	}
	e.Tell(refusal)
	return nil, egress.Refusal(refusal)
}

// withoutWaived returns needs as they are logged after a yes, so that they need no grant when they are decided again.
func withoutWaived(needs []policy.Need, waived []policy.Objection) (kept []policy.Need) {
	for i, need := range needs {
		access, isAccess := need.(policy.AccessNeed)
		if !slices.ContainsFunc(waived, func(o policy.Objection) bool { return o.Need == i }) {
			kept = append(kept, need)
		} else if access.Suspected, access.Note = true, "approved at a prompt"; isAccess {
			kept = append(kept, access)
		}
	}
	return kept
}

// Tell implements [egress.Judge].
func (e *exit) Tell(note string) {
	if e.call != nil {
		e.call.Tell(note)
	} else {
		e.tell(note)
	}
}
