package lint

import (
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

// findUndoneDenies reports each grant of the file's that denies what another allows, and returns their ids.
func (l *linter) findUndoneDenies() map[string]bool {
	undone := map[string]bool{}
	for _, kind := range kinds {
		var allowing sample.Index[int]
		var forbidding sample.Index[string]
		for j, other := range l.own.Grants {
			for _, pattern := range policy.ScopeOf(&other.Grant, kind).Allow {
				allowing.Add(sample.StemOf(kind, pattern), j)
			}
		}
		for _, pattern := range map[rawx.Kind][]string{rawx.Path: l.own.Never.Paths, rawx.Host: l.own.Never.Hosts}[kind] {
			forbidding.Add(sample.StemOf(kind, pattern), pattern)
		}
		for i, grant := range l.own.Grants[:len(l.agent.Rules.Grants)] {
			var others []int
			var never []string
			for _, pattern := range policy.ScopeOf(&grant.Grant, kind).Deny {
				stem := sample.StemOf(kind, pattern)
				others, never = slices.AppendSeq(others, allowing.Near(stem)), slices.AppendSeq(never, forbidding.Near(stem))
			}
			slices.Sort(others)
			slices.Sort(never)
			never = slices.Compact(never)
			for _, j := range slices.Compact(others) {
				if other := l.own.Grants[j].Grant; i != j && grant.Allowed&other.Allowed != 0 &&
					l.reportUndone(place{"grants"}.at(i).under(string(kind)+"s", deny), grant.Grant, other, l.samples(kind, grant.Grant, other, never)) {
					undone[grant.ID] = true
				}
			}
		}
	}
	return undone
}

// samples returns a resource of each class that two grants tell apart and the other allows, bar those under `never`.
func (l *linter) samples(kind rawx.Kind, grant, other rawx.Grant, never []string) (resources []rawx.Resource) {
	first, second := policy.ScopeOf(&grant, kind), policy.ScopeOf(&other, kind)
	lists := [][]string{first.Allow, first.Deny, second.Allow, second.Deny, never}
	if kind == rawx.Path {
		// What a search that gives up has found is still worth reporting.
		names, _ := sample.Paths(append(lists, l.own.Never.Except), func(pattern string) bool { return slices.Contains(second.Allow, pattern) })
		for _, name := range names {
			resources = append(resources, rawx.Resource{Kind: kind, Name: name})
		}
	} else {
		all := slices.Concat(lists...)
		slices.Sort(all)
		for _, pattern := range all {
			resources = append(resources, sample.Resource(kind, pattern, all))
		}
	}
	return slices.DeleteFunc(resources, func(resource rawx.Resource) bool {
		need := policy.AccessNeed{Capabilities: rawx.Read, Resource: resource, Suspected: true}
		return other.Evaluate(resource) != rawx.Allowed || l.policy.Objects(need, policy.Circumstances{})
	})
}

func (l *linter) reportUndone(where place, grant, other rawx.Grant, resources []rawx.Resource) bool {
	shared := grant.Allowed & other.Allowed
	isCarvedOut := func(resource rawx.Resource) bool { return grant.Evaluate(resource) == rawx.Denied }
	i := slices.IndexFunc(resources, isCarvedOut)
	if i < 0 {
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
		!slices.ContainsFunc(resources, func(resource rawx.Resource) bool { return !isCarvedOut(resource) })
	return true
}
