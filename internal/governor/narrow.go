package governor

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/search"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// narrowingRounds bounds the rewriting, since a search reports only its first few refused files.
const narrowingRounds = 5

// narrow looks for a form of a refused recursive call that skips the refused files. In ask mode
// a search is replaced by it. Otherwise the ruling stands, and offers it.
func narrow(p *policy.Policy, request Request, ruling Ruling, listings *search.Listings) Ruling {
	if len(request.Calls) != 1 || ruling.Verdict.Passes() {
		return ruling
	}
	call, latest, onlySearches := request.Calls[0], ruling, true
	for range narrowingRounds {
		refused := omissions(p, latest)
		if len(refused) == 0 {
			break
		}
		narrowed, changed := analysis.Narrow(call, refused)
		if !changed {
			break
		}
		call.Input, onlySearches = narrowed.Input, onlySearches && narrowed.OnlySearches
		request.Calls = []analysis.Call{call}
		if latest = decide(p, request, listings); len(refusedFiles(p, latest)) > 0 {
			continue
		}
		if onlySearches && p.Definition().Mode == policy.Ask && request.CanRewrite && !request.AsIfEnforcing && latest.Verdict != policy.Deny {
			latest.Rewritten = &call.Input
			return latest
		}
		ruling.Narrower = &call.Input
		break
	}
	return ruling
}

// refusedFiles returns those of a ruling's recursive needs that reach a refused file. Where the folder itself
// wants a yes, no search is narrow enough to do without one, so only the files that a yes would not open count.
func refusedFiles(p *policy.Policy, ruling Ruling) (needs []policy.AccessNeed) {
	circumstances := policy.Circumstances{Confinement: ruling.Confinement}
	for _, need := range policy.Only[policy.AccessNeed](policy.Unmet(ruling.Needs, ruling.Objections)) {
		if need.Tree == nil {
			continue
		}
		if p.Objects(need.On(need.Resource), circumstances) {
			need.Suspected = true
			need = need.WithFound(slices.DeleteFunc(slices.Clone(need.Tree.Found), func(file rawx.Resource) bool { return !p.Objects(need.On(file), circumstances) }))
		}
		if len(need.Tree.Found) > 0 {
			needs = append(needs, need)
		}
	}
	return needs
}

// omissions returns the refused files that a ruling's recursive needs reach. A refused folder stands for all in it.
func omissions(p *policy.Policy, ruling Ruling) (all []analysis.Omission) {
	for _, need := range refusedFiles(p, ruling) {
		for _, file := range need.Tree.Found {
			omission := analysis.Omission{Word: need.Word, Below: pathBelow(need.Resource.Name, file)}
			for folder := path.Dir(omission.Below); folder != "."; folder = path.Dir(folder) {
				above := rawx.Resource{Kind: rawx.Path, Name: path.Join(need.Resource.Name, folder), FoldCase: file.FoldCase}
				if p.Objects(need.On(above), policy.Circumstances{Confinement: ruling.Confinement}) {
					omission.Below, omission.IsFolder = folder, true
				}
			}
			if omission.Below != "" && !slices.Contains(all, omission) {
				all = append(all, omission)
			}
		}
	}
	return all
}

// pathBelow returns the way from root to a file, which for one behind a link is the link's own name.
func pathBelow(root string, file rawx.Resource) string {
	for _, name := range append(slices.Clip(file.Aliases), file.Name) {
		if below, ok := strings.CutPrefix(name, strings.TrimSuffix(root, "/")+"/"); ok {
			return below
		}
	}
	return ""
}
