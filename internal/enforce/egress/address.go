package egress

import (
	"net/netip"
	"slices"
	"strings"

	"example.com/remit/rawx"
)

// IsLocalhost reports whether a host is localhost or a name below it.
func IsLocalhost(host rawx.Resource) bool {
	return host.Name == "localhost" || strings.HasSuffix(host.Name, ".localhost")
}

// IsLoopback reports whether a listener's or an origin's host is a loopback address or
// "localhost". Unlike [IsLocalhost] it takes no subdomain, which a resolver may send elsewhere.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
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
