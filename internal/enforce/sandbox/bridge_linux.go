package sandbox

import (
	"context"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/state/running"
)

// bridges joins the jail's loopback to the machine's, port by port: every
// server inside is reachable from outside, and if the policy grants localhost,
// the other way round too, for the many programs that use no proxy for it.
type bridges struct {
	// ownMutex guards own, which counts by port the listeners that Remit itself has inside.
	ownMutex sync.Mutex
	own      map[uint16]int

	mutex sync.Mutex
	// inward and outward hold, by the server's port, how to take each bridge down.
	inward, outward map[uint16]context.CancelFunc

	// changes is signalled when a server may be about to come or go.
	changes chan struct{}
}

func hasPort(port uint16) func(netip.AddrPort) bool {
	return func(address netip.AddrPort) bool { return address.Port() == port }
}

// listenInside opens a listener in the jail and serves it in the background.
func (b *bridges) listenInside(ctx context.Context, j *jail.Jail, address netip.AddrPort, serve func(net.Listener)) (netip.AddrPort, error) {
	b.ownMutex.Lock()
	defer b.ownMutex.Unlock()
	listener, err := j.Listen(address)
	if err != nil {
		return address, err
	}
	address = listener.Addr().(*net.TCPAddr).AddrPort()
	if b.own == nil {
		b.own = map[uint16]int{}
	}
	b.own[address.Port()]++
	go func() {
		serve(listener)
		<-ctx.Done()
		b.ownMutex.Lock()
		defer b.ownMutex.Unlock()
		b.own[address.Port()]--
	}()
	return address, nil
}

// serversInside returns where the confined programs listen.
func (b *bridges) serversInside(j *jail.Jail) []netip.AddrPort {
	b.ownMutex.Lock()
	defer b.ownMutex.Unlock()
	// A jail that cannot answer has no server to bridge.
	listeners, _ := j.Listeners()
	return slices.DeleteFunc(listeners, func(address netip.AddrPort) bool { return b.own[address.Port()] > 0 })
}

func (b *bridges) serverInside(j *jail.Jail, port uint16) (netip.AddrPort, bool) {
	servers := b.serversInside(j)
	if i := slices.IndexFunc(servers, hasPort(port)); i >= 0 {
		return servers[i], true
	}
	return netip.AddrPort{}, false
}

// reconcile leaves one bridge for each server's port. One that cannot be built is tried again next time.
func (s *session) reconcile(built *map[uint16]context.CancelFunc, servers []netip.AddrPort, build func(context.Context, netip.AddrPort) error) {
	if *built == nil {
		*built = map[uint16]context.CancelFunc{}
	}
	maps.DeleteFunc(*built, func(port uint16, takeDown context.CancelFunc) bool {
		isGone := !slices.ContainsFunc(servers, hasPort(port))
		if isGone {
			takeDown()
		}
		return isGone
	})
	for _, server := range servers {
		if (*built)[server.Port()] != nil {
			continue
		}
		ctx, takeDown := context.WithCancel(s.ctx)
		if build(ctx, server) != nil {
			takeDown()
			continue
		}
		(*built)[server.Port()] = takeDown
	}
}

// relay joins each connection to a listener with one that dial makes.
func (s *session) relay(ctx context.Context, listener net.Listener, dial func(context.Context) (net.Conn, error)) {
	_ = egress.Accept(ctx, listener, func(ctx context.Context, client net.Conn) {
		s.touch()
		if server, err := dial(ctx); err == nil {
			defer server.Close()
			egress.Splice(client, server)
		} else {
			signalChange(s.bridges.changes)
		}
	})
}

// followPorts keeps the bridges current until the session ends. The broker announces a server, but nothing
// announces its end, so they are looked at after each call, after a failed connection, and now and then.
func (s *session) followPorts() {
	const soon, seldom = 2 * time.Millisecond, 10 * time.Second
	timer := time.NewTimer(seldom)
	defer timer.Stop()
	for interval := seldom; ; {
		select {
		case <-s.ctx.Done():
			return
		case <-s.bridges.changes:
			if interval > soon {
				interval = soon
				timer.Reset(soon)
			}
			continue
		case <-timer.C:
		}
		s.publishServers()
		if HasBroker() {
			s.mirrorHostPorts()
		} else {
			s.mirrorHostPorts(anyPort)
		}
		switch interval = min(4*interval, seldom); {
		case jail.BrokerObstacle() != nil && s.hasProcesses():
			interval = tick
		case interval == seldom && !s.bridges.exist():
			continue
		}
		timer.Reset(interval)
	}
}

func (s *session) hasProcesses() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.grants.policies) > 0
}

func (b *bridges) exist() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.inward)+len(b.outward) > 0
}

// publishServers makes each server inside answer on the machine's loopback, for the person's browser.
func (s *session) publishServers() {
	s.bridges.mutex.Lock()
	defer s.bridges.mutex.Unlock()
	s.reconcile(&s.bridges.inward, s.bridges.serversInside(s.jail), func(ctx context.Context, server netip.AddrPort) error {
		for _, address := range []netip.Addr{loopback, netip.IPv6Loopback()} {
			listener, err := net.Listen("tcp", netip.AddrPortFrom(address, server.Port()).String())
			if err != nil && address.Is4() {
				s.tell("a server in the sandbox cannot be reached from outside: " + err.Error())
				return err
			} else if err == nil {
				go s.relay(ctx, listener, func(context.Context) (net.Conn, error) { return s.jail.Dial(server) })
			}
		}
		return nil
	})
	s.listed.Update(func(listed *running.Session) { listed.Ports = slices.Sorted(maps.Keys(s.bridges.inward)) })
}

// anyPort stands for all of them.
const anyPort = 0

// machineServers returns where the machine's own servers answer on its loopback. The mutex must be held.
func (b *bridges) machineServers() []netip.AddrPort {
	servers, _ := jail.Listeners() // What is not listed is not bridged.
	return slices.DeleteFunc(servers, func(server netip.AddrPort) bool {
		return server.Addr() != loopback && server.Addr() != netip.IPv6Loopback() || b.inward[server.Port()] != nil
	})
}

// mirrorHostPorts makes the machine's servers at some more ports answer inside, and takes down the bridges that the policy does not grant.
func (s *session) mirrorHostPorts(wanted ...uint16) {
	s.bridges.mutex.Lock()
	defer s.bridges.mutex.Unlock()
	if len(wanted)+len(s.bridges.outward) == 0 {
		return
	}
	targets := map[uint16]egress.Target{}
	servers := slices.DeleteFunc(s.bridges.machineServers(), func(server netip.AddrPort) bool {
		port := server.Port()
		if s.bridges.outward[port] == nil && !slices.Contains(wanted, port) && !slices.Contains(wanted, anyPort) {
			return true
		}
		target, isGranted := s.exit.localTarget(port)
		targets[port] = target
		return !isGranted
	})
	s.reconcile(&s.bridges.outward, servers, func(ctx context.Context, server netip.AddrPort) error {
		return s.exit.bridge(ctx, targets[server.Port()])
	})
}

// bridge joins a port inside with the same one of the machine's, until ctx ends. What passes is judged as the proxy judges it.
func (e *exit) bridge(ctx context.Context, target egress.Target) error {
	serve := func(listener net.Listener) {
		_ = egress.Accept(ctx, listener, func(ctx context.Context, client net.Conn) {
			e.touch()
			e.egress.ServeDirect(ctx, client, target)
			signalChange(e.bridges.changes)
		})
	}
	_, err := e.bridges.listenInside(ctx, e.jail, netip.AddrPortFrom(loopback, target.Port), serve)
	if err == nil {
		// Some programs try only the first address of localhost. A kernel may have no IPv6.
		_, _ = e.bridges.listenInside(ctx, e.jail, netip.AddrPortFrom(netip.IPv6Loopback(), target.Port), serve)
	}
	return err
}
