package egress

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"strings"
	"time"

	"example.com/remit/rawx"
)

const dialTimeout = 10 * time.Second

// Resolve returns the addresses of a host. The name localhost, and those
// below it, are loopback without a look-up, as RFC 6761 has it.
func Resolve(ctx context.Context, host rawx.Resource) ([]netip.Addr, error) {
	if IsLocalhost(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", strings.Trim(host.Name, "[]"))
	for i, address := range addresses {
		addresses[i] = address.Unmap()
	}
	return addresses, err
}

// DialAddresses connects to the first address that answers. Callers pass the
// very addresses that they judged, so a name cannot be rebound in between.
func DialAddresses(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	var firstErr error
	dialer := net.Dialer{Timeout: dialTimeout}
	for _, address := range addresses {
		conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String())
		if err == nil {
			return conn, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, cmp.Or[error](firstErr, Refusal("there is no address to connect to"))
}
