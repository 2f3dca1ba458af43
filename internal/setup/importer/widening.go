package importer

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/remit/rawx"
)

// Widening is a host on which Remit allows more than Ghostlight did, since
// Remit takes the union of the grants where Ghostlight took the first that covers.
type Widening struct {
	// Host stands for all hosts that match the same patterns.
	Host  string            `json:"host"`
	First string            `json:"firstGrant"`
	Had   rawx.Capabilities `json:"had"`
	Gains rawx.Capabilities `json:"gains"`
	From  []string          `json:"from"`
}

func (w Widening) String() string {
	return fmt.Sprintf("%s gains %s from %s; Ghostlight stopped at %s, which allows %s", w.Host, w.Gains, strings.Join(w.From, ", "), w.First, w.Had)
}

func widenings(grants []rawx.Grant, never []string) []Widening {
	found := []Widening{}
	for _, name := range sampleHosts(grants, never) {
		host := rawx.Resource{Kind: rawx.Host, Name: name}
		first := slices.IndexFunc(grants, func(grant rawx.Grant) bool { return grant.Evaluate(host) == rawx.Allowed })
		if first < 0 || slices.ContainsFunc(never, host.Matches) {
			continue
		}
		had := grants[first].Allowed
		lacked := rawx.All &^ had
		if union := rawx.Check(grants, host, lacked); union.Missing != lacked {
			found = append(found, Widening{name, grants[first].ID, had, lacked &^ union.Missing, union.AllowedBy})
		}
	}
	return found
}

// sampleHosts returns, for each pattern of the grants, a host that no narrower
// pattern matches. Host patterns nest, so every host is treated like one of these.
func sampleHosts(grants []rawx.Grant, never []string) (hosts []string) {
	patterns := map[string]bool{}
	for _, grant := range grants {
		for _, pattern := range slices.Concat(grant.Hosts.Allow, grant.Hosts.Deny) {
			patterns[pattern] = true
		}
	}
	for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
		host := strings.Replace(pattern, "*", "any", 1)
		for n := 2; host != pattern && (patterns[host] || slices.Contains(never, host)); n++ {
			host = strings.Replace(pattern, "*", "any"+strconv.Itoa(n), 1)
		}
		// Under a bare *, a name with a dot reads better, if it is as free of other patterns.
		if pattern == "*" && !patterns["*.example"] && !patterns["any.example"] && !slices.ContainsFunc(never, isExample) {
			host = "any.example"
		}
		hosts = append(hosts, host)
	}
	return hosts
}

func isExample(pattern string) bool { return pattern == "*.example" || pattern == "any.example" }
