package policy

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/rawx"
)

// IsNarrowed reports whether the grant gives its hosts for some requests only.
func (g Grant) IsNarrowed() bool { return len(g.Ports)+len(g.Routes)+len(g.Repos)+len(g.Branches) > 0 }

// CheckHostKeys fails if the grant has a key that bears on hosts, and no host.
func (g Grant) CheckHostKeys() error {
	switch {
	case (g.IsNarrowed() || g.Login) && len(g.Hosts.Allow) == 0:
		return errors.New("ports, routes, repos, branches and login bear on a grant's hosts, and this one has none")
	case g.Login && slices.Contains(g.Hosts.Allow, "*"):
		return errors.New("a login is lent only to hosts that a grant names: write them in place of *")
	}
	return nil
}

// DescribeRequests returns what the grant says of its hosts besides their names, as in " at port 443 in acme/app", or "".
func (g Grant) DescribeRequests() (words string) {
	add := func(lead string, items []string) {
		if len(items) > 0 {
			words += lead + strings.Join(items, ", ")
		}
	}
	add(" at port ", strings.Fields(strings.Trim(fmt.Sprint(g.Ports), "[]")))
	add(" for ", g.Routes)
	add(" in ", g.Repos)
	add(" on branch ", g.Branches)
	if g.Login {
		words += " with your login"
	}
	return words
}

// NarrowedGrants returns those of the policy that give their hosts for some requests only.
func (o *Outline) NarrowedGrants() (narrowed []Grant) {
	for _, l := range o.layers {
		for _, grant := range l.Grants {
			if grant.IsNarrowed() {
				narrowed = append(narrowed, grant)
			}
		}
	}
	return narrowed
}

// LendsLoginBeyondRepos reports whether a grant with `login` and no `repos` covers a host, as one on a package registry does.
func (o *Outline) LendsLoginBeyondRepos(host rawx.Resource) bool {
	return slices.ContainsFunc(o.layers[o.own].Grants, func(g Grant) bool {
		return g.Login && g.Repos == nil && slices.ContainsFunc(g.Hosts.Allow, host.Matches)
	})
}

// ParsePort reads a TCP port.
func ParsePort(word string) (uint16, error) {
	port, err := strconv.ParseUint(word, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port: write one number, from 1 to 65535", word)
	}
	return uint16(port), nil
}

// ParseRoute reads a glob on the path of a URL.
func ParseRoute(pattern string) (string, error) {
	switch {
	case !strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "//") || strings.ContainsAny(pattern, "?# "):
		return "", fmt.Errorf("%q is not a route: write a URL's path alone, with no method, host or query, such as /v1/search/**", pattern)
	case !doublestar.ValidatePattern(pattern):
		return "", fmt.Errorf("%q has a bracket or brace that is not closed", pattern)
	}
	return pattern, nil
}

// ParseRepo reads a repository's name, or a glob on it. Forges ignore case.
func ParseRepo(pattern string) (string, error) {
	name := strings.ToLower(strings.TrimSuffix(pattern, ".git"))
	if strings.ContainsAny(name, ":@ ") || slices.Contains(strings.Split(name, "/"), "") || !strings.Contains(name, "/") || !doublestar.ValidatePattern(name) {
		return "", fmt.Errorf("%q is not a repository: write its owner and name with no host, such as acme/app or acme/*", pattern)
	}
	return name, nil
}

// ParseBranch reads a branch's name, or the full name of another ref. Either may end in "*".
func ParseBranch(pattern string) (string, error) {
	name := strings.TrimPrefix(pattern, "refs/heads/")
	if strings.HasSuffix(name, "**") {
		name = name[:len(name)-1]
	}
	if name == "" || strings.ContainsAny(strings.TrimSuffix(name, "*"), `*?[{:~^\ `) {
		return "", fmt.Errorf("%q is not a branch: write a name that may end in *, such as agent/* or refs/tags/v*", pattern)
	}
	return name, nil
}

// PortOf returns the port of a URL, or zero if that is not plain.
func PortOf(rawURL string) uint16 {
	parsed, err := url.Parse(rawURL)
	// A browser takes a backslash for a slash, and so may find another port.
	if err != nil || parsed.Host == "" || strings.Contains(rawURL, `\`) {
		return 0
	} else if parsed.Port() == "" {
		return map[string]uint16{"http": 80, "https": 443}[parsed.Scheme]
	}
	port, _ := ParsePort(parsed.Port())
	return port
}

// narrowTo keeps a grant on a host to what a need asks of it.
func (g *Grant) narrowTo(need AccessNeed) {
	if need.Resource.Kind != rawx.Host {
		return
	}
	// The ports of a private host are separate services.
	if need.Port != 0 && (need.Explicit || need.IsOnLoopback()) {
		g.Ports = []uint16{need.Port}
	}
	if repo, err := ParseRepo(need.Request.Repo); err == nil && !strings.ContainsAny(repo, `*?[{\`) {
		g.Repos = []string{repo}
		if need.Request.HasBranch() && !strings.Contains(need.Request.Branch, "*") {
			g.Branches = []string{need.Request.Branch}
		}
	}
	g.Login = need.Login
}
