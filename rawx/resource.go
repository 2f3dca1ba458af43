package rawx

import (
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// Kind says what sort of thing a resource is.
type Kind string

const (
	// Host is a host name or address, in the form that [ParseHost] returns.
	Host Kind = "host"
	// Path is a clean, absolute path.
	Path Kind = "path"
	// Endpoint is a named service, such as "mcp:github".
	Endpoint Kind = "endpoint"
	// Blank is the page about:blank, on which nothing needs a grant.
	Blank Kind = "blank"
)

// Resource is one concrete thing that an operation touches. Its Name is
// matched as it stands, so it must be in the form that its [Kind] describes.
type Resource struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Aliases are the other names by which a path was reached, such as symbolic
	// links. A deny pattern matches any of them; an allow pattern only Name.
	Aliases []string `json:"aliases,omitempty"`
	// FoldCase is set for a path on a file system that ignores case. Deny
	// patterns then ignore it too, and whether an accent is composed.
	FoldCase bool `json:"foldCase,omitempty"`
}

// String returns "kind:name".
func (r Resource) String() string { return string(r.Kind) + ":" + r.Name }

// ParseURL returns the resource that a browser would reach at rawURL: a host
// for http and https, a path (links unresolved) for file, and [Blank] for
// about:blank. Every other scheme is an error.
func ParseURL(rawURL string) (Resource, error) {
	if strings.EqualFold(rawURL, "about:blank") {
		return Resource{Kind: Blank, Name: "about:blank"}, nil
	}
	parsed, err := whatwg.Parse(rawURL)
	if err != nil {
		return Resource{}, fmt.Errorf("%q is not a valid URL", rawURL)
	}
	switch parsed.Scheme() {
	case "http", "https":
		return hostResource(parsed.Hostname())
	case "file":
		name, err := url.PathUnescape(parsed.Pathname())
		if err != nil || parsed.Hostname() != "" || strings.ContainsRune(name, 0) {
			return Resource{}, fmt.Errorf("%q does not name a local file", rawURL)
		}
		return Resource{Kind: Path, Name: path.Clean(name)}, nil
	default:
		return Resource{}, fmt.Errorf("the scheme %q cannot be granted: only http, https and file can", parsed.Scheme())
	}
}

// ParseHost returns the resource for a bare host name or address: in lower
// case and punycode, with an address in its canonical form and without a
// trailing dot.
func ParseHost(host string) (Resource, error) {
	if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
		host = "[" + host + "]"
	}
	hasPort := strings.LastIndexByte(host, ':') > strings.LastIndexByte(host, ']')
	parsed, err := whatwg.Parse("http://" + host)
	if err != nil || hasPort || strings.ContainsAny(host, "/\\@?# \t\r\n") {
		return Resource{}, fmt.Errorf("%q is not a host name", host)
	}
	return hostResource(parsed.Hostname())
}

func hostResource(host string) (Resource, error) {
	name := strings.TrimSuffix(host, ".")
	if name == "" || name[0] == '.' || strings.Contains(host, "..") {
		return Resource{}, fmt.Errorf("the host %q has an empty label", host)
	}
	// Left in IPv6 form, a mapped address would escape a deny of its IPv4 twin.
	if address, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil && address.Is4In6() {
		name = address.Unmap().String()
	}
	return Resource{Kind: Host, Name: name}, nil
}
