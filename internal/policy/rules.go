package policy

import (
	"slices"
	"time"

	"example.com/remit/rawx"
)

// Mode says what becomes of a call that the policy does not permit.
type Mode string

const (
	// Enforce denies it.
	Enforce Mode = "enforce"
	// Ask has the client prompt for it.
	Ask Mode = "ask"
	// Observe only logs it.
	Observe Mode = "observe"
)

// Rules is all of an agent's policy but its relations. As stored, a path
// pattern is absolute or starts with "./", "../" or "~/".
type Rules struct {
	Mode    Mode        `json:"mode,omitempty"`
	Sandbox SandboxMode `json:"sandbox,omitempty"`
	Grants  []Grant     `json:"grants,omitempty"`
	Never   Never       `json:"never,omitzero"`
	Confirm Confirm     `json:"confirm,omitzero"`
	Secrets Secrets     `json:"secrets,omitzero"`
	// Unconfined are the commands that get the user's keys in a confined call.
	Unconfined []string `json:"unconfined,omitempty"`
	// Env names the variables that reach the sandbox though they hold credentials.
	Env []string `json:"env,omitempty"`
	// Programs are those that the policy file describes, for all of its agents alike.
	Programs []Program `json:"programs,omitempty"`
	// ToolClasses are the policy file's entries for the tools of MCP servers.
	ToolClasses []ToolClass `json:"toolClasses,omitempty"`
}

// With returns the rules with the grants and restrictions of more added.
func (r Rules) With(more Rules) Rules {
	r.Grants = slices.Concat(r.Grants, more.Grants)
	r.Never = Never{
		Paths:    slices.Concat(r.Never.Paths, more.Never.Paths),
		Except:   slices.Concat(r.Never.Except, more.Never.Except),
		Hosts:    slices.Concat(r.Never.Hosts, more.Never.Hosts),
		Commands: slices.Concat(r.Never.Commands, more.Never.Commands),
	}
	r.Confirm = Confirm{
		Commands: slices.Concat(r.Confirm.Commands, more.Confirm.Commands),
		Writes:   slices.Concat(r.Confirm.Writes, more.Confirm.Writes),
	}
	r.Secrets = Secrets{
		Files:  slices.Concat(r.Secrets.Files, more.Secrets.Files),
		Reveal: slices.Concat(r.Secrets.Reveal, more.Secrets.Reveal),
		Send:   slices.Concat(r.Secrets.Send, more.Secrets.Send),
	}
	return r
}

// GrantsBesides returns the grants whose id none of some others has.
func GrantsBesides(grants, others []Grant) []Grant {
	return slices.DeleteFunc(slices.Clone(grants), func(grant Grant) bool {
		return slices.ContainsFunc(others, func(other Grant) bool { return other.ID == grant.ID })
	})
}

// GrantsThatApply returns the grants whose condition holds, without the hosts that they give only for some requests.
func (r Rules) GrantsThatApply(confined bool) []rawx.Grant {
	grants := make([]rawx.Grant, 0, len(r.Grants))
	for _, grant := range r.Grants {
		if grant.IsNarrowed() {
			grant.Hosts = rawx.Scope{}
		}
		if grant.applies(confined) {
			grants = append(grants, grant.Grant)
		}
	}
	return grants
}

func (g Grant) applies(confined bool) bool { return g.When == "" || g.When == Sandboxed && confined }

// MapPaths returns the rules with each list of path patterns replaced: by
// opening if it lets something through, by closing if it holds something back.
func (r Rules) MapPaths(opening, closing func(patterns []string) []string) Rules {
	r.Grants = slices.Clone(r.Grants)
	for i, grant := range r.Grants {
		r.Grants[i].Paths = rawx.Scope{Allow: opening(grant.Paths.Allow), Deny: closing(grant.Paths.Deny)}
	}
	r.Never.Paths, r.Never.Except = closing(r.Never.Paths), opening(r.Never.Except)
	r.Confirm.Writes, r.Secrets.Files = closing(r.Confirm.Writes), closing(r.Secrets.Files)
	return r
}

// CoveringFolders returns the rules as they are matched: a pattern that holds a folder back does so with all in it,
// and `secrets.files` follows `never.paths` in one list.
func (r Rules) CoveringFolders() Rules {
	r.Never.Paths, r.Secrets.Files = slices.Concat(r.Never.Paths, r.Secrets.Files), nil
	return r.MapPaths(func(patterns []string) []string { return patterns }, func(patterns []string) []string {
		covering := make([]string, len(patterns))
		for i, pattern := range patterns {
			covering[i] = WithContents(pattern)
		}
		return covering
	})
}

// Grant is a RAWX grant that may be conditional.
type Grant struct {
	rawx.Grant
	When Condition `json:"when,omitempty"`
	// Ports, Routes, Repos and Branches each narrow its hosts to some requests, if they are set.
	Ports    []uint16 `json:"ports,omitempty"`
	Routes   []string `json:"routes,omitempty"`
	Repos    []string `json:"repos,omitempty"`
	Branches []string `json:"branches,omitempty"`
	// Login has the proxy add the person's login to the requests that the grant covers.
	Login bool `json:"login,omitempty"`
	// Public marks folders of packages, tools or scratch files, where the name of a secret file means nothing.
	Public bool `json:"public,omitempty"`
	// Expires is when the store stops handing the grant out. It is zero for one that lasts.
	Expires time.Time `json:"expires,omitzero"`

	// isLeave marks one that a yes has given for a session.
	isLeave bool
}

// Condition limits the calls that a grant applies to. The zero Condition is always true.
type Condition string

// Sandboxed holds for calls that run confined.
const Sandboxed Condition = "sandboxed"

// Never lists what no grant, mode or approval permits.
type Never struct {
	Paths []string `json:"paths,omitempty"`
	// Except takes paths back out of Paths. It grants nothing.
	Except   []string `json:"except,omitempty"`
	Hosts    []string `json:"hosts,omitempty"`
	Commands []string `json:"commands,omitempty"`
}

// Covers reports whether a host or path is forbidden.
func (n Never) Covers(resource rawx.Resource) bool { return n.index(resource) >= 0 }

// index returns the position of the pattern that forbids a resource, or -1. Each name
// of a path stands alone, so a link with an excepted name opens nothing.
func (n Never) index(resource rawx.Resource) int {
	if resource.Kind != rawx.Path {
		return slices.IndexFunc(n.patternsFor(resource.Kind), resource.Matches)
	}
	for _, name := range append([]string{resource.Name}, resource.Aliases...) {
		file := rawx.Resource{Kind: rawx.Path, Name: name, FoldCase: resource.FoldCase}
		if i := slices.IndexFunc(n.Paths, file.MatchesAnyName); i >= 0 && !slices.ContainsFunc(n.Except, file.Matches) {
			return i
		}
	}
	return -1
}

func (n Never) patternsFor(kind rawx.Kind) []string {
	switch kind {
	case rawx.Path:
		return n.Paths
	case rawx.Host:
		return n.Hosts
	default:
		return nil
	}
}

// Confirm lists what a person must agree to each time, though it is permitted.
type Confirm struct {
	Commands []string `json:"commands,omitempty"`
	Writes   []string `json:"writes,omitempty"`
}
