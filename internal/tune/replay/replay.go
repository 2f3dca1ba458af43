// Package replay decides logged calls again.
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

// Replayer decides logged calls again, under one policy, from their needs alone.
type Replayer struct {
	policy *policy.Policy
	// found keeps the result of each search of a folder, which a log asks for again and again.
	found map[treeSearch][]rawx.Resource
}

type treeSearch struct {
	need          string
	circumstances policy.Circumstances
}

// New returns the replayer of a policy.
func New(p *policy.Policy) *Replayer {
	return &Replayer{p, map[treeSearch][]rawx.Resource{}}
}

// Decide returns the ruling that the call would get. A recursive call is held
// against the files that its folder holds now, and those that the log names.
func (r *Replayer) Decide(call *audit.Entry) governor.Ruling {
	request := governor.Request{
		Point:      call.Point,
		CanConfine: call.Sandbox != "" || call.Point == audit.Hook && call.Tool == "Bash",
		Confined:   call.Point == audit.Sandbox,
	}
	sandbox := governor.Confinement(r.policy, request, call.Needs)
	circumstances := policy.Circumstances{
		Confined: sandbox == audit.Confined, CanPrompt: request.IsFromClient(), AsIfEnforcing: !request.IsFromClient(),
	}
	needs := slices.Clone(call.Needs)
	for i, need := range needs {
		if need.Tree == nil {
			continue
		}
		tree := *need.Tree
		if search.IsLeftToKernel(need, circumstances) {
			tree.Found = nil
		} else {
			tree.Found = slices.Concat(r.search(need, circumstances), tree.Found)
		}
		needs[i].Tree = &tree
	}
	return governor.Ruling{Decision: policy.Decide(r.policy, needs, circumstances), Needs: needs, Mode: r.policy.Mode, Sandbox: sandbox}
}

func (r *Replayer) search(need policy.Need, circumstances policy.Circumstances) []rawx.Resource {
	tree := *need.Tree
	tree.Found, need.Tree, need.Word = nil, &tree, ""
	encoded, _ := json.Marshal(need) // A need always encodes.
	key := treeSearch{string(encoded), circumstances}
	found, isKept := r.found[key]
	if !isKept {
		// A folder that can no longer be searched says nothing about the policy.
		found = search.Trees(r.policy, []policy.Need{need}, circumstances)[0].Tree.Found
		if len(r.found) == mostTreesKept {
			clear(r.found)
		}
		r.found[key] = found
	}
	return found
}
