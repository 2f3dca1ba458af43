package policy

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/rawx"
)

// Request is what a need on a host asks of it, as far as that is known. Grants can be narrowed by each part.
type Request struct {
	// Route is the path of the URL. It is empty if that is not known, or if servers could read it in different ways.
	Route string `json:"route,omitempty"`
	// Repo is the repository, as "owner/name" in lower case, of a request by git or to a forge's API. It may be [NoRepo].
	Repo string `json:"repo,omitempty"`
	// Branch is the one that the request moves, or the full name of another ref. It may be [AnyBranch].
	Branch string `json:"branch,omitempty"`
}

const (
	// NoRepo marks a read of a forge's API that tells nothing of any repository, such as who is logged in.
	NoRepo = "-"
	// AnyBranch marks a request that may move refs which it does not name.
	AnyBranch = "*"
)

// HasRepo reports whether the request is known to concern one repository.
func (r Request) HasRepo() bool { return r.Repo != "" && r.Repo != NoRepo }

// HasBranch reports whether the request names the ref that it moves.
func (r Request) HasBranch() bool { return r.Branch != "" && r.Branch != AnyBranch }

// String returns " in acme/app at main", or as much of it as is known.
func (r Request) String() (words string) {
	if r.HasRepo() {
		words = " in " + r.Repo
	}
	if r.HasBranch() {
		words += " at " + r.Branch
	}
	return words
}

// includes reports whether a yes to the request is one to another. A page leads on to others, so routes do not count.
func (r Request) includes(other Request) bool {
	// A command's text does not show whether a name is a branch's or a tag's.
	return (!r.HasRepo() || other.Repo == r.Repo || other.Repo == NoRepo) &&
		(!r.HasBranch() || slices.Contains([]string{"", r.Branch, "refs/tags/" + r.Branch}, other.Branch))
}

// IsOnLoopback reports whether the resource is this machine, under one of its usual names.
func (n AccessNeed) IsOnLoopback() bool {
	return n.Resource.Kind == rawx.Host && slices.Contains([]string{"localhost", "127.0.0.1", "[::1]", "0.0.0.0"}, n.Resource.Name)
}

// grantsFor returns the grants that apply to a need on a host.
func (q *inquiry) grantsFor(need *AccessNeed) []rawx.Grant {
	// What a call's text does not show, Remit's proxy will see.
	isLeftToProxy := q.circumstances.Confinement.Sandbox == Confined && q.circumstances.JudgesText
	var grants []rawx.Grant
	if !need.Login {
		grants = slices.Clip(q.applicableGrants())
	}
	for _, grant := range q.matched.Grants {
		isCandidate := need.Login && grant.Login || !need.Login && grant.IsNarrowed()
		if isCandidate && grant.applies(q.isConfined()) && grant.takesIn(need, isLeftToProxy) {
			grants = append(grants, grant.Grant)
		}
	}
	return grants
}

// takesIn reports whether a need lies within all that narrows the grant's hosts.
func (g Grant) takesIn(need *AccessNeed, isLeftToProxy bool) bool {
	request, isRead := need.Request, need.Capabilities == rawx.Read
	atPort := g.Ports == nil || slices.Contains(g.Ports, need.Port) || isLeftToProxy && need.Port == 0
	onRoute := g.Routes == nil || matchesAny(g.Routes, request.Route) || isLeftToProxy && request.Route == ""
	// A forge's pages and raw files lie below the repository's name.
	showsPage := func(repo string) bool {
		return matchesAny([]string{"/" + repo + "/**"}, strings.ToLower(request.Route))
	}
	inRepo := g.Repos == nil || request.HasRepo() && matchesAny(g.Repos, request.Repo) ||
		isRead && (request.Repo == NoRepo || request.Repo == "" && slices.ContainsFunc(g.Repos, showsPage) || isLeftToProxy && request == Request{})
	// The proxy cannot ask, so a session's yes to one branch must not stop the question about another.
	awaitsRefs := isLeftToProxy && request.Branch == AnyBranch && need.Capabilities == rawx.Write && !g.isLeave
	onBranch := g.Branches == nil || isRead || request.HasRepo() &&
		(request.Branch == "" || request.HasBranch() && matchesRef(g.Branches, request.Branch) || awaitsRefs)
	return atPort && (need.IsOpening || onRoute && inRepo && onBranch)
}

func matchesAny(patterns []string, name string) bool {
	return name != "" && slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// matchesRef lets a last "*" stand for slashes too, as in git's refspecs. Only a pattern that starts with "refs/" covers tags.
func matchesRef(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return strings.HasPrefix(pattern, "refs/") == strings.HasPrefix(name, "refs/") && wordMatches(pattern, name)
	})
}

// Lacking returns the capabilities of a need that some grants, taken by themselves, do not give.
func Lacking(grants []Grant, need AccessNeed, circumstances Circumstances) rawx.Capabilities {
	circumstances = circumstances.For(need)
	q := inquiry{layer: &layer{matched: Rules{Grants: grants}}, position: circumstances.Confinement.from, circumstances: &circumstances}
	applicable := q.applicableGrants()
	if need.Resource.Kind == rawx.Host {
		applicable = q.grantsFor(&need)
	}
	if need.Explicit {
		applicable = slices.DeleteFunc(applicable, func(g rawx.Grant) bool { return !slices.Contains(g.Hosts.Allow, need.Resource.Name) })
	}
	return rawx.Check(applicable, need.Resource, need.Capabilities).Missing
}
