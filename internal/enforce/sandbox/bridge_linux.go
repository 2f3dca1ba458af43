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
)

// bridges joins the jail's loopback to the machine's, port by port: every
// server inside is reachable from outside, and if the policy grants localhost,
// the other way round too, for the many programs that use no proxy for it.
type bridges struct {
	// ownMutex guards own, the ports inside on which Remit itself listens.
	ownMutex sync.Mutex
	own      map[uint16]bool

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
		b.own = map[uint16]bool{}
	}
	b.own[address.Port()] = true
	go func() {
		serve(listener)
		<-ctx.Done()
		b.ownMutex.Lock()
		defer b.ownMutex.Unlock()
		delete(b.own, address.Port())
	}()
	return address, nil
}

// serversInside returns where the confined programs listen.
func (b *bridges) serversInside(j *jail.Jail) []netip.AddrPort {
	b.ownMutex.Lock()
	defer b.ownMutex.Unlock()
	// A jail that cannot answer has no server to bridge.
	listeners, _ := j.Listeners()
	return slices.DeleteFunc(listeners, func(address netip.AddrPort) bool { return b.own[address.Port()] })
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
		s.mirrorHostPorts()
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

// willConnect opens the bridge that a connection to a port of the loopback may need.
func (s *session) willConnect(port uint16) {
	s.bridges.ownMutex.Lock()
	isServed := s.bridges.own[port]
	s.bridges.ownMutex.Unlock()
	s.bridges.mutex.Lock()
	isServed = isServed || s.bridges.inward[port] != nil
	s.bridges.mutex.Unlock()
	if !isServed {
		s.mirrorHostPorts()
		signalChange(s.bridges.changes)
	}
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
}

// mirrorHostPorts makes the machine's loopback servers answer inside, if the policy grants them.
func (s *session) mirrorHostPorts() {
	s.bridges.mutex.Lock()
	defer s.bridges.mutex.Unlock()
	way := exit{session: s}
	need := way.need(localhost, true)
	if !way.passes(need) {
		need = way.need(egress.HostOf(loopback), true)
	}
	var servers []netip.AddrPort
	if way.passes(need) {
		servers, _ = jail.Listeners()
		servers = slices.DeleteFunc(servers, func(server netip.AddrPort) bool {
			isGranted := server.Addr() == loopback || server.Addr() == netip.IPv6Loopback()
			return !isGranted || s.bridges.inward[server.Port()] != nil
		})
	}
	s.reconcile(&s.bridges.outward, servers, func(ctx context.Context, server netip.AddrPort) error {
		request := way.request(egress.Target{Host: need.Resource, Port: server.Port()}, need)
		addresses, _ := egress.Resolve(ctx, need.Resource)
		_, err := s.bridges.listenInside(ctx, s.jail, netip.AddrPortFrom(loopback, server.Port()), func(listener net.Listener) {
			s.relay(ctx, listener, func(ctx context.Context) (net.Conn, error) {
				return way.connect(ctx, request, addresses, server.Port())
			})
		})
		return err
	})
}
