package search

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Trees fills in, for each recursive need, the reached files that the policy objects to.
func Trees(p *policy.Policy, needs []policy.Need, circumstances policy.Circumstances) []policy.Need {
	var names *notableNames
	for i, need := range needs {
		if need.Tree == nil || IsLeftToKernel(need, circumstances) || p.IsUnbound() {
			continue
		}
		if names == nil {
			names = newNotableNames(p.PathPatterns())
		}
		found, err := searchTree(sieve{names, p, need, circumstances})
		if err != nil {
			needs = append(needs, policy.Refuse(err))
		}
		tree := *need.Tree
		tree.Found, needs[i].Tree = found, &tree
	}
	return needs
}

// IsLeftToKernel is true of a read in the sandbox: the refused files are hidden there, so it goes ahead.
func IsLeftToKernel(need policy.Need, circumstances policy.Circumstances) bool {
	return circumstances.Confined && need.Capabilities == rawx.Read
}

func searchTree(s sieve) ([]rawx.Resource, error) {
	found, err := Tree(s.need, s)
	if err != nil || len(found) < MaxFound || s.circumstances.AsIfEnforcing || s.need.Suspected {
		return found, err
	}
	// The search stopped early. A person may wave through what it found, so look for what no one may.
	s.need.Suspected = true
	forbidden, err := Tree(s.need, s)
	found = slices.DeleteFunc(found, s.Objects)
	return append(forbidden, found...), err
}

// sieve is the policy's view of the files that one need reaches.
type sieve struct {
	*notableNames
	policy        *policy.Policy
	need          policy.Need
	circumstances policy.Circumstances
}

func (s sieve) Objects(file rawx.Resource) bool {
	need := policy.Need{Capabilities: s.need.Capabilities, Resource: file, Suspected: s.need.Suspected, Discarded: s.need.Discarded}
	return len(policy.Decide(s.policy, []policy.Need{need}, s.circumstances).Objections) > 0
}

func (s sieve) Clears(folder rawx.Resource) bool {
	return s.need.Capabilities == rawx.Read && s.policy.PlainlyReadsAll(folder, s.circumstances.Confined)
}

// notableNames holds every segment of the policy's patterns but "**". A name
// that matches none of them can only be swallowed by a "**", and so cannot
// change a verdict. That spares almost every file of a large tree the full decision.
type notableNames struct {
	all      bool
	literals map[string]bool
	globs    []segmentGlob
}

// segmentGlob carries the literal ends of a glob, which rule out most names cheaply.
type segmentGlob struct{ glob, prefix, suffix string }

func newNotableNames(patterns []string) *notableNames {
	const syntax = `*?[]{}\`
	names := &notableNames{literals: map[string]bool{}}
	for _, pattern := range patterns {
		// Folding both sides errs towards notable where case is ignored.
		for segment := range strings.SplitSeq(text.Fold(pattern), "/") {
			first, last := strings.IndexAny(segment, syntax), strings.LastIndexAny(segment, syntax)
			switch {
			case segment == "**":
			case first < 0:
				names.literals[segment] = true
			case !doublestar.ValidatePattern(segment) || strings.Contains(segment, "["):
				// Braces that span folders, and classes that lower case would alter, defeat the shortcut.
				names.all = true
			default:
				if glob := (segmentGlob{segment, segment[:first], segment[last+1:]}); !slices.Contains(names.globs, glob) {
					names.globs = append(names.globs, glob)
				}
			}
		}
	}
	return names
}

func (n *notableNames) Notable(name string) bool {
	name = text.Fold(name)
	return n.all || n.literals[name] || slices.ContainsFunc(n.globs, func(g segmentGlob) bool {
		return strings.HasPrefix(name, g.prefix) && strings.HasSuffix(name, g.suffix) && doublestar.MatchUnvalidated(g.glob, name)
	})
}

// Refuses returns the test of whether a policy objects to a need on one of the files that it reaches.
func Refuses(p *policy.Policy, need policy.Need, circumstances policy.Circumstances) func(rawx.Resource) bool {
	return sieve{policy: p, need: need, circumstances: circumstances}.Objects
}
