package search

import (
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Trees fills in, for each recursive need, the reached files that the policy objects to.
func Trees(p *policy.Policy, needs []policy.Need, circumstances policy.Circumstances, listings *Listings) []policy.Need {
	for i := range needs {
		need, _ := needs[i].(policy.AccessNeed)
		if need.Tree == nil || IsLeftToKernel(need, circumstances) || p.IsUnbound() {
			continue
		}
		if listings.names == nil {
			listings.names, listings.byFolder = newNotableNames(p.PathGlobs()), map[string]func() (listing, error){}
		}
		found, err := policySieve{notableNames: listings.names, listings: listings, policy: p, need: need, circumstances: circumstances.For(need)}.search()
		if err != nil {
			needs = append(needs, policy.Refuse(err))
		}
		needs[i] = need.WithFound(found)
	}
	return needs
}

// Flagged returns the first few files that a recursive need reaches and that are forbidden, or that flags picks.
// Only files that the globs tell apart, or that a link leads to, may differ to flags.
func Flagged(p *policy.Policy, need policy.AccessNeed, globs []string, flags func(rawx.Resource) bool) ([]rawx.Resource, error) {
	need.Suspected = true
	return policySieve{notableNames: newNotableNames(slices.Concat(p.PathGlobs(), globs)), policy: p, need: need, flags: flags}.search()
}

// IsLeftToKernel is true of a read in the sandbox: the refused files are hidden there, so it goes ahead.
// So does a cleaning that the broker watches.
func IsLeftToKernel(need policy.AccessNeed, circumstances policy.Circumstances) bool {
	return circumstances.For(need).Confinement.Sandbox == policy.Confined &&
		(need.Capabilities == rawx.Read || need.Tree != nil && need.Tree.IsCleaned && !circumstances.Unbrokered)
}

// policySieve is the policy's view of the files that one need reaches.
type policySieve struct {
	*notableNames
	listings      *Listings
	policy        *policy.Policy
	need          policy.AccessNeed
	circumstances policy.Circumstances
	// flags, if set, picks further files to report.
	flags func(rawx.Resource) bool
}

func (s policySieve) search() ([]rawx.Resource, error) {
	found, err := Tree(s.need, s, s.listings)
	if err != nil || len(found) < MaxFound || s.circumstances.AsIfEnforcing || s.need.Suspected && s.flags == nil {
		return found, err
	}
	// The search stopped early. A person may wave through what it found, so look for what no one may.
	s.need.Suspected, s.flags = true, nil
	forbidden, err := Tree(s.need, s, s.listings)
	return append(forbidden, slices.DeleteFunc(found, s.Objects)...), err
}

func (s policySieve) Objects(file rawx.Resource) bool {
	return s.flags != nil && s.flags(file) || s.policy.Objects(s.need.On(file), s.circumstances)
}

func (s policySieve) Forbids(file rawx.Resource) bool {
	need := s.need.On(file)
	need.Suspected = true
	return s.policy.Objects(need, s.circumstances)
}

func (s policySieve) Clears(folder rawx.Resource) bool {
	return s.need.Capabilities == rawx.Read && s.flags == nil && s.policy.PlainlyReadsAll(folder, s.circumstances.Confinement)
}
