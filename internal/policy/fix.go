package policy

import (
	"fmt"
	"hash/fnv"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// NarrowestRelation returns the one of a requirement's permissions that gives the least besides.
func NarrowestRelation(anyOf rebac.Requirement) rebac.Permission {
	if anyOf[0].Object.Type == rebac.Group {
		return anyOf[len(anyOf)-1]
	}
	return anyOf[0]
}

// narrowestGrant returns the grant of just these capabilities on just one resource
// of the need's, or on all below it if it is the root of a recursive call.
func (n AccessNeed) narrowestGrant(capabilities rawx.Capabilities, resource rawx.Resource) Grant {
	grant, name, recursive := Grant{Grant: rawx.Grant{Allowed: capabilities}}, resource.Name, n.isRoot(resource)
	if grant.narrowTo(n); grant.Ports != nil {
		name += fmt.Sprint(":", n.Port)
	}
	grant.ID = grantID(capabilities, path.Join(slices.Concat([]string{name}, grant.Repos, grant.Branches)...), recursive)
	switch resource.Kind {
	case rawx.Host:
		grant.Hosts.Allow = []string{resource.Name}
	case rawx.Endpoint:
		grant.Endpoints.Allow = []string{resource.Name}
	default:
		pattern := text.EscapeGlob(resource.Name)
		if recursive {
			pattern = path.Join(pattern, "**")
		}
		grant.Paths.Allow = []string{pattern}
	}
	return grant
}

// keepingCarveOuts returns a grant on a whole folder without what the layer's own grants carve out of it.
func (l *layer) keepingCarveOuts(grant Grant) Grant {
	if len(grant.Paths.Allow) == 0 || !strings.HasSuffix(grant.Paths.Allow[0], "/**") {
		return grant
	}
	folder, _ := text.SplitGlob(grant.Paths.Allow[0])
	for _, other := range l.matched.Grants {
		for _, pattern := range other.Paths.Deny {
			// A person who is asked about a carved-out folder itself means that one.
			root, _ := text.SplitGlob(pattern)
			if (fspath.Within(path.Join("/", folder), root) || fspath.Within(path.Join("/", root), folder)) && !(rawx.Resource{Kind: rawx.Path, Name: folder}).Matches(pattern) {
				grant.Paths.Deny = appendNew(grant.Paths.Deny, pattern)
			}
		}
	}
	return grant
}

// SuggestedID names a grant after all that it gives, so that two which differ in anything get different ids.
func (g Grant) SuggestedID() string {
	names := slices.Concat(g.Paths.Allow, g.Hosts.Allow, g.Endpoints.Allow)
	name := strings.TrimSuffix(strings.TrimSuffix(strings.Join(names, ","), "/**"), "/.")
	return grantID(g.Allowed, fmt.Sprint(names, g.When, g.DescribeRequests(), "/", path.Base(name)), false)
}

// grantID names a grant after its resource. The digest keeps two files of one name from being given the same id.
func grantID(capabilities rawx.Capabilities, name string, recursive bool) string {
	digest := fnv.New32a()
	fmt.Fprint(digest, capabilities, name, recursive)
	label := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(abridge(path.Base(name))))
	return strings.TrimLeft(fmt.Sprintf("%s-%04x", strings.TrimRight(label, "-"), digest.Sum32()&0xffff), "-")
}

// GrantRelationCommand returns the command line that gives a subject a permission.
func GrantRelationCommand(subject rebac.Entity, p rebac.Permission) string {
	object := p.Object.String()
	// Unquoted, as the relations spec writes it, a trailing * matches no file and so reaches the command.
	if stem := strings.TrimSuffix(object, "*"); text.ShellWord(stem) != stem {
		object = text.ShellWord(object)
	}
	return fmt.Sprintf("remit permissions grant %s %s %s", text.ShellWord(subject.String()), p.Relation, object)
}

// AddGrantCommand returns the command line that gives an agent a grant.
func AddGrantCommand(agent string, grant Grant) string {
	words := []string{"remit grants add", text.ShellWord("agent:" + agent), "--id", text.ShellWord(grant.ID)}
	add := func(kind rawx.Kind, scope rawx.Scope) {
		for _, pattern := range scope.Allow {
			if kind == rawx.Path && pattern == "/" {
				pattern = "/." // With a last slash, it would mean all that is in the folder too.
			}
			words = append(words, "--"+string(kind), text.ShellWord(pattern))
		}
	}
	add(rawx.Path, grant.Paths)
	for _, pattern := range grant.Paths.Deny {
		words = append(words, "--deny", text.ShellWord(pattern))
	}
	add(rawx.Host, grant.Hosts)
	for _, port := range grant.Ports {
		words = append(words, "--port", fmt.Sprint(port))
	}
	narrow := func(flag string, patterns []string) {
		for _, pattern := range patterns {
			words = append(words, flag, text.ShellWord(pattern))
		}
	}
	narrow("--route", grant.Routes)
	narrow("--repo", grant.Repos)
	narrow("--branch", grant.Branches)
	if grant.Login {
		words = append(words, "--login")
	}
	add(rawx.Endpoint, grant.Endpoints)
	return strings.Join(append(words, "--allow", grant.Allowed.String()), " ")
}
