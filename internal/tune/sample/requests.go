package sample

import (
	"fmt"
	"strings"

	"example.com/remit/internal/policy"
)

// Requests returns a need on a host as a request for each port, route, repository and branch of a grant's.
// In what the grant leaves open, each is one that no other grant is likely to name.
func Requests(need policy.AccessNeed, grant policy.Grant) []policy.AccessNeed {
	if len(grant.Branches) > 0 {
		need.Request.Repo = Filler + "/" + Filler
	}
	if len(grant.Repos) > 0 {
		need.Request.Branch = policy.AnyBranch
	}
	needs := []policy.AccessNeed{need}
	needs = withEach(needs, grant.Ports, func(n *policy.AccessNeed, port uint16) { n.Port = port })
	needs = withEach(needs, matches(grant.Routes, ""), func(n *policy.AccessNeed, route string) { n.Request.Route = route })
	needs = withEach(needs, matches(grant.Repos, "/"), func(n *policy.AccessNeed, repo string) { n.Request.Repo = repo })
	return withEach(needs, grant.Branches, func(n *policy.AccessNeed, branch string) { n.Request.Branch = strings.Replace(branch, "*", Filler, 1) })
}

func withEach[T any](needs []policy.AccessNeed, values []T, set func(*policy.AccessNeed, T)) (all []policy.AccessNeed) {
	if len(values) == 0 {
		return needs
	}
	for _, need := range needs {
		for _, value := range values {
			set(&need, value)
			all = append(all, need)
		}
	}
	return all
}

// matches returns names that some globs match, each of which is a path once it has a prefix.
func matches(globs []string, prefix string) (names []string) {
	for _, glob := range globs {
		found, _ := Paths([][]string{{prefix + strings.ReplaceAll(glob, "**", Filler+"/"+Filler)}}, func(string) bool { return true })
		for _, name := range found {
			names = append(names, strings.TrimPrefix(name, prefix))
		}
	}
	return names
}

// Describe says what sets a request of [Requests] apart, as in "at port 443 in acme/app".
func Describe(need policy.AccessNeed) string {
	words := need.Request.String()
	if need.Request.Route != "" {
		words = " for " + need.Request.Route + words
	}
	if need.Port != 0 {
		words = fmt.Sprint(" at port ", need.Port, words)
	}
	return strings.TrimSpace(words)
}
