package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// exit is a way out of the sandbox, for a call with these approvals.
type exit struct {
	*session
	subagent string
	approved policy.Approval
}

// serveProxy opens a proxy on the jail's loopback, until ctx ends.
func (s *session) serveProxy(ctx context.Context, subagent string, approved policy.Approval) (netip.AddrPort, error) {
	return s.bridges.listenInside(ctx, s.jail, netip.AddrPortFrom(loopback, 0), func(listener net.Listener) {
		_ = egress.Serve(ctx, listener, exit{s, subagent, approved}.dial)
	})
}

func (e exit) dial(ctx context.Context, target egress.Target) (net.Conn, error) {
	address, _ := netip.ParseAddr(trimBrackets(target.Host.Name))
	if egress.IsLocalhost(target.Host) || address.IsLoopback() || address.IsUnspecified() {
		// Programs send even localhost to a proxy. The sandbox's own servers are no way out.
		if server, isOwn := e.bridges.serverInside(e.jail, target.Port); isOwn {
			return e.jail.Dial(server)
		}
		if outside, err := jail.Listeners(); err == nil && !slices.ContainsFunc(outside, hasPort(target.Port)) {
			return nil, syscall.ECONNREFUSED
		}
	}
	// The name is judged before it is looked up, since a look-up is itself a message to the outside.
	request := e.request(target, e.need(target.Host, target.Port, target.Host.Name == "localhost" || address.IsValid() && !egress.IsPublic(address)))
	var addresses []netip.Addr
	if e.passes(request.Needs[0]) {
		var err error
		if addresses, err = egress.Resolve(ctx, target.Host); err != nil {
			return nil, err
		}
		if !address.IsValid() && target.Host.Name != "localhost" {
			var further []policy.Need
			addresses, further = e.judgeAddresses(target, addresses)
			request.Needs = append(request.Needs, further...)
		}
	}
	return e.connect(ctx, request, addresses, target.Port)
}

// judgeAddresses returns the addresses of a name that may be tried, and the
// needs that they add. If none may be, the needs say why.
func (e exit) judgeAddresses(target egress.Target, addresses []netip.Addr) (usable []netip.Addr, needs []policy.Need) {
	var unmet []policy.Need
	for _, address := range addresses {
		need := policy.AccessNeed{Capabilities: rawx.Read, Resource: egress.HostOf(address), Suspected: true}
		if !egress.IsPublic(address) {
			need = e.need(need.Resource, target.Port, true)
			if byName := e.need(localhost, target.Port, true); address.IsLoopback() && e.passes(byName) {
				need = byName
			}
			need.Note = target.Host.Name + " resolves to this address, which is not public"
		}
		if e.passes(need) {
			usable, needs = append(usable, address), append(needs, need)
		} else {
			unmet = append(unmet, need)
		}
	}
	if len(usable) == 0 {
		return nil, unmet[:min(1, len(unmet))]
	}
	return usable, needs
}

var localhost = rawx.Resource{Kind: rawx.Host, Name: "localhost"}

// need returns what reaching a host requires. A tunnel is opaque, so any one capability will do.
func (e exit) need(host rawx.Resource, port uint16, explicit bool) policy.AccessNeed {
	need := policy.AccessNeed{Resource: host, Port: port, Explicit: explicit}
	for need.Capabilities = range rawx.All.Each() {
		request := e.request(egress.Target{}, need)
		request.Approved = e.approved
		switch ruling, err := e.governor.Check(request); {
		case err != nil || ruling.Verdict != policy.Allow:
		case len(ruling.Waived) > 0:
			// So logged, the connection needs no grant when it is decided again.
			need.Suspected, need.Note = true, "approved at a prompt"
			return need
		default:
			return need
		}
	}
	need.Capabilities = rawx.Read
	return need
}

// localNeed returns what reaching a port of the machine's loopback requires, under whichever of its names is granted.
func (e exit) localNeed(port uint16) policy.AccessNeed {
	byName := e.need(localhost, port, true)
	if e.passes(byName) {
		return byName
	}
	if byAddress := e.need(egress.HostOf(loopback), port, true); e.passes(byAddress) {
		return byAddress
	}
	return byName
}

func (e exit) request(target egress.Target, needs ...policy.Need) governor.Request {
	return governor.Request{
		Point: audit.Sandbox, Agent: e.agent, Subagent: e.subagent, Session: e.name, Confined: true, AsIfEnforcing: true,
		Tool: "connect", Input: analysis.Input{URL: fmt.Sprintf("tcp://%s:%d", target.Host.Name, target.Port)}, Needs: needs,
	}
}

func (e exit) passes(need policy.Need) bool {
	ruling, err := e.governor.Check(e.request(egress.Target{}, need))
	return err == nil && ruling.Verdict == policy.Allow
}

// connect decides and logs a connection, and makes it if it is allowed.
func (e exit) connect(ctx context.Context, request governor.Request, addresses []netip.Addr, port uint16) (net.Conn, error) {
	ruling, err := e.governor.Enforce(request)
	if err != nil || ruling.Verdict != policy.Allow {
		refusal := ruling.Explain()
		if err != nil {
			refusal = err.Error()
		}
		e.tell(refusal)
		return nil, egress.Refusal(refusal)
	}
	conn, err := egress.DialAddresses(ctx, addresses, port)
	if err != nil {
		return nil, err
	}
	t := &tunnel{Conn: conn, session: e.session, request: request}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.tunnels[t] = struct{}{}
	return t, nil
}

// tunnel is an open connection out, which a revoke can cut.
type tunnel struct {
	net.Conn
	session *session
	request governor.Request
}

func (t *tunnel) CloseWrite() error { return t.Conn.(*net.TCPConn).CloseWrite() }

func (t *tunnel) Close() error {
	t.session.mutex.Lock()
	delete(t.session.tunnels, t)
	t.session.mutex.Unlock()
	return t.Conn.Close()
}

func trimBrackets(host string) string {
	if len(host) > 1 && host[0] == '[' {
		return host[1 : len(host)-1]
	}
	return host
}
