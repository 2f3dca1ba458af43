package rawx

import (
	"errors"
	"fmt"
	"net/netip"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ParsePattern checks a pattern for resources of the given kind and returns
// it in the form that matching expects.
//
//   - Hosts: "*", "*.suffix" (any depth, never the apex) or an exact host.
//   - Paths: a glob. "**" crosses folders, wildcards match dot files, and
//     "dir/**", or "dir/", includes dir. A relative pattern is left for the caller to make absolute.
//   - Endpoints: a name with an optional trailing "*".
func ParsePattern(kind Kind, pattern string) (string, error) {
	if pattern == "" {
		return "", errors.New("a pattern cannot be empty")
	}
	switch kind {
	case Host:
		return parseHostPattern(pattern)
	case Path:
		return parsePathPattern(pattern)
	case Endpoint:
		if strings.Contains(strings.TrimSuffix(pattern, "*"), "*") {
			return "", fmt.Errorf("%q: an endpoint pattern takes one * at its end only", pattern)
		}
		return pattern, nil
	default:
		return "", fmt.Errorf("resources of kind %q have no patterns", kind)
	}
}

func parsePathPattern(pattern string) (string, error) {
	if !doublestar.ValidatePattern(pattern) {
		return "", fmt.Errorf("%q is not a valid glob: close or escape each [ and {", pattern)
	}
	if strings.HasSuffix(pattern, "/") && pattern != "/" {
		pattern += "**"
	}
	if path.IsAbs(pattern) {
		return path.Clean(pattern), nil
	}
	return pattern, nil
}

func parseHostPattern(pattern string) (string, error) {
	if pattern == "*" {
		return pattern, nil
	}
	name, isWildcard := strings.CutPrefix(pattern, "*.")
	if strings.Contains(name, "*") {
		return "", fmt.Errorf("%q: a host pattern is *, *.suffix or an exact host", pattern)
	}
	if strings.ContainsAny(name, ",;{}") {
		return "", fmt.Errorf("%q: a pattern names one host: list each alone", pattern)
	}
	host, err := ParseHost(name)
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: write the host alone, with no scheme, port or path", err)
	case !isWildcard:
		return host.Name, nil
	case isAddress(host.Name):
		return "", fmt.Errorf("%q: an address has no subdomains", pattern)
	default:
		return "*." + host.Name, nil
	}
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil
}
