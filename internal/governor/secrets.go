package governor

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// spread makes each pattern that starts with [policy.Anywhere] hold in the folders that the agent is granted beside its projects.
func spread(sources *policy.Sources) {
	inSession := sources.Agent
	inSession.Grants = slices.Concat(inSession.Grants, sources.Session.Grants)
	folders := inSession.Folders()
	definitions := []*policy.Definition{&sources.Agent}
	for i := range sources.Parents {
		definitions = append(definitions, &sources.Parents[i])
	}
	if sources.Subagent != nil {
		definitions = append(definitions, sources.Subagent)
	}
	if sources.Fleet != nil {
		definitions = append(definitions, &sources.Fleet.Definition)
	}
	firstBase := len(definitions)
	for _, d := range definitions {
		if d.Base != nil {
			definitions = append(definitions, d.Base)
		}
	}
	for i, d := range definitions {
		written := d.Never.Paths
		for _, folder := range folders {
			if slices.ContainsFunc(d.Projects, func(project string) bool { return strings.HasPrefix(folder, text.EscapeGlob(project)+"/") }) {
				continue
			}
			// By granting a folder, a project's file must not carry the user's exceptions to a place that the user has closed.
			excepts := i < firstBase || slices.Contains(d.Folders(), folder) || !slices.ContainsFunc(written, func(pattern string) bool {
				place, _ := text.SplitGlob(pattern)
				place = text.EscapeGlob(place) + "/"
				return strings.HasPrefix(place, folder) || strings.HasPrefix(folder, place)
			})
			for _, stored := range d.Stored {
				d.Never.Paths = appendBelow(d.Never.Paths, folder, stored.Never.Paths)
				if excepts {
					d.Never.Except = appendBelow(d.Never.Except, folder, stored.Never.Except)
				}
				d.Secrets.Files = appendBelow(d.Secrets.Files, folder, stored.Secrets.Files)
			}
		}
	}
}

func appendBelow(bound []string, folder string, patterns []string) []string {
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, policy.Anywhere) && !slices.Contains(bound, folder+pattern) {
			bound = append(bound, folder+pattern)
		}
	}
	return bound
}

// markCreations finds the needs that would create a secret file.
func markCreations(p *policy.Policy, needs []policy.Need) {
	for i := range needs {
		need, _ := needs[i].(policy.AccessNeed)
		if need.IsOnPath() && need.Capabilities == rawx.Write && !need.Suspected && p.SecrecyOf(need.Resource) == policy.SecretValues {
			_, err := os.Lstat(need.Resource.Name)
			need.Creates = errors.Is(err, fs.ErrNotExist)
			needs[i] = need
		}
	}
}
