// Package replay decides logged calls again, from their needs alone.
package replay

import (
	"encoding/json"
	"slices"

	"example.com/remit/internal/analysis/search"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/rawx"
)

// mostTreesKept bounds the memory of a Replayer.
const mostTreesKept = 10_000

// Replayer decides logged calls under one policy.
type Replayer struct {
	// Shown, if set, returns the toolchains that a confined call may read with no grant.
	Shown  func() rawx.Scope
	policy *policy.Policy
	// asIfEnforcing sets the mode aside for the clients' calls too.
	asIfEnforcing bool
	// search returns the files of note that a recursive need reaches. A folder
	// that can no longer be searched says nothing about the policy, so it has no error.
	search func(policy.AccessNeed, policy.Circumstances) []rawx.Resource
	// found keeps the result of each search, which a log asks for again and again.
	found map[treeSearch][]rawx.Resource
}

type treeSearch struct {
	need          string
	confinement   policy.Confinement
	asIfEnforcing bool
}

// New returns the replayer of a policy.
func New(p *policy.Policy) *Replayer {
	return &Replayer{policy: p, search: func(need policy.AccessNeed, circumstances policy.Circumstances) []rawx.Resource {
		return search.Trees(p, []policy.Need{need}, circumstances, new(search.Listings))[0].(policy.AccessNeed).Tree.Found
	}}
}

// NewScreen returns a replayer that decides as if enforcing, and whose searches find
// the files that are forbidden, and those that flags picks: see [search.Flagged].
func NewScreen(p *policy.Policy, globs []string, flags func(need policy.AccessNeed, file rawx.Resource) bool) *Replayer {
	return &Replayer{policy: p, asIfEnforcing: true, search: func(need policy.AccessNeed, _ policy.Circumstances) []rawx.Resource {
		found, _ := search.Flagged(p, need, globs, func(file rawx.Resource) bool { return flags(need, file) })
		return found
	}}
}

// Decide returns the ruling that the call would get. A recursive call is held
// against the files that its folder holds now, and those that the log names.
func (r *Replayer) Decide(call *audit.Entry) governor.Ruling {
	request, needs := governor.RequestOf(call), call.Needs.Decode()
	request.AsIfEnforcing = request.AsIfEnforcing || r.asIfEnforcing
	circumstances := request.Circumstances(&r.policy.Outline, needs)
	if r.Shown != nil && call.ReadsToolchains() {
		circumstances.Shown = r.Shown()
	}
	for i := range needs {
		switch need, _ := needs[i].(policy.AccessNeed); {
		case need.Tree == nil:
		case search.IsLeftToKernel(need, circumstances):
			needs[i] = need.WithFound(nil)
		default:
			needs[i] = need.WithFound(slices.Concat(r.searchOnce(need, circumstances), need.Tree.Found))
		}
	}
	return governor.Ruling{Decision: r.policy.Decide(needs, circumstances), Confinement: circumstances.Confinement, Needs: needs}
}

func (r *Replayer) searchOnce(need policy.AccessNeed, circumstances policy.Circumstances) []rawx.Resource {
	need = need.WithFound(nil)
	encoded, _ := json.Marshal(audit.EncodeNeeds(need.From(""))) // A need always encodes.
	key := treeSearch{string(encoded), circumstances.Confinement, circumstances.AsIfEnforcing}
	found, isKept := r.found[key]
	if !isKept {
		if found = r.search(need, circumstances); r.found == nil || len(r.found) == mostTreesKept {
			r.found = map[treeSearch][]rawx.Resource{}
		}
		r.found[key] = found
	}
	return found
}
