package lint

import (
	"cmp"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/preset"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

// list names one of an agent's lists of patterns.
type list struct {
	// grant is the position of its grant, or noGrant.
	grant int
	kind  rawx.Kind
	key   string
}

const (
	noGrant     = -1
	allow, deny = "allow", "deny"
	// command is the kind of the rules on commands.
	command rawx.Kind = "command"
)

var (
	neverPaths      = list{noGrant, rawx.Path, "never"}
	neverExcept     = list{noGrant, rawx.Path, "except"}
	secretFiles     = list{noGrant, rawx.Path, "secrets"}
	confirmWrites   = list{noGrant, rawx.Path, "confirm"}
	neverHosts      = list{noGrant, rawx.Host, "never"}
	neverCommands   = list{noGrant, command, "never"}
	confirmCommands = list{noGrant, command, "confirm"}
)

// restrictions returns the lists that belong to no grant.
func restrictions(r *policy.Rules) map[list]*[]string {
	return map[list]*[]string{
		neverPaths: &r.Never.Paths, neverExcept: &r.Never.Except, secretFiles: &r.Secrets.Files, confirmWrites: &r.Confirm.Writes,
		neverHosts: &r.Never.Hosts, neverCommands: &r.Never.Commands, confirmCommands: &r.Confirm.Commands,
	}
}

// rule is one pattern in a list.
type rule struct {
	list
	position  int
	pattern   string
	stems     []sample.Stem
	isDropped bool
}

// rulebook finds the rules of an agent that can match what a given one does. Whether
// a rule is missed depends on those alone, so each is tried in a policy of just those.
type rulebook struct {
	// whole has the agent's rules, and after them its preset's.
	whole policy.Rules
	// written are the rules that the file itself lists.
	written map[list][]*rule
	// replaced are the ids of the preset's grants.
	replaced map[string]bool
	index    map[rawx.Kind]*sample.Index[*rule]
}

func (l *linter) newRulebook() (*rulebook, error) {
	own, added, err := preset.Expand(l.agent)
	if err != nil {
		return nil, err
	}
	b := &rulebook{written: map[list][]*rule{}, replaced: map[string]bool{}, index: map[rawx.Kind]*sample.Index[*rule]{}}
	if l.agent.Preset != "" {
		_, plain, err := preset.Expand(config.Agent{Preset: l.agent.Preset})
		if err != nil {
			return nil, err
		}
		for _, grant := range slices.Concat(plain.Grants, l.found.Grants) {
			b.replaced[grant.ID] = true
		}
		added.Grants = slices.Concat(added.Grants, policy.GrantsBesides(l.found.Grants, own.Rules.Grants))
	}
	b.whole = own.Rules.With(added)
	add := func(list list, patterns []string, written int) {
		if b.index[list.kind] == nil {
			b.index[list.kind] = new(sample.Index[*rule])
		}
		for position, pattern := range patterns {
			r := &rule{list: list, position: position, pattern: pattern, stems: stemsOf(list.kind, pattern, path.Dir(l.file.Path))}
			for _, stem := range r.stems {
				b.index[list.kind].Add(stem, r)
			}
			if position < written {
				b.written[list] = append(b.written[list], r)
			}
		}
	}
	for i, grant := range b.whole.Grants {
		for _, kind := range kinds {
			scope := policy.ScopeOf(&grant.Grant, kind)
			add(list{i, kind, allow}, scope.Allow, len(scope.Allow))
			add(list{i, kind, deny}, scope.Deny, len(scope.Deny))
		}
	}
	written := restrictions(&own.Rules)
	for list, patterns := range restrictions(&b.whole) {
		add(list, *patterns, len(*written[list]))
	}
	return b, nil
}

// stemsOf returns the stem of a pattern as it is written, and for a path also that of where its links lead.
func stemsOf(kind rawx.Kind, pattern, project string) (stems []sample.Stem) {
	home, _ := os.UserHomeDir()
	switch {
	case kind == command:
		return []sample.Stem{sample.StemOf(rawx.Endpoint, path.Base(policy.SplitRule(pattern).Program))}
	case kind != rawx.Path:
		return []sample.Stem{sample.StemOf(kind, pattern)}
	case strings.HasPrefix(pattern, policy.Anywhere) || strings.HasPrefix(pattern, "<"):
		return []sample.Stem{""}
	case strings.HasPrefix(pattern, "~/"):
		pattern = path.Join(text.EscapeGlob(home), pattern[1:])
	case !path.IsAbs(pattern):
		pattern = path.Join(text.EscapeGlob(project), pattern)
	}
	// A name in angle brackets is filled in later.
	for _, settled := range governor.SettlePatterns([]string{strings.ReplaceAll(pattern, "<", "*")}) {
		stems = append(stems, sample.StemOf(kind, settled))
	}
	return stems
}

// near returns, in the order of the file, the rules that can match what one of these does.
func (b *rulebook) near(rules []*rule) []*rule {
	near := map[*rule]bool{}
	for _, r := range rules {
		for _, stem := range r.stems {
			for other := range b.index[r.kind].Near(stem) {
				near[other] = true
			}
		}
	}
	// A deny counts only beside some allow, so two are kept: one of them may be the rule on trial.
	for _, r := range slices.Collect(maps.Keys(near)) {
		if r.key != deny {
			continue
		}
		kept := 0
		for _, other := range b.written[list{r.grant, r.kind, allow}] {
			if !other.isDropped {
				if near[other], kept = true, kept+1; kept == 2 {
					break
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(near), func(a, b *rule) int { return cmp.Or(a.grant-b.grant, a.position-b.position) })
}

// rules returns the agent's settings with just those of the rules that have not been dropped.
func (b *rulebook) rules(some []*rule) policy.Rules {
	rules := policy.Rules{Mode: b.whole.Mode, Sandbox: b.whole.Sandbox}
	lists, last := restrictions(&rules), noGrant
	for _, r := range some {
		if r.isDropped {
			continue
		}
		if r.grant == noGrant {
			*lists[r.list] = append(*lists[r.list], r.pattern)
			continue
		}
		if r.grant != last {
			grant := b.whole.Grants[r.grant]
			grant.Paths, grant.Hosts, grant.Endpoints = rawx.Scope{}, rawx.Scope{}, rawx.Scope{}
			rules.Grants, last = append(rules.Grants, grant), r.grant
		}
		if scope := policy.ScopeOf(&rules.Grants[len(rules.Grants)-1].Grant, r.kind); r.key == allow {
			scope.Allow = append(scope.Allow, r.pattern)
		} else {
			scope.Deny = append(scope.Deny, r.pattern)
		}
	}
	return rules
}
