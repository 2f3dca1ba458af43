package policy

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/remit/rawx"
)

// ParsePort reads a TCP port.
func ParsePort(word string) (uint16, error) {
	port, err := strconv.ParseUint(word, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port: write one number, from 1 to 65535", word)
	}
	return uint16(port), nil
}

// AccessAt returns the need for capabilities on what a URL was found to name, at the URL's port if that is plain.
func AccessAt(capabilities rawx.Capabilities, resource rawx.Resource, rawURL string) AccessNeed {
	need := Access(capabilities, resource)
	// A browser takes a backslash for a slash, and so may find another port.
	if parsed, err := url.Parse(rawURL); err == nil && resource.Kind == rawx.Host && parsed.Host != "" && !strings.Contains(rawURL, `\`) {
		if need.Port, _ = ParsePort(parsed.Port()); parsed.Port() == "" {
			need.Port = map[string]uint16{"http": 80, "https": 443}[parsed.Scheme]
		}
	}
	return need
}

// IsOnLoopback reports whether the resource is this machine, under one of its usual names.
func (n AccessNeed) IsOnLoopback() bool {
	return n.Resource.Kind == rawx.Host && slices.Contains([]string{"localhost", "127.0.0.1", "[::1]", "0.0.0.0"}, n.Resource.Name)
}

// narrowestPorts returns those to grant for a need. The ports of a private host are separate services.
func (n AccessNeed) narrowestPorts() []uint16 {
	if n.Port != 0 && (n.Explicit || n.IsOnLoopback()) {
		return []uint16{n.Port}
	}
	return nil
}

// grantsAt returns the grants that apply to a need on a host.
func (q *inquiry) grantsAt(port uint16) []rawx.Grant {
	grants := q.applicableGrants()
	// Where the port cannot be known beforehand, Remit's proxy will know it.
	isLeftToProxy := port == 0 && q.circumstances.Confinement.Sandbox == Confined && q.circumstances.JudgesText
	for _, grant := range q.matched.Grants {
		if len(grant.Ports) > 0 && grant.applies(q.isConfined()) && (isLeftToProxy || slices.Contains(grant.Ports, port)) {
			grants = append(slices.Clip(grants), grant.Grant)
		}
	}
	return grants
}

// Ports returns, in order, all that the policy's grants name.
func (o *Outline) Ports() (ports []uint16) {
	for _, l := range o.layers {
		for _, grant := range l.Grants {
			ports = append(ports, grant.Ports...)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// DescribePorts returns " at port 80, 443", or "".
func (g Grant) DescribePorts() string {
	if len(g.Ports) == 0 {
		return ""
	}
	return " at port " + strings.ReplaceAll(strings.Trim(fmt.Sprint(g.Ports), "[]"), " ", ", ")
}
