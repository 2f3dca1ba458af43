package policy

import (
	"slices"
	"strings"

	"example.com/remit/internal/text"
)

// grantIndex has, for each layer, its grants by the folders that their allow patterns start with.
// A sandbox asks about the folder of every grant, so to try them all each time would take the square of their number.
type grantIndex []map[string][]Grant

func (p *Policy) indexGrants() grantIndex {
	index := make(grantIndex, len(p.layers))
	for i := range p.layers {
		index[i] = map[string][]Grant{}
		for _, grant := range p.layers[i].matched.Grants {
			for j, pattern := range grant.Paths.Allow {
				root, _ := text.SplitGlob(pattern)
				single := grant
				single.Paths.Allow = grant.Paths.Allow[j : j+1]
				root = strings.TrimSuffix(root, "/")
				index[i][root] = append(index[i][root], single)
			}
		}
	}
	return index
}

// mayAllow returns those of a layer's grants that could allow an absolute path.
func (x grantIndex) mayAllow(layer int, name string) []Grant {
	grants := slices.Clone(x[layer][name])
	for i := range len(name) {
		if name[i] == '/' {
			grants = append(grants, x[layer][name[:i]]...)
		}
	}
	return grants
}
