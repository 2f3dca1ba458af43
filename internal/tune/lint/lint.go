// Package lint finds the rules of a policy file that do not do what they seem to.
package lint

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/sync"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/diff"
	"example.com/remit/rawx"
)

// Kind is a kind of finding.
type Kind string

// The kinds. A redundant rule says what others already do, and a dead one never comes into play.
const (
	Redundant   Kind = "redundant"
	Dead        Kind = "dead"
	UndoneDeny  Kind = "undone-deny"
	Unsandboxed Kind = "unsandboxed"
	Exposed     Kind = "exposed"
)

// Finding is one thing to look at.
type Finding struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Agent string `json:"agent"`
	Kind  Kind   `json:"kind"`
	// IsNote is set for what may well be meant.
	IsNote  bool   `json:"note,omitempty"`
	Message string `json:"message"`
	// Place leads from the agent to the rule, by keys and list positions.
	Place []string `json:"-"`
}

// File returns the findings in the order of their lines. It goes by the file alone, and what its preset finds.
func File(g *governor.Governor, file *config.File) ([]Finding, error) {
	found, err := sync.FoundFor(g, file)
	if err != nil {
		return nil, err
	}
	findings := []Finding{}
	whole := &subject{governor: g, file: file, found: found, agents: map[string]config.Agent{}, outlines: map[string]*yaml.Node{}}
	for _, agent := range file.Agents {
		whole.agents[agent.ID] = agent
	}
	if agents := config.ValueAt(file.Outline(), "agents"); agents != nil {
		for pair := range slices.Chunk(agents.Content, 2) {
			whole.outlines[pair[0].Value] = &yaml.Node{Kind: yaml.MappingNode, Content: pair}
		}
	}
	outlook := sync.OutlookOf(g, found, file)
	for _, agent := range file.Agents {
		l := linter{subject: whole, agent: agent}
		if l.policy, l.err = outlook.Policy(agent.ID, ""); l.err == nil {
			l.run()
		}
		if l.err != nil {
			return nil, l.err
		}
		findings = append(findings, l.findings...)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Line - b.Line })
	return findings, nil
}

// subject is the file under examination.
type subject struct {
	governor *governor.Governor
	file     *config.File
	// found is what the preset takes from the machine and the project.
	found policy.Rules
	// agents and outlines have each agent by its id.
	agents   map[string]config.Agent
	outlines map[string]*yaml.Node
}

// linter examines one agent.
type linter struct {
	*subject
	agent config.Agent
	// policy is the agent's as written.
	policy *policy.Policy
	// own is its part of that, with the patterns as they are matched.
	own policy.Definition

	findings []Finding
	err      error
}

func (l *linter) run() {
	l.own = l.policy.Definition()
	l.own.Rules = l.own.CoveringFolders()
	if l.own.Held.IsSuperadmin() {
		if hasRules(l.agent) {
			l.report(Dead, nil, "an agent of this name is a superadmin and passes every check, so its rules do nothing: rename it")
		}
		return
	}
	l.findUnsandboxed()
	l.findExposedSecrets()
	l.findIdleReveal()
	l.findIdleSends()
	l.findIdleRelations()
	l.findIdleRules(l.findUndoneDenies())
}

// hasRules reports whether the file says anything of a superadmin that would bind another agent.
func hasRules(superadmin config.Agent) bool {
	never, confirm := superadmin.Rules.Never, superadmin.Rules.Confirm
	return len(superadmin.Permissions) > 1 || len(superadmin.Rules.Grants) > 0 ||
		len(slices.Concat(never.Paths, never.Hosts, never.Commands, confirm.Commands, confirm.Writes, superadmin.Rules.Secrets.Files)) > 0
}

// isSame reports whether the agent decides alike under two sets of rules, here and on
// any machine: that a project lies in /tmp does not make "./**" redundant.
func (l *linter) isSame(a, b policy.Rules) bool {
	asWritten := func(patterns []string) []string { return patterns }
	return diff.Same(l.bind(a, asWritten), l.bind(b, asWritten)) && diff.Same(l.bind(a, moveApart), l.bind(b, moveApart)) && l.err == nil
}

// moveApart puts the project and the home in places that no absolute pattern is likely to name.
func moveApart(patterns []string) []string {
	moved := make([]string, len(patterns))
	for i, pattern := range patterns {
		switch {
		case strings.HasPrefix(pattern, "~/"):
			moved[i] = path.Join("/a home", pattern[1:])
		case !path.IsAbs(pattern):
			moved[i] = path.Join("/some/project", pattern)
		default:
			moved[i] = pattern
		}
	}
	return moved
}

// bind returns the policy of the agent were these all of its rules, with the path patterns moved. A subagent's
// has its parents' for a ceiling. If it fails, it sets l.err and returns the policy as written.
func (l *linter) bind(rules policy.Rules, move func(patterns []string) []string) *policy.Policy {
	file := config.File{Path: l.file.Path, Agents: []config.Agent{{ID: l.agent.ID, Rules: rules.MapPaths(move, move)}}}
	for id := l.agent.ID; strings.Contains(id, "/"); {
		id = id[:strings.LastIndexByte(id, '/')]
		if parent, isDescribed := l.agents[id]; isDescribed {
			parent.Rules = parent.Rules.MapPaths(move, move)
			file.Agents = append(file.Agents, parent)
		}
	}
	p, err := sync.OutlookOf(l.governor, l.found, &file).Policy(l.agent.ID, "")
	if err != nil {
		l.err = cmp.Or(l.err, err)
		return l.policy
	}
	return p
}

// place leads from an agent to one of its rules, by keys and list positions.
type place []string

func (p place) at(position int) place { return p.under(strconv.Itoa(position)) }

func (p place) under(keys ...string) place { return slices.Concat(p, keys) }

func (l *linter) report(kind Kind, where place, format string, args ...any) *Finding {
	l.findings = append(l.findings, Finding{
		File: l.file.Path, Line: config.Line(l.outlines[l.agent.ID], place{l.agent.ID}.under(where...)...), Place: where,
		Agent: l.agent.ID, Kind: kind, Message: fmt.Sprintf(format, args...),
	})
	return &l.findings[len(l.findings)-1]
}

func (l *linter) findUnsandboxed() {
	// A fleet's policy only sets a limit: what an agent holds is up to each machine's own.
	if l.file.IsFleet || max(l.policy.SandboxMode(), l.own.Sandbox) != policy.NoSandbox {
		return
	}
	holding := func(capability rawx.Capabilities) int {
		return slices.IndexFunc(l.own.Grants, func(g policy.Grant) bool {
			return g.When == "" && g.Allowed.Contains(capability) && len(g.Paths.Allow) > 0
		})
	}
	if writes, acts := holding(rawx.Write), holding(rawx.Action); writes >= 0 && acts >= 0 {
		ids := slices.Compact([]string{l.own.Grants[writes].ID, l.own.Grants[acts].ID})
		finding := l.report(Unsandboxed, place{"grants"}.at(acts),
			"with write and action (grant %s) the agent can save any code and run it, and no rule binds that code: set sandbox: auto",
			strings.Join(ids, ", "))
		// In ask mode the client's own rules still stand between the agent and running code.
		finding.IsNote = l.own.Mode == policy.Ask
	}
}

func (l *linter) shorten(name string) string {
	home, _ := os.UserHomeDir()
	return text.ShortPath(name, l.policy.Projects(), home)
}
