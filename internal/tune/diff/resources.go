package diff

import (
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

// role is the part that a list of patterns plays. A pattern that keeps its role cannot make a difference.
type role struct {
	layer int
	list  listKind
	grant string
	// namesakes counts the earlier grants of the same id.
	namesakes int
	allowed   rawx.Capabilities
	when      policy.Condition
}

type listKind int

const (
	allowList listKind = iota
	denyList
	neverList
	exceptList
	confirmList
)

type roleList struct {
	role
	patterns []string
}

func (s side) lists(kind rawx.Kind) (lists []roleList) {
	for i, layer := range s.layers {
		namesakes := map[string]int{}
		for _, grant := range layer.Grants {
			scope := map[rawx.Kind]rawx.Scope{rawx.Path: grant.Paths, rawx.Host: grant.Hosts, rawx.Endpoint: grant.Endpoints}[kind]
			allow := role{i, allowList, grant.ID, namesakes[grant.ID], grant.Allowed, grant.When}
			deny := allow
			deny.list = denyList
			lists = append(lists, roleList{allow, scope.Allow}, roleList{deny, scope.Deny})
			namesakes[grant.ID]++
		}
		add := func(list listKind, patterns []string) {
			lists = append(lists, roleList{role{layer: i, list: list}, patterns})
		}
		switch kind {
		case rawx.Path:
			add(neverList, layer.Never.Paths)
			add(exceptList, layer.Never.Except)
			add(confirmList, layer.Confirm.Writes)
		case rawx.Host:
			add(neverList, layer.Never.Hosts)
		}
	}
	return lists
}

// suspect is a pattern in a role that it has in only one of the policies.
type suspect struct {
	role
	pattern string
}

// patterns returns the lists of both policies, and the patterns that could make a difference, the most specific first.
func (c *comparison) patterns(kind rawx.Kind) (lists [][]string, suspects []suspect) {
	const inBoth = 0b11
	sides := map[suspect]int{}
	for i, side := range []side{c.old, c.current} {
		for _, list := range side.lists(kind) {
			lists = append(lists, list.patterns)
			for _, pattern := range list.patterns {
				suspects = append(suspects, suspect{list.role, pattern})
				sides[suspects[len(suspects)-1]] |= 1 << i
			}
		}
	}
	suspects = slices.DeleteFunc(suspects, func(s suspect) bool { return sides[s] == inBoth && !c.isStructural })
	slices.SortStableFunc(suspects, func(a, b suspect) int { return len(b.pattern) - len(a.pattern) })
	return lists, suspects
}

// blame returns the pattern that best accounts for a shift.
func blame(suspects []suspect, need policy.Need, s shift) string {
	matching := slices.DeleteFunc(slices.Clone(suspects), func(suspect suspect) bool { return !need.Resource.Matches(suspect.pattern) })
	if len(matching) == 0 {
		return need.Resource.Name
	}
	stricter := s.from
	if s.direction == Narrows {
		stricter = s.to
	}
	i := slices.IndexFunc(matching, func(suspect suspect) bool {
		switch suspect.list {
		case neverList, exceptList:
			return stricter == standings[forbidden]
		case confirmList:
			return stricter == standings[needsAYes]
		default:
			return stricter == standings[denied] && suspect.allowed.Contains(need.Capabilities) && (suspect.when == "" || s.isConfined)
		}
	})
	return matching[max(0, i)].pattern
}

func (c *comparison) comparePaths() {
	lists, suspects := c.patterns(rawx.Path)
	if c.isStructural {
		lists, suspects = append(lists, []string{"/**"}), append(suspects, suspect{pattern: "/**"})
	}
	if len(suspects) == 0 {
		return
	}
	protection := c.current.policy.Protection
	c.tryPaths(append(lists, protection.Private, protection.ReadOnly, policy.ProtectedConfig()), suspects)
}

// tryPaths tries a path of each class that the lists tell apart, if a suspect matches it.
func (c *comparison) tryPaths(lists [][]string, suspects []suspect) {
	sought := map[string]bool{}
	for _, suspect := range suspects {
		sought[suspect.pattern] = true
	}
	paths, err := sample.Paths(lists, func(pattern string) bool { return sought[pattern] })
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			c.note(Change{Direction: Unknown, What: strings.TrimSpace(line)})
		}
	}
	for _, name := range paths {
		for capability := range rawx.All.Each() {
			need := policy.Access(capability, rawx.Resource{Kind: rawx.Path, Name: name})
			// What no agent may write may still go with a folder that is removed whole.
			if capability == rawx.Write && slices.ContainsFunc(policy.ProtectedConfig(), need.Resource.Matches) {
				need.Discarded = path.Dir(name)
			}
			for _, shift := range c.shifts(need) {
				cause, preposition := blame(suspects, need, shift), "on "
				if strings.HasSuffix(cause, "/**") {
					preposition = "in "
				}
				plainer := c.plainer(need, cause, shift)
				c.record(shift, plainer, preposition+c.shorten(cause), "", exampleOn(capability, c.shorten(plainer.Resource.Name)))
			}
		}
	}
}

// plainer returns a need that makes a better example, if one shifts alike: dir/x for dir, and x.pem for .pem.
func (c *comparison) plainer(need policy.Need, cause string, s shift) policy.Need {
	other := need
	switch folder, name := path.Split(need.Resource.Name); {
	case strings.HasSuffix(cause, "/**") && name != sample.Filler:
		other.Resource.Name = path.Join(folder, name, sample.Filler)
	case strings.HasPrefix(path.Base(cause), "*."):
		other.Resource.Name = folder + sample.Filler + name
	default:
		return need
	}
	if slices.Contains(c.shifts(other), s) {
		return other
	}
	return need
}

// compareNames compares the rules on hosts, or on endpoints.
func (c *comparison) compareNames(kind rawx.Kind) {
	lists, suspects := c.patterns(kind)
	if len(suspects) == 0 && !c.isStructural {
		return
	}
	all := append(slices.Concat(lists...), "*")
	slices.Sort(all)
	all = slices.Compact(all)
	for _, pattern := range all {
		resource := sample.Resource(kind, pattern, all)
		name := "the endpoint " + resource.Name
		if kind == rawx.Host {
			name = "https://" + resource.Name + "/"
		}
		for capability := range rawx.All.Each() {
			need := policy.Access(capability, resource)
			shifts := c.shifts(need)
			for _, shift := range shifts {
				c.record(shift, need, "on the "+string(kind)+" "+blame(suspects, need, shift), "", exampleOn(capability, name))
			}
			if kind == rawx.Host {
				c.trySpecialHost(need, shifts, pattern, exampleOn(capability, name))
			}
		}
	}
}

// trySpecialHost records the shifts of a need on a host that go otherwise than its usual ones:
// no wildcard covers a private address, and what a page loads by itself heeds only denies.
func (c *comparison) trySpecialHost(need policy.Need, usual []shift, pattern, example string) {
	try := func(special policy.Need, circumstance string) {
		for _, shift := range c.shifts(special) {
			if !hasDirection(usual, shift.direction) {
				c.record(shift, special, "on the host "+pattern+" "+circumstance, "", example)
			}
		}
	}
	explicit, incidental := need, need
	explicit.Explicit, incidental.Incidental = true, true
	try(explicit, "at a private address")
	try(incidental, "when a page loads from it")
}

func exampleOn(capability rawx.Capabilities, name string) string {
	switch capability {
	case rawx.Action:
		return "an action on " + name
	case rawx.Execute:
		return "execute code on " + name
	default:
		return capability.String() + " " + name
	}
}

// shorten writes a path or pattern as a policy file would.
func (c *comparison) shorten(name string) string {
	home, _ := os.UserHomeDir()
	return text.ShortPath(name, slices.Concat(c.current.policy.Projects, c.old.policy.Projects), home)
}
