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

// blame returns the pattern that best accounts for a shift.
func blame(suspects *suspects, need policy.AccessNeed, s shift) string {
	matching := suspects.matching(need.Resource)
	if len(matching) == 0 {
		return need.Resource.Name
	}
	stricter := s.from
	if s.direction == Narrows {
		stricter = s.to
	}
	i := slices.IndexFunc(matching, func(suspect policy.Pattern) bool {
		switch suspect.List {
		case policy.NeverList, policy.ExceptList:
			return stricter == standings[forbidden]
		case policy.ConfirmList:
			return stricter == standings[needsAYes]
		default:
			return stricter == standings[denied] && suspect.Allowed.Contains(need.Capabilities) && (suspect.When == "" || s.isConfined)
		}
	})
	return matching[max(0, i)].Written
}

func (c *comparison) comparePaths() {
	suspects := c.suspects(rawx.Path)
	c.inParts(rawx.Path, suspects.globs(), func(globs []string) {
		lists := c.lists(rawx.Path)
		if c.IsStructural {
			lists = append(lists, []string{everyPath})
		}
		c.tryPaths(lists, globs, suspects)
	})
}

// samplePaths returns a path of each class that the lists tell apart, if a sought glob matches it. Protection is alike in both
// versions, and its patterns would multiply the classes, so one of them counts only once it would hide a class's example.
func (c *comparison) samplePaths(lists [][]string, sought []string) ([]string, error) {
	protection := c.After.Protection()
	hiding := make([][]string, 3)
	for {
		paths, err := sample.Paths(slices.Concat(lists, hiding), func(pattern string) bool { return slices.Contains(sought, pattern) })
		isSettled := true
		for i, patterns := range [][]string{protection.Private, protection.ReadOnly, protection.Config} {
			for _, pattern := range patterns {
				hides := func(name string) bool { return rawx.Resource{Kind: rawx.Path, Name: name}.Matches(pattern) }
				if !slices.Contains(hiding[i], pattern) && slices.ContainsFunc(paths, hides) {
					hiding[i], isSettled = append(hiding[i], pattern), false
				}
			}
		}
		if isSettled || err != nil {
			return paths, err
		}
	}
}

// tryPaths tries the samples of some lists.
func (c *comparison) tryPaths(lists [][]string, sought []string, suspects *suspects) {
	paths, err := c.samplePaths(lists, sought)
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			c.note(Change{Direction: Unknown, What: strings.TrimSpace(line)})
		}
	}
	for _, name := range paths {
		c.compareSecrecy(rawx.Resource{Kind: rawx.Path, Name: name}, suspects)
		for capability := range rawx.All.Each() {
			need := policy.Access(capability, rawx.Resource{Kind: rawx.Path, Name: name})
			// What no agent may write may still go with a folder that is removed whole.
			if capability == rawx.Write && slices.ContainsFunc(c.After.Protection().Config, need.Resource.Matches) {
				need.Discarded = path.Dir(name)
			}
			for _, shift := range c.shifts(need) {
				if shift.leniency() == denied && c.comesWithItsFolder(name) {
					continue
				}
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

// comesWithItsFolder reports whether a file is secret in one version only because that one grants its folder.
// Neither lets the agent have it, so to take the grant away widens nothing.
func (c *comparison) comesWithItsFolder(name string) bool {
	file := rawx.Resource{Kind: rawx.Path, Name: name}
	isGranted := func(p *policy.Policy) bool {
		return slices.ContainsFunc(p.Definition().Folders(), func(folder string) bool { return file.Matches(folder + "**") })
	}
	keptAnywhere := func(p *policy.Policy) (patterns []string) {
		for _, rules := range p.Definition().Stored {
			patterns = slices.Concat(patterns, rules.Never.Paths, rules.Secrets.Files, rules.Never.Except)
		}
		return patterns
	}
	return isGranted(c.Before) != isGranted(c.After) && slices.Equal(keptAnywhere(c.Before), keptAnywhere(c.After)) &&
		slices.ContainsFunc(keptAnywhere(c.After), func(pattern string) bool { return strings.HasPrefix(pattern, policy.Anywhere) })
}

// compareSecrecy reports a file that moves between `never` and `secrets.files`, which refuse alike but have different stand-ins.
func (c *comparison) compareSecrecy(file rawx.Resource, suspects *suspects) {
	was, is := c.Before.SecrecyOf(file), c.After.SecrecyOf(file)
	if was == is || min(was, is) == policy.NotSecret {
		return
	}
	cause := blame(suspects, policy.Access(rawx.Read, file), shift{from: standings[forbidden]})
	c.note(Change{Direction: directionOf(is < was), What: "showing the keys of " + c.shorten(cause), From: yesOrNo(was < is), To: yesOrNo(is < was),
		Example: "run a program that reads such a file in the sandbox"})
}

// plainer returns a need that makes a better example, if one shifts alike: dir/x for dir, and x.pem for .pem.
func (c *comparison) plainer(need policy.AccessNeed, cause string, s shift) policy.AccessNeed {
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
	suspects := c.suspects(kind)
	if len(suspects.all) == 0 && !c.IsStructural {
		return
	}
	all := append(slices.Concat(c.lists(kind)...), "*")
	slices.Sort(all)
	all = slices.Compact(all)
	var names []string
	patterns := map[string]string{}
	for _, pattern := range all {
		if resource := sample.Resource(kind, pattern, all); patterns[resource.Name] == "" {
			names, patterns[resource.Name] = append(names, resource.Name), pattern
		}
	}
	c.inParts(kind, names, func(names []string) {
		slices.SortFunc(names, func(a, b string) int { return strings.Compare(patterns[a], patterns[b]) })
		for _, name := range names {
			c.tryName(rawx.Resource{Kind: kind, Name: name}, patterns[name], suspects)
		}
	})
}

// tryName tries the host or endpoint that stands for a pattern.
func (c *comparison) tryName(resource rawx.Resource, pattern string, suspects *suspects) {
	name := "the endpoint " + resource.Name
	if resource.Kind == rawx.Host {
		name = "https://" + resource.Name + "/"
	}
	for capability := range rawx.All.Each() {
		need := policy.Access(capability, resource)
		shifts := c.shifts(need)
		for _, shift := range shifts {
			c.record(shift, need, "on the "+string(resource.Kind)+" "+blame(suspects, need, shift), "", exampleOn(capability, name))
		}
		if resource.Kind == rawx.Host {
			c.trySpecialHost(need, shifts, pattern, exampleOn(capability, name))
		}
	}
}

// trySpecialHost records the shifts of a need on a host that go otherwise than its usual ones:
// no wildcard covers a private address, what a page loads by itself heeds only denies, and a grant may be narrowed or lend a login.
func (c *comparison) trySpecialHost(need policy.AccessNeed, usual []shift, pattern, example string) {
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
	login := need
	login.Login = true
	try(login, "with your login")
	for _, grant := range slices.Concat(c.Before.NarrowedGrants(), c.After.NarrowedGrants()) {
		if !slices.ContainsFunc(grant.Hosts.Allow, need.Resource.Matches) {
			continue
		}
		for _, narrowed := range sample.Requests(need, grant) {
			circumstance := sample.Describe(narrowed)
			if try(narrowed, circumstance); len(c.shifts(narrowed)) == 0 {
				private := narrowed
				private.Explicit = true
				try(private, circumstance+" of a private address")
				narrowed.Login = true
				try(narrowed, circumstance+" with your login")
			}
		}
	}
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
	return text.ShortPath(name, slices.Concat(c.After.Projects(), c.Before.Projects()), home)
}
