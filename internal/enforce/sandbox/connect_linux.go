package sandbox

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// These are the connections that a program makes without the proxy, as the broker announces them.

// WillListen implements [broker.Session].
func (c *runningCall) WillListen() { signalChange(c.session.bridges.changes) }

// WillConnect implements [broker.Session].
func (c *runningCall) WillConnect(to netip.AddrPort) (refuse func() (note string, isPermitted bool)) {
	s, way, port := c.session, c.exit, to.Port()
	if !to.Addr().IsLoopback() && !to.Addr().IsUnspecified() {
		return func() (string, bool) {
			cause := errors.New("a program connected to " + to.String() + " directly, but the sandbox's only way out is the proxy that HTTP_PROXY names")
			return s.governor.LogFailure(way.request(egress.Question{Tool: "connect", URL: "tcp://" + to.String()}), cause).Error(), false
		}
	}
	// The session's bridges are open to all of its calls, but a subagent may have fewer grants.
	isShared := c.call.Subagent != "" && s.bridges.isMirrored(port)
	if slices.Contains(c.approvedPorts, port) || !isShared && !s.bridges.isOnlyMachines(port) {
		return nil
	}
	if _, isInside := s.bridges.serverInside(s.jail, port); isInside {
		return nil
	}
	target, isReached := way.localTarget(port)
	switch _, isSessions := s.exit.localTarget(port); {
	case !isReached:
		return func() (string, bool) { return c.refuseLocal(target) }
	case isSessions:
		s.mirrorHostPorts(port)
		signalChange(s.bridges.changes)
	default:
		_ = way.bridge(c.ctx, target) // The program hears of a failure.
	}
	return nil
}

// refuseLocal logs a connection to a server of the machine's that is not granted. A one-time approval opens it for the call.
func (c *runningCall) refuseLocal(target egress.Target) (note string, isPermitted bool) {
	// Nothing shows what the program would send.
	need := c.exit.egress.NeedOn(target, rawx.Action)
	need.Note = "the server is up, outside the sandbox"
	if note, isPermitted := c.enforce(c.exit.request(egress.Question{Tool: "connect", URL: "tcp://" + target.String(), Needs: []policy.Need{need}})); !isPermitted {
		return note, false
	}
	_ = c.session.newExit(c.ctx, c, egress.Approving([]policy.Need{need})).bridge(c.ctx, target) // The program hears of a failure.
	c.approvedPorts = append(c.approvedPorts, target.Port)
	return "", true
}

// isMirrored reports whether the session has a bridge to the machine's server at a port.
func (b *bridges) isMirrored(port uint16) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.outward[port] != nil
}

// isOnlyMachines reports whether the machine has a server at a port, with no bridge to it yet.
func (b *bridges) isOnlyMachines(port uint16) bool {
	b.ownMutex.Lock()
	isBridged := b.own[port] > 0
	b.ownMutex.Unlock()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return !isBridged && b.inward[port] == nil && slices.ContainsFunc(b.machineServers(), hasPort(port))
}

// MayConnect implements [broker.Session].
func (c *runningCall) MayConnect(socket rawx.Resource, isLogged bool) (note string, isPermitted bool) {
	request := c.request
	request.Tool, request.Input = "connect", analysis.Input{URL: fmt.Sprint("unix:", socket.Name)}
	// A grant may spell the socket's folder with a link, as /var/run. `never` holds under each name.
	for _, name := range append(slices.Clone(socket.Aliases), socket.Name) {
		request.Needs = []policy.Need{
			policy.Access(rawx.Action, rawx.Resource{Kind: rawx.Endpoint, Name: "unix:" + name}),
			policy.AccessNeed{Capabilities: rawx.Read, Resource: socket, Suspected: true},
		}
		if ruling, err := c.session.governor.Check(request); err == nil && ruling.Verdict == policy.Allow {
			isLogged = true
			break
		}
	}
	if !isLogged {
		return "", false
	}
	return c.enforce(request)
}
