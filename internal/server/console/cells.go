package console

import (
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

// cell holds each outcome that one capability has somewhere in a row, the most permissive first.
type cell []outcomeKind

type outcomeKind string

const (
	allowed       outcomeKind = "allowed"
	sandboxedOnly outcomeKind = "sandboxed"
	needsAYes     outcomeKind = "confirm"
	denied        outcomeKind = "denied"
	forbidden     outcomeKind = "never"
	protected     outcomeKind = "protected"
)

var byPermissiveness = []outcomeKind{allowed, sandboxedOnly, needsAYes, denied, forbidden, protected}

// cellsOf decides an example of each class of resources that a pattern matches. It returns nil if they are too many to find.
func (m *rowMaker) cellsOf(pattern rowPattern) (cells []cell) {
	examples, isComplete := m.examples(pattern)
	if !isComplete {
		return nil
	}
	for capability := range rawx.All.Each() {
		found := map[outcomeKind]bool{}
		for _, resource := range examples {
			for _, need := range m.requests(pattern, policy.Access(capability, resource)) {
				found[m.decide(need)] = true
			}
		}
		cells = append(cells, slices.DeleteFunc(slices.Clone(byPermissiveness), func(kind outcomeKind) bool { return !found[kind] }))
	}
	return cells
}

func (m *rowMaker) examples(pattern rowPattern) (examples []rawx.Resource, isComplete bool) {
	stem := sample.StemOf(pattern.kind, pattern.Glob)
	lists, places := [][]string{{pattern.Glob}}, map[policy.Role]int{}
	for other := range m.near[pattern.kind].Near(stem) {
		if places[other.Role] == 0 {
			places[other.Role], lists = len(lists), append(lists, nil)
		}
		lists[places[other.Role]] = append(lists[places[other.Role]], other.Glob)
	}
	if pattern.kind == rawx.Path {
		names, err := sample.Paths(lists, func(glob string) bool { return glob == pattern.Glob })
		for _, name := range names {
			examples = append(examples, rawx.Resource{Kind: rawx.Path, Name: name})
		}
		return examples, err == nil && len(names) > 0
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
	for _, other := range all {
		if resource := sample.Resource(pattern.kind, other, all); resource.Matches(pattern.Glob) {
			examples = append(examples, resource)
		}
	}
	return examples, len(examples) > 0
}

// requests returns a need on a host as each request that a grant singles out. A narrowed grant's own row is about its requests alone.
func (m *rowMaker) requests(pattern rowPattern, need policy.AccessNeed) []policy.AccessNeed {
	needs := []policy.AccessNeed{need}
	for _, grant := range m.policy.NarrowedGrants() {
		switch {
		case pattern.kind != rawx.Host || !slices.ContainsFunc(grant.Hosts.Allow, need.Resource.Matches):
		case grant.ID == pattern.Grant:
			return sample.Requests(need, grant)
		default:
			needs = append(needs, sample.Requests(need, grant)...)
		}
	}
	return needs
}

func (m *rowMaker) decide(need policy.Need) outcomeKind {
	objections := func(confinement policy.Confinement) []policy.Objection {
		return m.policy.Decide([]policy.Need{need}, policy.Circumstances{Confinement: confinement}).Objections
	}
	found := objections(policy.Confinement{})
	switch {
	case len(found) == 0:
		return allowed
	case slices.ContainsFunc(found, func(o policy.Objection) bool { return o.Ground == policy.SelfProtection }):
		return protected
	case slices.ContainsFunc(found, func(o policy.Objection) bool { return o.Ground.IsFinal() }):
		return forbidden
	case !slices.ContainsFunc(found, func(o policy.Objection) bool { return o.Ground != policy.ConfirmRule }):
		return needsAYes
	case len(objections(policy.InSandbox())) == 0:
		return sandboxedOnly
	default:
		return denied
	}
}
