// Package web says what an HTTP request needs on its host. The hook asks it about the requests
// that a command spells out, and the proxy about those that it is sent, so that the two agree.
package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// These are net/http's, which would slow the hook's start.
const methodPost, methodPut = "POST", "PUT"

// Request is as much of an HTTP request as is known.
type Request struct {
	Method string
	// URL is nil if its path is not known.
	URL *url.URL
	// Header has its names in the canonical form of package net/http, which would slow the hook's start.
	Header map[string][]string
	// Body is nil if there is none. It returns nil if the content is not known, or is too large to judge.
	Body func() []byte
	// RepoOfNode, if set, returns the repository of an object that an earlier GraphQL response named, or "".
	RepoOfNode func(id string) string
}

// Meaning is what a request does on its host.
type Meaning struct {
	Capability rawx.Capabilities
	// Requests has one for each repository that it concerns, and at least one.
	Requests []policy.Request
	// IsGit marks a request of git's protocol, or of Git LFS.
	IsGit bool
	// IsPush marks the body of a git push, whose refs are yet to be read from it.
	IsPush bool
	// IsLFSBatch marks a request whose response says where large files are to be fetched or sent.
	IsLFSBatch bool
	// Nodes, if set, finds the objects that a GraphQL response names, with the repository of each.
	Nodes func(response []byte) map[string]string
}

// Needs returns the needs of the request, if it is made as a need for access says.
func (m Meaning) Needs(at policy.AccessNeed) (needs []policy.AccessNeed) {
	for _, at.Request = range m.Requests {
		at.Capabilities = m.Capability
		needs = append(needs, at)
	}
	return needs
}

// At returns the need for capabilities on what a URL was found to name, for a tool that says itself what it does there.
func At(capabilities rawx.Capabilities, resource rawx.Resource, rawURL string) policy.AccessNeed {
	need := policy.Access(capabilities, resource)
	if parsed, err := url.Parse(rawURL); err == nil && resource.Kind == rawx.Host {
		need.Port, need.Request = policy.PortOf(rawURL), place(segmentsOf(parsed), capabilities == rawx.Read)
	}
	return need
}

// Meaning classifies the request. What is not known to be a read or a push is an action.
func (r Request) Meaning() Meaning {
	segments := segmentsOf(r.URL)
	isRead := r.Body == nil && !r.mayChangeState()
	m := Meaning{Capability: rawx.Action, Requests: []policy.Request{place(segments, isRead)}}
	if isRead {
		m.Capability = rawx.Read
	}
	if segments == nil || r.overrides() != nil || r.Header["Upgrade"] != nil {
		return m
	}
	isPost := r.Method == methodPost && r.Body != nil && r.URL.RawQuery == ""
	switch _, service := splitGitPath(segments); {
	case service != "":
		r.asGit(&m, service, isPost)
	case isInRepoAPI(segments) || segments[0] == "repos":
	case segments[len(segments)-1] == "graphql":
		r.asGraphQL(&m, isPost)
	case isPost && isAudit(m.Requests[0].Route):
		m.Capability = rawx.Read
	}
	return m
}

func (r Request) mayChangeState() bool {
	return r.Header["Upgrade"] != nil || slices.ContainsFunc(append(r.overrides(), cmp.Or(r.Method, "GET")), func(method string) bool {
		return !slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, method)
	})
}

// overrides returns the methods that many web frameworks would take in place of the request's own.
func (r Request) overrides() (methods []string) {
	for _, name := range []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"} {
		methods = append(methods, r.Header[name]...)
	}
	if r.URL != nil && r.URL.RawQuery != "" {
		methods = append(methods, r.URL.Query()["_method"]...)
	}
	return methods
}

// isAudit reports whether a route is where npm and its kin ask a registry about the packages that they have installed.
func isAudit(route string) bool {
	_, endpoint, _ := strings.Cut(route, "/-/npm/v1/security/")
	return slices.Contains([]string{"advisories/bulk", "audits", "audits/quick"}, endpoint)
}

// segmentsOf returns the decoded parts of a URL's path, or nil if servers could disagree on what it names.
func segmentsOf(address *url.URL) []string {
	if address == nil || address.Opaque != "" {
		return nil
	}
	segments := strings.Split(strings.TrimPrefix(address.EscapedPath(), "/"), "/")
	for i, escaped := range segments {
		segment, err := url.PathUnescape(escaped)
		// Some servers decode twice, or drop what follows a semicolon.
		if err != nil || strings.ContainsAny(segment, "\\\x00") || strings.Contains(segment, "%2") || segment == "" && i < len(segments)-1 {
			return nil
		}
		for part := range strings.SplitSeq(segment, "/") {
			if part, _, _ = strings.Cut(part, ";"); part == "." || part == ".." {
				return nil
			}
		}
		segments[i] = segment
	}
	return segments
}

func routeOf(segments []string) (route string) {
	for _, segment := range segments {
		route += "/" + strings.ReplaceAll(segment, "/", "%2F")
	}
	return route
}
