package console

import (
	"maps"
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
	near := slices.Collect(m.near[pattern.kind].Near(sample.StemOf(pattern.kind, pattern.Glob)))
	if pattern.kind == rawx.Path {
		return m.pathExamples(pattern.Glob, near)
	}
	var all []string
	for _, other := range near {
		all = append(all, other.Glob)
	}
	slices.Sort(all)
	for _, other := range all {
		if resource := sample.Resource(pattern.kind, other, all); resource.Matches(pattern.Glob) {
			examples = append(examples, resource)
		}
	}
	return examples, len(examples) > 0
}

// pathExamples combines the grants' lists in every way. The other lists override them whatever they say,
// so each of their many patterns is held against the row alone, until one is seen to take effect.
func (m *rowMaker) pathExamples(glob string, near []rowPattern) (examples []rawx.Resource, isComplete bool) {
	isComplete = true
	add := func(lists ...[]string) (added []rawx.Resource) {
		names, err := sample.Paths(append(lists, []string{glob}), func(other string) bool { return other == glob })
		for _, name := range names {
			added = append(added, rawx.Resource{Kind: rawx.Path, Name: name})
		}
		examples, isComplete = append(examples, added...), isComplete && err == nil
		return added
	}
	ofGrants, isSeen := map[policy.Role][]string{}, map[policy.Role]bool{}
	for _, other := range near {
		switch effect, overrides := effects[other.List]; {
		case !overrides:
			ofGrants[other.Role] = append(ofGrants[other.Role], other.Glob)
		case !isSeen[other.Role]:
			isSeen[other.Role] = slices.ContainsFunc(add([]string{other.Glob}), func(example rawx.Resource) bool {
				return example.Matches(other.Glob) && m.decide(policy.Access(rawx.Write, example)) == effect
			})
		}
	}
	add(slices.SortedFunc(maps.Values(ofGrants), slices.Compare)...)
	return examples, isComplete && len(examples) > 0
}

// effects are what the lists that override the grants do to a write. What an exception does depends on the grants.
var effects = map[policy.List]outcomeKind{
	policy.ConfirmList: needsAYes, policy.NeverList: forbidden, policy.ExceptList: "", policy.PrivateList: protected, policy.ReadOnlyList: protected,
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
