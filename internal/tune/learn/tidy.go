package learn

import (
	"slices"
	"strconv"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/tune/lint"
	"example.com/remit/rawx"
)

// Tidy takes out of the proposal the grants and patterns that lint finds idle, which changes no verdict. It returns its [Proposal.YAML].
func (p *Proposal) Tidy(g *governor.Governor, present *config.File) (string, error) {
	written, err := p.YAML(present)
	if err != nil {
		return "", err
	}
	file, err := config.ParseStored(present.Path, []byte(written))
	if err != nil {
		return "", err
	}
	findings, err := lint.File(g, file)
	if err != nil {
		return "", err
	}
	// The proposal's agent is the file's first, and has the kept grants before the learnt ones.
	grants := file.Agents[0].Rules.Grants
	kept := len(grants) - len(p.Grants)
	for _, finding := range findings {
		if finding.Agent != p.Agent || finding.Kind != lint.Redundant && finding.Kind != lint.Dead || len(finding.Place) < 2 || finding.Place[0] != "grants" {
			continue
		}
		if i, _ := strconv.Atoi(finding.Place[1]); i >= kept {
			p.Grants[i-kept].blank(finding.Place[2:])
		} else if len(finding.Place) == 2 {
			p.kept = slices.DeleteFunc(p.kept, func(grant policy.Grant) bool { return grant.ID == grants[i].ID })
		}
	}
	for _, grant := range p.Grants {
		for kind := range grant.Allow {
			grant.Allow[kind] = slices.DeleteFunc(grant.Allow[kind], func(rule Rule) bool { return rule.Name == "" })
		}
		for kind := range grant.Deny {
			grant.Deny[kind] = slices.DeleteFunc(grant.Deny[kind], func(pattern string) bool { return pattern == "" })
		}
	}
	p.Grants = slices.DeleteFunc(p.Grants, func(grant Grant) bool { return grant.Allow == nil })
	return p.YAML(present)
}

// blank empties the pattern at a place such as "paths", "allow", "2", or with none the whole grant. The others keep their positions.
func (g *Grant) blank(place []string) {
	if len(place) == 0 {
		g.Allow = nil
		return
	}
	kind := rawx.Kind(place[0][:len(place[0])-len("s")])
	if position, _ := strconv.Atoi(place[2]); place[1] == "allow" {
		g.Allow[kind][position].Name = ""
	} else {
		g.Deny[kind][position] = ""
	}
}
