package lint

import (
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

// findUndoneDenies reports each grant that denies what another allows, and returns their ids.
func (l *linter) findUndoneDenies() (undone []string) {
	for _, kind := range kinds {
		resources := l.samples(kind)
		for i, grant := range l.own.Grants {
			for j, other := range l.own.Grants {
				if i != j && l.reportUndone(place{"grants"}.at(i).under(string(kind)+"s", "deny"), grant.Grant, other.Grant, resources) {
					undone = append(undone, grant.ID)
				}
			}
		}
	}
	return undone
}

// samples returns a resource of each class that the grants tell apart, bar those under `never`.
func (l *linter) samples(kind rawx.Kind) (resources []rawx.Resource) {
	var lists [][]string
	var denied []string
	for _, grant := range l.own.Grants {
		scope := policy.ScopeOf(&grant.Grant, kind)
		lists, denied = append(lists, scope.Allow, scope.Deny), append(denied, scope.Deny...)
	}
	switch {
	case denied == nil:
	case kind == rawx.Path:
		// What a search that gives up has found is still worth reporting.
		names, _ := sample.Paths(append(lists, l.own.Never.Paths, l.own.Never.Except), func(string) bool { return true })
		for _, name := range names {
			resources = append(resources, rawx.Resource{Kind: kind, Name: name})
		}
	default:
		all := slices.Concat(append(lists, l.own.Never.Hosts)...)
		slices.Sort(all)
		for _, pattern := range all {
			resources = append(resources, sample.Resource(kind, pattern, all))
		}
	}
	return slices.DeleteFunc(resources, func(resource rawx.Resource) bool {
		need := policy.AccessNeed{Capabilities: rawx.Read, Resource: resource, Suspected: true}
		return l.policy.Objects(need, policy.Circumstances{})
	})
}

func (l *linter) reportUndone(where place, grant, other rawx.Grant, resources []rawx.Resource) bool {
	shared := grant.Allowed & other.Allowed
	isCarvedOut := func(resource rawx.Resource) bool { return grant.Evaluate(resource) == rawx.Denied }
	isGiven := func(resource rawx.Resource) bool { return other.Evaluate(resource) == rawx.Allowed }
	i := slices.IndexFunc(resources, func(resource rawx.Resource) bool { return isCarvedOut(resource) && isGiven(resource) })
	if shared == 0 || i < 0 {
		return false
	}
	advice := "deny it there too"
	if resources[i].Kind != rawx.Endpoint {
		advice += ", or list it under never"
	}
	finding := l.report(UndoneDeny, where, "the grant %s denies %s, but the grant %s allows %s on it: %s",
		grant.ID, l.shorten(resources[i].Name), other.ID, strings.Join(shared.Names(), ", "), advice)
	// A grant of less, on nothing but what is carved out, reads as an exception that is meant.
	finding.IsNote = shared != grant.Allowed &&
		!slices.ContainsFunc(resources, func(resource rawx.Resource) bool { return isGiven(resource) && !isCarvedOut(resource) })
	return true
}
