package proxy

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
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

// IsLocalhost reports whether a host is localhost or a name below it.
func IsLocalhost(host rawx.Resource) bool {
	return host.Name == "localhost" || strings.HasSuffix(host.Name, ".localhost")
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

// IsPublic reports whether an address lies on the open internet, and not on
// this machine, its link or a private network.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	// NAT64 and 6to4 addresses lead to the IPv4 address within them.
	switch raw := address.As16(); {
	case netip.MustParsePrefix("64:ff9b::/96").Contains(address):
		return IsPublic(netip.AddrFrom4([4]byte(raw[12:])))
	case netip.MustParsePrefix("2002::/16").Contains(address):
		return IsPublic(netip.AddrFrom4([4]byte(raw[2:6])))
	}
	reserved := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "::/96", "64:ff9b:1::/48", "fec0::/10"}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(reserved, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}

// HostOf returns an address as the resource that a policy would name it by.
func HostOf(address netip.Addr) rawx.Resource {
	name := address.Unmap().WithZone("").String()
	if strings.Contains(name, ":") {
		name = "[" + name + "]"
	}
	return rawx.Resource{Kind: rawx.Host, Name: name}
}

// IsLoopback reports whether a listener's or an origin's host is a loopback address or
// "localhost". Unlike [IsLocalhost] it takes no subdomain, which a resolver may send elsewhere.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
