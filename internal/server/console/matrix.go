package console

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
)

type agentName struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

func (c *console) agents(*http.Request) ([]agentName, error) {
	names := []agentName{}
	err := c.governor.View(func(tx *store.Tx) error {
		ids, err := tx.Agents()
		for _, id := range ids {
			names = append(names, agentName{id, text.Printable(id)})
		}
		return err
	})
	return names, err
}

// matrix is an agent's effective policy.
type matrix struct {
	Mode         policy.Mode        `json:"mode"`
	Sandbox      policy.SandboxMode `json:"sandbox"`
	IsSuperadmin bool               `json:"superadmin"`
	Project      string             `json:"project"`
	HasCeiling   bool               `json:"hasCeiling"`
	Rows         []matrixRow        `json:"rows"`
	// Relations are the names of what it holds, by type of object.
	Relations map[string][]string `json:"relations"`
	Never     []string            `json:"never"`
	Confirm   []string            `json:"confirm"`
}

// matrixRow is how the resources that one pattern matches are decided.
type matrixRow struct {
	Kind    rawx.Kind `json:"kind"`
	Pattern string    `json:"pattern"`
	// Sources name the rules that list the pattern, each with its layer.
	Sources []string  `json:"sources"`
	Expires time.Time `json:"expires,omitzero"`
	// Cells are for read, action, write and execute.
	Cells []cell `json:"cells"`
}

// mostListed bounds each list of a policy's page.
const mostListed = 500

func (c *console) matrix(r *http.Request) (matrix, error) {
	p, err := c.policyOf(r.URL.Query().Get("agent"))
	if err != nil {
		return matrix{}, err
	}
	own, short := p.Definition(), c.shortenerFor(p.Agent())
	m := matrix{
		Mode: own.Mode, Sandbox: p.SandboxMode(), IsSuperadmin: own.Held.IsSuperadmin(), HasCeiling: p.HasCeiling(),
		Rows: []matrixRow{}, Relations: map[string][]string{}, Never: []string{}, Confirm: []string{},
	}
	if len(p.Projects()) > 0 {
		m.Project = short.folder(p.Projects()[0])
	}
	for held := range own.Held.All() {
		kind := string(held.Object.Type)
		if count := len(m.Relations[kind]); count < mostListed {
			m.Relations[kind] = append(m.Relations[kind], short.path(held.Object.ID))
		} else if count == mostListed {
			m.Relations[kind] = append(m.Relations[kind], "… and more")
		}
	}
	patterns := patternsByRow(p)
	rows := rowMaker{policy: p, short: short, near: map[rawx.Kind]*sample.Index[rowPattern]{rawx.Path: {}, rawx.Host: {}, rawx.Endpoint: {}}}
	for _, pattern := range patterns {
		rows.near[pattern.kind].Add(sample.StemOf(pattern.kind, pattern.Glob), pattern)
	}
	for _, pattern := range patterns {
		rows.add(pattern)
	}
	for rule, origin := range p.ListedWithOrigin(func(r policy.Rules) []string { return r.Never.Commands }) {
		m.Never = append(m.Never, text.Printable(rule+" ("+origin+")"))
	}
	for rule, origin := range p.ListedWithOrigin(func(r policy.Rules) []string { return r.Confirm.Commands }) {
		m.Confirm = append(m.Confirm, text.Printable(rule+" ("+origin+")"))
	}
	m.Rows = append(m.Rows, rows.rows...)
	return m, nil
}

func (c *console) policyOf(agent string) (*policy.Policy, error) {
	p, err := c.governor.Policy(agent)
	if agent == "" || errors.Is(err, governor.ErrUnknownAgent) {
		return nil, failure{http.StatusNotFound, err}
	}
	return p, err
}

type rowMaker struct {
	policy *policy.Policy
	short  shortener
	// near finds the patterns that may overlap one.
	near map[rawx.Kind]*sample.Index[rowPattern]
	rows []matrixRow
}

// rowPattern is a pattern with the kind of resource that it is for.
type rowPattern struct {
	policy.Pattern
	kind rawx.Kind
}

// patternsByRow returns the policy's patterns with those of its grants first.
func patternsByRow(p *policy.Policy) (patterns []rowPattern) {
	for _, kind := range []rawx.Kind{rawx.Path, rawx.Host, rawx.Endpoint} {
		for _, pattern := range p.Patterns(kind) {
			patterns = append(patterns, rowPattern{pattern, kind})
		}
	}
	for _, pattern := range p.ProtectedPatterns() {
		patterns = append(patterns, rowPattern{pattern, rawx.Path})
	}
	rank := map[policy.List]int{policy.ConfirmList: 1, policy.NeverList: 2, policy.ExceptList: 2, policy.PrivateList: 3, policy.ReadOnlyList: 3}
	slices.SortStableFunc(patterns, func(a, b rowPattern) int { return rank[a.List] - rank[b.List] })
	return patterns
}

func (m *rowMaker) add(pattern rowPattern) {
	source := text.Printable(map[policy.List]string{
		policy.AllowList: pattern.Grant, policy.DenyList: "carved out of " + pattern.Grant,
		policy.ConfirmList: "confirm", policy.NeverList: "never", policy.ExceptList: "excepted from never",
		policy.PrivateList: "self-protection", policy.ReadOnlyList: "self-protection",
	}[pattern.List])
	if pattern.IsSecret {
		source = "secret file"
	}
	source += text.Printable(" (" + m.policy.Origin(pattern.Role) + ")")
	name := m.short.path(pattern.Written)
	if pattern.kind == rawx.Host && pattern.List == policy.AllowList {
		name += text.Printable(pattern.Requests)
	}
	i := slices.IndexFunc(m.rows, func(row matrixRow) bool { return row.Kind == pattern.kind && row.Pattern == name })
	switch {
	case i < 0 && len(m.rows) < mostListed:
		m.rows = append(m.rows, matrixRow{Kind: pattern.kind, Pattern: name, Sources: []string{source}, Expires: pattern.Expires, Cells: m.cellsOf(pattern)})
	case i >= 0 && !slices.Contains(m.rows[i].Sources, source):
		m.rows[i].Sources, m.rows[i].Expires = append(m.rows[i].Sources, source), time.Time{}
	}
}
